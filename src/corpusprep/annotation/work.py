"""Side tables: what one step adds to a corpus's records, kept apart until the join.

Shard k of n takes row groups k, k + n, k + 2n... of the records, and writes one group for each.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from corpusprep.annotation.steps import STEPS
from corpusprep.corpora.store import group_sizes, read_tables

UNSHARDED = [step.name for step in STEPS if step.scope == "corpus"]


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @property
    def groups(self) -> slice:
        return slice(self.index, None, self.count)


@dataclass(frozen=True)
class WorkFolder:
    """It holds records.parquet, and STEP/K.parquet for each shard of a step's side table.

    The steps `by_group` have a shard for each row group, however many `shards` the others have.
    """

    folder: Path
    shards: int = 1
    by_group: tuple[str, ...] = ()

    @property
    def records(self) -> Path:
        return self.folder / "records.parquet"

    def side_table(self, step: str, shard: int = 0) -> Path:
        return self.folder / step / f"{shard}.parquet"

    def side_tables(self, step: str) -> list[Path]:
        return [self.side_table(step, shard) for shard in range(self.shard_count(step))]

    def shard_count(self, step: str) -> int:
        if step in self.by_group:
            return len(group_sizes(self.records))
        return 1 if step in UNSHARDED else self.shards

    def read(
        self, steps: Sequence[str], columns: Sequence[str] | None = None, shard: Shard = Shard()
    ) -> Iterator[pa.Table]:
        """Yield the records' `columns` with those of these steps, a row group at a time."""
        for place, records in enumerate(read_tables(self.records, columns, shard.groups)):
            group = shard.index + place * shard.count
            yield add_columns(records, [self.side_group(step, group) for step in steps])

    def side_group(self, step: str, group: int) -> pa.Table:
        path, place = self.locate(step, group)
        return next(read_tables(path, share=slice(place, place + 1)))

    def locate(self, step: str, group: int) -> tuple[Path, int]:
        """The side table that holds a row group of the records, and the group's place in it."""
        if step in self.by_group:
            return self.side_table(step, group), 0
        place, shard = divmod(group, self.shard_count(step))
        return self.side_table(step, shard), place

    def rows(self, shard: Shard = Shard()) -> int:
        return sum(group_sizes(self.records)[shard.groups])


def add_columns(records: pa.Table, side_tables: Iterable[pa.Table]) -> pa.Table:
    """A side table's column takes the place of one of the same name."""
    columns = dict(zip(records.column_names, records.columns, strict=True))
    for side_table in side_tables:
        if not side_table["id"].equals(records["id"]):
            raise RuntimeError("A side table does not match its records; delete the work folder.")
        columns |= zip(side_table.column_names, side_table.columns, strict=True)
    return pa.table(columns)

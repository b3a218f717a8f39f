"""Side tables: what one annotator adds to a corpus's records, kept apart until the join.

Shard k of n takes row groups k, k + n, k + 2n... of the records, and writes one group for each.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from corpusprep.corpora.store import group_sizes, read_tables


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @property
    def groups(self) -> slice:
        return slice(self.index, None, self.count)


@dataclass(frozen=True)
class WorkFolder:
    """A corpus's work folder: records.parquet, and NAME/K.parquet for each side table's shards."""

    folder: Path
    shards: int = 1

    @property
    def records(self) -> Path:
        return self.folder / "records.parquet"

    def side(self, name: str, shard: int = 0) -> Path:
        return self.folder / name / f"{shard}.parquet"

    def read(
        self, sides: Sequence[str], columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """Yield the records' `columns` with these side tables, a row group at a time."""
        for group, records in enumerate(read_tables(self.records, columns)):
            yield beside(records, [self.side_group(name, group) for name in sides])

    def side_group(self, name: str, group: int) -> pa.Table:
        # Splits and duplicates depend on the whole corpus, so that side table is never sharded.
        place, shard = divmod(group, 1 if name == "splits" else self.shards)
        return next(read_tables(self.side(name, shard), share=slice(place, place + 1)))

    def rows(self, shard: Shard = Shard()) -> int:
        return sum(group_sizes(self.records)[shard.groups])


def beside(records: pa.Table, sides: Iterable[pa.Table]) -> pa.Table:
    """Add each side table's columns to the records. One of the same name takes over."""
    columns = dict(zip(records.column_names, records.columns, strict=True))
    for side in sides:
        if not side["id"].equals(records["id"]):
            raise RuntimeError("A side table does not match its records; delete the work folder.")
        columns |= zip(side.column_names, side.columns, strict=True)
    return pa.table(columns)

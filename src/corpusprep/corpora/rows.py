"""What every reader yields: batches of raw columns that remember where each row came from."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from corpusprep.corpora.source import fold_case

BATCH_ROWS = 16_384
BATCH_CHARACTERS = 16_000_000
BATCH_CELLS = 4_000_000
MAX_CELL_CHARACTERS = 5_000_000

Lines = Callable[[], Iterable[str]]  # each call starts a file anew
PlacedRow = tuple[str, Sequence[str | None]]  # a place, such as "a.csv, line 7", and cells


class JsonList(str):
    """A list's JSON source, as against a text that only looks like one."""


@dataclass(frozen=True)
class RawBatch:
    """`nested` has the cells of each column whose lists `table` holds as text, by folded name."""

    table: pa.Table
    places: Sequence[str]
    nested: Mapping[str, Sequence[Any]] = field(default_factory=dict)


def batched(
    header: Sequence[str], rows: Iterable[PlacedRow], has_lists: bool = False
) -> Iterator[RawBatch]:
    """Gather rows into string columns. Nothing is ever read as a number or as missing."""
    pending: list[PlacedRow] = []
    size, most_rows = 0, min(BATCH_ROWS, BATCH_CELLS // max(1, len(header)))
    for row in rows:
        pending.append(row)
        size += sum(map(len, filter(None, row[1])))
        if len(pending) >= most_rows or size > BATCH_CHARACTERS:
            yield _batch(header, pending, has_lists)
            pending, size = [], 0
    if pending:
        yield _batch(header, pending, has_lists)


def sliced(tables: Iterable[pa.Table], name: str) -> Iterator[RawBatch]:
    """Cut typed tables to the same size, and number their rows."""
    number = 1
    for table in tables:
        size = max(1, min(BATCH_ROWS, BATCH_CHARACTERS * len(table) // max(1, table.nbytes)))
        for start in range(0, len(table), size):
            part = table.slice(start, size)
            places = [f"{name}, row {row}" for row in range(number, number + len(part))]
            yield RawBatch(part, places)
            number += len(part)


def as_text(value: Any) -> str | None:
    """Spell a typed cell as a person would: 7 for 7.0, true for True, nothing for NaN."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


def strings(cells: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(cells, pa.string())
    except UnicodeEncodeError:
        # JSON may hold half of an emoji (a lone surrogate), which Arrow refuses.
        whole = [
            c and c.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for c in cells
        ]
        return pa.array(whole, pa.string())


def _batch(header: Sequence[str], rows: list[PlacedRow], has_lists: bool) -> RawBatch:
    places, cells = zip(*rows, strict=True)
    columns, nested = [], {}
    for name, column in zip(header, zip(*cells, strict=True), strict=True):
        columns.append(strings(column))
        if has_lists and JsonList in set(map(type, column)):
            nested[fold_case(name)] = column
    return RawBatch(pa.table(columns, names=list(header)), places, nested)

"""Records from a pandas or Arrow table in memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from corpusprep.corpora.records import carried_columns, to_records
from corpusprep.corpora.rows import RawBatch, as_text, sliced, strings
from corpusprep.corpora.source import ROLES, Source
from corpusprep.support.errors import InputError, list_choices

OPTIONS = (*ROLES, "labels", "day_first")


def frame_source(text: str | Sequence[str], options: dict[str, Any]) -> Source:
    for name in options.keys() - set(OPTIONS):
        raise InputError(f"Unknown option {name!r}. {list_choices(name, OPTIONS)}")
    labels = {
        as_text(old) or "": as_text(new) for old, new in (options.get("labels") or {}).items()
    }
    columns = tuple(map(str, text if isinstance(text, list | tuple) else [text]))
    return Source(Path("The table"), text=columns, **{**options, "labels": labels})


def frame_records(frame: Any, source: Source) -> Iterator[pa.Table]:
    """A pandas frame's other columns may hold anything, so they stay behind, as nulls."""
    if isinstance(frame, pd.DataFrame):
        names = [str(name) for name in frame.columns]
        carried = carried_columns(names, source)
        columns = [
            pa.nulls(len(frame)) if index in carried else _strings(frame.iloc[:, index])
            for index in range(len(names))
        ]
        frame = pa.table(columns, names=names)
    elif not isinstance(frame, pa.Table):
        raise InputError(f"Give a pandas.DataFrame or a pyarrow.Table, not {type(frame).__name__}.")

    def batches() -> Iterator[RawBatch]:
        return sliced([frame], str(source.path))

    return to_records(batches, source)


def like(frame: Any, table: pa.Table, source: Source) -> Any:
    """Return `table` as the kind of thing that `frame` is, with its index and its other columns."""
    if not isinstance(frame, pd.DataFrame):
        return table
    result = table.to_pandas().set_axis(frame.index)
    carried = carried_columns([str(name) for name in frame.columns], source)
    for place, index in enumerate(carried, result.shape[1] - len(carried)):
        result.isetitem(place, frame.iloc[:, index].array)
    return result


def _strings(column: "pd.Series[Any]") -> pa.Array:
    cells = zip(column.tolist(), column.isna(), strict=True)
    return strings([None if missing else as_text(cell) for cell, missing in cells])

"""What a Python call is given, a path or a table in memory, and what it gives back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from corpusprep.corpora.fields import NESTED
from corpusprep.corpora.label_names import with_label_names
from corpusprep.corpora.read import read_column_names, read_records
from corpusprep.corpora.records import carried_columns, find_columns, to_records
from corpusprep.corpora.rows import RawBatch, as_text, sliced, strings
from corpusprep.corpora.source import ROLES, Source, fold_case, split_names
from corpusprep.support.errors import InputError, list_choices

TABLE_OPTIONS = (*ROLES, "labels", "day_first", "stories")
FILE_OPTIONS = (*TABLE_OPTIONS, "format", "encoding", "columns", "records")


class GivenTable:
    ID_COLUMNS = ("duplicate_of", "duplicate_cluster", "story_cluster")  # of another row

    def __init__(self, given: Any, text: str | Sequence[str], options: Mapping[str, Any]) -> None:
        self.given, self.is_file = given, isinstance(given, str | PathLike)
        if not (self.is_file or isinstance(given, pd.DataFrame | pa.Table)):
            raise InputError(
                f"Give a path, a pandas.DataFrame or a pyarrow.Table, not {type(given).__name__}."
            )
        valid = FILE_OPTIONS if self.is_file else TABLE_OPTIONS
        for name in options:
            if name not in valid:
                raise InputError(f"Unknown option {name!r}. {list_choices(name, valid)}")
        renamed = (options.get("labels") or {}).items()
        labels = {as_text(old) or "": as_text(new) for old, new in renamed}
        path = Path(given).expanduser() if self.is_file else Path("The table")
        columns = tuple(map(str, text if isinstance(text, list | tuple) else [text]))
        roles = {role: str(options[role]) for role in ROLES if options.get(role) is not None}
        settings = {
            **options,
            **roles,
            "labels": labels,
            "columns": split_names(options.get("columns")),
        }
        self.source = Source(path, text=columns, **settings)

    def column_names(self) -> list[str]:
        if self.is_file:
            return read_column_names(self.source)
        is_frame = isinstance(self.given, pd.DataFrame)
        return list(map(str, self.given.columns if is_frame else self.given.column_names))

    def records(self, with_carried: bool) -> Iterator[pa.Table]:
        """Unless something reads them, a frame's other columns stay behind, as nulls."""
        if self.is_file:
            return read_records(self.source)
        holder = str(self.source.path)
        if isinstance(self.given, pd.DataFrame):
            table, nested = self._convert_frame(with_carried)
        else:
            table, nested = with_label_names(self.given, self.source, holder), {}

        def batches() -> Iterator[RawBatch]:
            start = 0
            for batch in sliced([table], holder):
                rows = slice(start, start + len(batch.table))
                yield replace(batch, nested={name: cells[rows] for name, cells in nested.items()})
                start = rows.stop

        return to_records(batches, self.source)

    def _convert_frame(self, with_carried: bool) -> tuple[pa.Table, dict[str, list[Any]]]:
        names = self.column_names()
        carried = carried_columns(names, self.source)
        roles, text_fields = find_columns(names, self.source)
        read = {c.column for field in [*roles.values(), *text_fields] for c in field.choices}
        columns, nested = [], {}
        for index, name in enumerate(names):
            column = self.given.iloc[:, index]
            if index in carried and with_carried:
                columns.append(as_arrow(column))
            else:
                columns.append(as_strings(column) if index in read else pa.nulls(len(column)))
            if index in read and not _is_typed(column):
                cells = _cells(column)
                if any(isinstance(cell, NESTED) for cell in cells):
                    nested[fold_case(name)] = cells
        return pa.table(columns, names=names), nested

    def returned(self, table: pa.Table) -> Any:
        """A frame gets back its index, its ids and its other columns as they were."""
        if isinstance(self.given, pa.Table):
            return table
        result = table.to_pandas()
        if self.source.label:  # so that the audit takes no part of it for a shortcut
            result.attrs["label"] = self.source.label
        if self.is_file:
            return result
        frame, names = self.given, self.column_names()
        result = result.set_axis(frame.index)
        carried = carried_columns(names, self.source)
        first_carried = result.shape[1] - len(carried)
        for place, index in enumerate(carried, first_carried):
            result.isetitem(place, frame.iloc[:, index].array)
        roles = find_columns(names, self.source)[0]
        if "id" in roles and roles["id"].column is not None:
            ids, spelt = frame.iloc[:, roles["id"].column], pd.Index(result["id"])
            result["id"] = ids.array
            nullable = ids.convert_dtypes() if pd.api.types.is_integer_dtype(ids) else ids
            for name in result.columns[:first_carried].intersection(list(self.ID_COLUMNS)):
                result[name] = nullable.array.take(spelt.get_indexer(result[name]), allow_fill=True)
        return result


def restore_ids(table: pd.DataFrame, ids: Mapping[str, "pd.Series[Any]"]) -> pd.DataFrame:
    """Give each row's `id`, which is text, the type that it has in its `corpus`."""
    if all(given.dtype == "str" for given in ids.values()):
        return table
    parts = []
    for name, spelt in table.groupby("corpus")["id"]:
        places = pd.Index(as_strings(ids[name]).to_pandas()).get_indexer(spelt)
        parts.append(ids[name].iloc[places].set_axis(spelt.index))
    return table.assign(id=pd.concat(parts))


def as_strings(column: "pd.Series[Any]") -> pa.Array:
    return strings([as_text(cell) for cell in _cells(column)])


def _cells(column: "pd.Series[Any]") -> list[Any]:
    cells = zip(column.tolist(), column.isna(), strict=True)
    return [None if missing else cell for cell, missing in cells]


def as_arrow(column: "pd.Series[Any]") -> pa.Array:
    return pa.array(column) if _is_typed(column) else as_strings(column)


def _is_typed(column: "pd.Series[Any]") -> bool:
    """Only a column of Python objects can hold what Arrow cannot."""
    return column.dtype.kind in "biufM" or column.dtype == "str"

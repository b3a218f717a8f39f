"""The cells that a name means: a column, a path into its lists, or the first of `a|b`."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from corpusprep.corpora.rows import JsonList, RawBatch, as_text, strings
from corpusprep.corpora.source import alternatives, fold_case
from corpusprep.corpora.tables.header import missing_column
from corpusprep.support.errors import InputError, say_once

LISTS = (list, tuple, np.ndarray)
NESTED = (*LISTS, dict)

Cells = list[str | None]


@dataclass(frozen=True)
class Choice:
    """`reviews.0.rating` is the column `reviews`, and the steps `0` and `rating` within it."""

    name: str
    column: int
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Field:
    role: str
    name: str
    choices: tuple[Choice, ...]

    @property
    def column(self) -> int | None:
        """Its position, if it is simply a column."""
        first = self.choices[0]
        return first.column if first.name == self.name and not first.steps else None


def find_choices(name: str, columns: Sequence[str]) -> tuple[Choice, ...]:
    """`columns` are case-folded. One that has the whole name wins, bars and dots included."""
    choices = []
    for alternative in [name] if fold_case(name) in columns else alternatives(name):
        steps = fold_case(alternative).split(".")
        for length in range(len(steps), 0, -1):
            if (column := ".".join(steps[:length])) in columns:
                choices.append(Choice(alternative, columns.index(column), tuple(steps[length:])))
                break
    return tuple(choices)


class FieldReader:
    """Remembers which names led to a value, so that a misspelt path does not pass as empty."""

    def __init__(self) -> None:
        self.found: set[str] = set()

    def cells(self, batch: RawBatch, field: Field, missing: Collection[str] = ("",)) -> Cells:
        if field.column is not None and fold_case(field.name) not in batch.nested:
            column = batch.table.column(field.column)
            if not pa.types.is_nested(column.type):
                return [as_text(cell) for cell in column.to_pylist()]
        cells: Cells = [None] * len(batch.table)
        for choice in field.choices:
            values = _values(batch, choice)
            if not choice.steps or any(value is not None for value in values):
                self.found.add(choice.name)
            for row, (cell, value) in enumerate(zip(cells, values, strict=True)):
                if value is not None and (cell is None or cell.strip() in missing):
                    cells[row] = _spell(value, field.role, choice.name, batch.places[row])
        return list(strings(cells).to_pylist())

    def check_found(self, fields: Sequence[Field], holder: str, columns: Sequence[str]) -> None:
        """Call it after the last batch."""
        for field in (field for field in fields if field.column is None):
            absent = [name for name in alternatives(field.name) if name not in self.found]
            if absent == alternatives(field.name):
                raise missing_column(holder, field.role, field.name, columns)
            if absent:
                say_once(f"{holder}: no row has {absent[0]!r}, which {field.name!r} names.")


def _values(batch: RawBatch, choice: Choice) -> list[Any]:
    values = batch.nested.get(fold_case(batch.table.column_names[choice.column]))
    if values is None:
        values = batch.table.column(choice.column).to_pylist()
    values = [json.loads(value) if isinstance(value, JsonList) else value for value in values]
    for step in choice.steps:
        values = [step_into(value, step) for value in values]
    return values


def step_into(value: Any, step: str) -> Any:
    """An object's field by its case-folded name, or a list's item by its number."""
    if isinstance(value, dict):
        return next((item for key, item in value.items() if fold_case(str(key)) == step), None)
    if isinstance(value, LISTS) and step.isdecimal() and int(step) < len(value):
        return value[int(step)]
    return None


def _spell(value: Any, role: str, name: str, place: str) -> str | None:
    if role not in ("text", "label") or not isinstance(value, NESTED):
        return as_text(value)
    if len(value) == 0:
        return None
    if role == "text" and _is_in_pieces(value):
        return "".join(piece if isinstance(piece, str) else piece["text"] for piece in value)
    kind = "an object" if isinstance(value, dict) else "a list"
    paths = _paths(value, name)[:50] or [f"{name}.0"]
    path = next((path for path in paths if path.lower().endswith(role)), paths[0])
    others = [other for other in paths if other != path][:8]
    message = f"{place}: {name!r} holds {kind}, which is no {role}. Name a value in it with "
    message += f"--{role} {path}, or `{role}: {path}` in the config."
    if others:
        message += f" It also has {', '.join(others)}."
    if role == "text" and isinstance(value, LISTS) and isinstance(value[0], dict):
        message += f" If each item of a JSON list is a row, use --records {name} (`records`)."
    raise InputError(message)


def _is_in_pieces(value: Any) -> bool:
    """As in ["Not ", {"type": "bold", "text": "safe"}]. Whole posts or bare words are no pieces."""
    if isinstance(value, dict):
        return False
    marked = [piece for piece in value if not isinstance(piece, str)]
    if not all(isinstance(piece, dict) and isinstance(piece.get("text"), str) for piece in marked):
        return False
    if len(marked) < len(value):
        return bool(marked) or len(value) == 1
    return all(("type" in piece and "id" not in piece) or len(piece) == 1 for piece in marked)


def _paths(value: Any, name: str) -> list[str]:
    """The dotted names of the plain values in it, through each list's first item."""
    if isinstance(value, dict):
        return [path for key, item in value.items() for path in _paths(item, f"{name}.{key}")]
    if isinstance(value, LISTS):
        return _paths(value[0], f"{name}.0") if len(value) else []
    return [name]

"""JSON Lines and JSON as flat rows. A nested field goes by its dotted name."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from corpusprep.corpora.decoding import BYTE_ORDER_MARK
from corpusprep.corpora.rows import Lines, RawBatch, as_text, batched
from corpusprep.corpora.source import fold_case
from corpusprep.support.errors import InputError

MAX_JSON_CHARACTERS = 2**29
MAX_OTHER_KEYS = 5_000  # beyond those of the widest object

Objects = Iterator[tuple[str, Any]]  # each with its place


def read_json_lines(lines: Lines, name: str, column: str | None) -> Iterator[RawBatch]:
    def objects() -> Objects:
        for number, line in enumerate(lines(), 1):
            line = line.removeprefix(BYTE_ORDER_MARK)  # where files were joined
            if line.strip():
                yield f"{name}, line {number}", parse_json(line, name, number)

    return _flat_rows(objects)


def read_json(lines: Lines, name: str, column: str | None) -> Iterator[RawBatch]:
    seen: list[str] = []
    size = 0
    for line in lines():
        if len(seen) == 1 and line.strip() and _is_object(seen[0]):
            return read_json_lines(lines, name, column)
        if (size := size + len(line)) > MAX_JSON_CHARACTERS:
            raise InputError(f"{name} is too large to be read whole. Save it as JSON Lines.")
        seen.append(line)
    records = _records(parse_json("".join(seen), name), name, column)
    return _flat_rows(lambda: ((f"{name}, record {n}", r) for n, r in enumerate(records, 1)))


def parse_json(text: str | bytes, name: str, line: int | None = None) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = line or getattr(error, "lineno", 1)
        raise InputError(
            f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', error)}). Mend it. "
            "In a .jsonl file each line is one whole object; anything else must end in .json."
        ) from error


def _is_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line, strict=False), dict)
    return False


def _records(whole: Any, name: str, column: str | None) -> list[Any]:
    """A list of objects; one object; pandas' columns; or the only list in {"data": [...]}."""
    if isinstance(whole, list):
        return whole
    fields = whole if isinstance(whole, dict) else {}
    named = {fold_case(key): value for key, value in fields.items()}
    text = None if column is None else named.get(fold_case(column))
    if isinstance(text, str):
        return [whole]
    if isinstance(text, dict) and all(isinstance(cells, dict) for cells in whole.values()):
        return [{key: cells.get(row) for key, cells in whole.items()} for row in text]
    lists = [value for value in named.values() if isinstance(value, list)]
    if len(lists) != 1:
        raise InputError(f'{name} must hold one list of objects: [{{"text": "..."}}, ...].')
    return lists[0]


def _flat_rows(objects: Callable[[], Objects]) -> Iterator[RawBatch]:
    # Any object may bring a new key, so the columns take a pass of their own.
    names: dict[str, str] = {}
    widest = 0
    for place, item in objects():
        keys = _flatten(item, place)
        spellings = {fold_case(key): key.strip().encode(errors="replace").decode() for key in keys}
        if len(spellings) < len(keys):
            raise InputError(f"{place}: two keys differ only in case or spacing. Rename one.")
        if not spellings.keys() <= names.keys():
            names |= {key: name for key, name in spellings.items() if key not in names}
            widest = max(widest, len(spellings))
            if len(names) > widest + MAX_OTHER_KEYS:
                raise InputError(
                    f"{place}: the records so far have {len(names):,} different keys, such as "
                    f"{next(reversed(names.values()))[:80]!r}, and each would be a column. "
                    "Remove the field whose keys differ from record to record, or make it a list."
                )

    def cells(item: Any, place: str) -> list[str | None]:
        flat = {fold_case(key): value for key, value in _flatten(item, place).items()}
        return [as_text(flat.get(key)) for key in names]

    return batched(list(names.values()), ((p, cells(item, p)) for p, item in objects()))


def _flatten(item: Any, place: str, prefix: str = "") -> dict[str, Any]:
    if not isinstance(item, dict):
        raise InputError(f'{place}: each record must be an object, such as {{"text": "..."}}.')
    flat: dict[str, Any] = {}
    for key, value in item.items():
        nested = isinstance(value, dict)
        flat |= _flatten(value, place, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat

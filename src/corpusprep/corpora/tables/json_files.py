"""JSON Lines and JSON as flat rows. A nested field goes by its dotted name."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from corpusprep.corpora.decoding import BYTE_ORDER_MARK
from corpusprep.corpora.fields import find_choices, step_into
from corpusprep.corpora.rows import JsonList, Lines, RawBatch, as_text, batched
from corpusprep.corpora.source import Source, alternatives, fold_case
from corpusprep.support.errors import InputError, say_once

MAX_JSON_CHARACTERS = 2**29
MAX_OTHER_KEYS = 5_000  # beyond those of the widest object
ASSIGNMENT = re.compile(r"\s*+(?:(?:var|let|const) )?[\w.$]++ *+=")

Objects = Iterator[tuple[str, Any]]  # each with its place


def read_json_lines(lines: Lines, name: str, source: Source) -> Iterator[RawBatch]:
    def objects() -> Objects:
        for number, line in enumerate(lines(), 1):
            line = line.removeprefix(BYTE_ORDER_MARK)  # where files were joined
            if line.strip():
                yield f"{name}, line {number}", parse_json(line, name, number)

    if path := source.records:
        return _flat_rows(lambda: _records_at(path, objects(), name), source)
    return _flat_rows(objects, source)


def read_javascript(lines: Lines, name: str, source: Source) -> Iterator[RawBatch]:
    """JSON that is assigned to a variable: `window.tweets = [...]`."""

    def value() -> Iterator[str]:
        for number, line in enumerate(lines()):
            assignment = ASSIGNMENT.match(line) if number == 0 else None
            line = line[assignment.end() :] if assignment else line
            yield line.rstrip()[:-1] if line.rstrip().endswith(("];", "};")) else line

    return read_json(value, name, source)


def read_json(lines: Lines, name: str, source: Source) -> Iterator[RawBatch]:
    seen: list[str] = []
    size = 0
    for line in lines():
        if len(seen) == 1 and line.strip() and _is_object(seen[0]):
            return read_json_lines(lines, name, source)
        if (size := size + len(line)) > MAX_JSON_CHARACTERS:
            raise InputError(f"{name} is too large to be read whole. Save it as JSON Lines.")
        seen.append(line)
    whole = parse_json("".join(seen), name)
    if path := source.records:
        return _flat_rows(lambda: _records_at(path, iter([(name, whole)]), name), source)
    records = _records(whole, name, source.first_text)
    return _flat_rows(
        lambda: ((f"{name}, record {n}", r) for n, r in enumerate(records, 1)), source
    )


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
    spellings = [] if column is None else map(fold_case, [column, *alternatives(column)])
    text = next((named[key] for key in spellings if key in named), None)
    if isinstance(text, str):
        return [whole]
    if isinstance(text, dict) and all(isinstance(cells, dict) for cells in whole.values()):
        return [{key: cells.get(row) for key, cells in whole.items()} for row in text]
    lists = [value for value in named.values() if isinstance(value, list)]
    if len(lists) != 1:
        raise InputError(
            f'{name} must hold one list of objects: [{{"text": "..."}}, ...]. '
            + _advise_records(fields, column)
        )
    return lists[0]


def _records_at(path: str, pages: Objects, name: str) -> Objects:
    """The records of every page. A page may have none, as an API's last one often has."""
    steps, found, skipped, example = fold_case(path).split("."), False, 0, None
    for place, page in pages:
        records = _follow(page, steps)
        if records:
            found = True
        else:
            skipped, example = skipped + 1, example or page
        yield from ((f"{place}, record {n}", record) for n, record in enumerate(records, 1))
    if skipped and not found:
        raise InputError(f"{name} has no records at {path!r}. {_advise_records(example, None)}")
    if skipped:
        say_once(f"{name}: {skipped:,} of its lines have no records at {path!r}.")


def _follow(value: Any, steps: Sequence[str]) -> list[Any]:
    """A step that is no number goes into each item of a list, as in `chats.messages`."""
    if value is None:
        return []
    if not steps:
        return value if isinstance(value, list) else [value]
    if isinstance(value, list) and not steps[0].isdecimal():
        return [record for item in value for record in _follow(item, steps)]
    return _follow(step_into(value, steps[0]), steps[1:])


def _record_lists(page: Any, column: str | None) -> list[str]:
    """The paths to its lists of objects: all, or those whose objects have `column`."""
    paths = []
    for path, value in (_flatten(page, "") if isinstance(page, dict) else {}).items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            keys = [fold_case(key) for key in _flatten(value[0], "")]
            if column is None or find_choices(column, keys):
                paths.append(path)
            paths += [f"{path}.{inner}" for inner in _record_lists(value[0], column)]
    return paths


def _advise_records(page: Any, column: str | None) -> str:
    first, *others = _record_lists(page, column) or _record_lists(page, None) or ["PATH"]
    advice = f"Name the list of rows with --records {first}, or `records: {first}` in the config."
    return f"{advice} Other lists: {', '.join(others[:10])}." if others else advice


def _flat_rows(objects: Callable[[], Objects], source: Source) -> Iterator[RawBatch]:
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
    column = source.first_text
    if names and column and not find_choices(column, list(names)):
        place, item = next(objects())
        if _record_lists(item, column):
            within = f" Start that path with {source.records}." if source.records else ""
            raise InputError(
                f"{place}: {column!r} lies within a list. {_advise_records(item, column)}{within}"
            )

    def cells(item: Any, place: str) -> list[str | None]:
        flat = {fold_case(key): value for key, value in _flatten(item, place).items()}
        return [value if type(value) is str else _as_cell(value) for value in map(flat.get, names)]

    rows = ((place, cells(item, place)) for place, item in objects())
    return batched(list(names.values()), rows, has_lists=True)


def _as_cell(value: Any) -> str | None:
    if value is None:
        return None
    return JsonList(as_text(value)) if isinstance(value, list) else as_text(value)


def _flatten(item: Any, place: str, prefix: str = "") -> dict[str, Any]:
    if not isinstance(item, dict):
        raise InputError(f'{place}: each record must be an object, such as {{"text": "..."}}.')
    flat: dict[str, Any] = {}
    for key, value in item.items():
        nested = isinstance(value, dict)
        flat |= _flatten(value, place, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat

"""The `table` format: CSV, TSV, JSON Lines, JSON, parquet or xlsx, by extension."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from corpusprep.corpora import delimited
from corpusprep.corpora.decoding import read_lines
from corpusprep.corpora.rows import BATCH_ROWS, Batch, as_text, batched, sliced
from corpusprep.corpora.source import FORMATS, Source, fold
from corpusprep.errors import InputError

COMPRESSED = (".gz", ".bz2", ".zst")

Objects = Iterator[tuple[str, Any]]


def read_table(source: Source) -> Iterator[Batch]:
    path, extension = source.path, extension_of(source.path)
    if extension not in READERS:
        raise InputError(
            f"{path} is not a table. Give a file that ends in {', '.join(READERS)}, "
            f"or name its format: {', '.join(FORMATS[1:])}."
        )
    try:
        yield from READERS[extension](source)
    except (OSError, pa.ArrowException, CalamineError) as error:
        raise InputError(
            f"{path} cannot be read as {extension} ({error}). "
            "Check that the file is whole and that its extension is right."
        ) from error


def extension_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix.lower()


def _read_csv(source: Source) -> Iterator[Batch]:
    lines = partial(read_lines, source.path, source.encoding)
    return delimited.read_delimited(lines, str(source.path), source.text[0])


def _read_parquet(source: Source) -> Iterator[Batch]:
    batches = pq.ParquetFile(source.path, buffer_size=2**20, pre_buffer=False).iter_batches(
        BATCH_ROWS
    )
    return sliced((pa.Table.from_batches([batch]) for batch in batches), str(source.path))


def _read_xlsx(source: Source) -> Iterator[Batch]:
    """Read the one sheet that has the text column, so that a sheet of notes does no harm."""
    workbook = CalamineWorkbook.from_path(source.path)
    sheets = {
        name: [
            [as_text(cell) or "" for cell in row]
            for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
        ]
        for name in workbook.sheet_names
    }
    heads = {name: rows[: delimited.HEADER_WITHIN] for name, rows in sheets.items()}
    wanted = fold(source.text[0])
    holding = [name for name, head in heads.items() if wanted in map(fold, chain(*head))]
    if len(holding) > 1:
        raise InputError(
            f"{source.path} has a column {wanted!r} on several sheets: {', '.join(holding)}. "
            "Save the sheet that you mean as a file of its own."
        )
    name = (holding or workbook.sheet_names)[0]
    start = delimited.find_header(heads[name], str(source.path), source.text[0])
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in sheets[name] if any(row))
    rows = [row[margin:] for row in sheets[name]]
    body = islice(enumerate(rows, 1), start + 1, None)
    return delimited.under_header(rows[start], body, f"{source.path}, row")


def _read_json_lines(source: Source) -> Iterator[Batch]:
    def objects() -> Objects:
        for number, line in enumerate(read_lines(source.path, source.encoding), 1):
            if line.strip():
                yield f"{source.path}, line {number}", parse_json(line, str(source.path), number)

    return _flat_rows(objects)


def _read_json(source: Source) -> Iterator[Batch]:
    """Read a list of objects, bare or as the only list in an object such as {"data": [...]}."""
    whole = parse_json("".join(read_lines(source.path, source.encoding)), str(source.path))
    values = whole.values() if isinstance(whole, dict) else [whole]
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) != 1:
        raise InputError(f'{source.path} must hold one list of objects: [{{"text": "..."}}, ...].')
    return _flat_rows(
        lambda: ((f"{source.path}, record {n}", item) for n, item in enumerate(lists[0], 1))
    )


def parse_json(text: str | bytes, name: str, line: int | None = None) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line = line or getattr(error, "lineno", 1)
        raise InputError(
            f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', error)}). Mend it; "
            "a file with one object per line must end in .jsonl, and any other in .json."
        ) from error


def _flat_rows(objects: Callable[[], Objects]) -> Iterator[Batch]:
    # Any object may bring a new key, so the columns take a pass of their own.
    names: dict[str, str] = {}
    for place, item in objects():
        for key in _flatten(item, place):
            names.setdefault(fold(key), key.strip())

    def cells(item: Any, place: str) -> list[str | None]:
        flat = {fold(key): value for key, value in _flatten(item, place).items()}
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


READERS = {
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".txt": _read_csv,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".json": _read_json,
    ".parquet": _read_parquet,
    ".xlsx": _read_xlsx,
}

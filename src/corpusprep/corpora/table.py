"""The `table` format: CSV, TSV, JSON Lines, JSON, parquet or xlsx, by extension."""

import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from corpusprep.corpora.decoding import OPENERS, read_lines
from corpusprep.corpora.delimited import read_delimited, under_header
from corpusprep.corpora.header import HEADER_WITHIN, find_header, holds_column
from corpusprep.corpora.json_files import read_json, read_json_lines
from corpusprep.corpora.rows import BATCH_ROWS, Batch, as_text, sliced
from corpusprep.corpora.source import FORMATS, Source
from corpusprep.corpora.tree import BROKEN_ARCHIVE, MAX_BYTES
from corpusprep.errors import InputError


def read_table(source: Source) -> Iterator[Batch]:
    path, extension = source.path, extension_of(source.path)
    if extension not in READERS:
        raise InputError(
            f"{path} is not a table. Give a file that ends in {', '.join(READERS)}, "
            f"or name its format: {', '.join(FORMATS[1:])}."
        )
    try:
        yield from READERS[extension](source)
    except (*BROKEN_ARCHIVE, pa.ArrowException, CalamineError) as error:
        raise InputError(
            f"{path} cannot be read as {extension} ({error}). "
            "Check that the file is whole and that its extension is right."
        ) from error


def extension_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def _read_csv(source: Source) -> Iterator[Batch]:
    lines = partial(read_lines, source.path, source.encoding)
    return read_delimited(lines, str(source.path), source.text[0])


def _read_parquet(source: Source) -> Iterator[Batch]:
    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    file = pq.ParquetFile(source.path, buffer_size=2**20, pre_buffer=False)
    tables = (flat(pa.Table.from_batches([batch])) for batch in file.iter_batches(BATCH_ROWS))
    return sliced(tables, str(source.path))


def _read_xlsx(source: Source) -> Iterator[Batch]:
    """Read the one sheet that has the text column, so that a sheet of notes does no harm."""
    with zipfile.ZipFile(source.path) as packed:
        if sum(member.file_size for member in packed.infolist()) > MAX_BYTES:
            raise InputError(f"{source.path} is too large to be read whole. Save it as CSV.")
    workbook = CalamineWorkbook.from_path(source.path)
    sheets = {}
    for name in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
        sheets[name] = [[as_text(cell) or "" for cell in row] for row in cells]

    heads, column = {name: rows[:HEADER_WITHIN] for name, rows in sheets.items()}, source.text[0]
    holding = [
        n for n, h in heads.items() if any(holds_column(h, i, column) for i in range(len(h)))
    ]
    # A codebook lists the column's name too, but has far fewer rows than the data.
    holding = [name for name in holding if len(sheets[name]) > HEADER_WITHIN] or holding
    if len(holding) > 1:
        raise InputError(
            f"{source.path} has a column {column!r} on several sheets: {', '.join(holding)}. "
            "Save the sheet that you mean as a file of its own."
        )
    name = (holding or workbook.sheet_names)[0]
    _, start = find_header([heads[name]], str(source.path), column)
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in sheets[name] if any(row))
    rows = [row[margin:] for row in sheets[name]]
    return under_header(
        rows[start], islice(enumerate(rows, 1), start + 1, None), f"{source.path}, row"
    )


READERS = {
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".txt": _read_csv,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".parquet": _read_parquet,
    ".xlsx": _read_xlsx,
}

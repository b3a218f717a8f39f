"""The `table` format: CSV, TSV, JSON Lines, JSON, parquet or xlsx, by extension."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from corpusprep.corpora.archives import BROKEN_ARCHIVE
from corpusprep.corpora.decoding import OPENERS, detect_encoding, open_bytes, read_lines
from corpusprep.corpora.formulas import unescape_formulas
from corpusprep.corpora.rows import BATCH_ROWS, Lines, RawBatch, sliced
from corpusprep.corpora.source import NAMED_FORMATS, Source
from corpusprep.corpora.tables.delimited import read_delimited
from corpusprep.corpora.tables.json_files import read_json, read_json_lines
from corpusprep.corpora.tables.workbook import read_xlsx
from corpusprep.support.errors import InputError


def read_table(source: Source, corpus: Path | None = None) -> Iterator[RawBatch]:
    """`corpus` is the folder or glob that the file is a part of, if any."""
    path, extension = source.path, extension_of(source.path)
    column = source.text[0] if source.text else None  # `init` has yet to find the text column
    if extension not in READERS:
        raise InputError(
            f"{path} is not a table. Give a file that ends in {', '.join(READERS)}, "
            f"or name its format: {', '.join(NAMED_FORMATS)}."
        )
    try:
        if extension in BINARY_READERS:
            yield from BINARY_READERS[extension](path, column)
        else:
            with open_bytes(path) as stream:
                encoding = source.encoding or detect_encoding(stream, str(path), corpus or path)
            lines = partial(read_lines, path, encoding)
            yield from TEXT_READERS[extension](lines, str(path), column)
    except (*BROKEN_ARCHIVE, pa.ArrowException, CalamineError) as error:
        raise InputError(
            f"{path} cannot be read as {extension} ({error}). "
            "Check that the file is whole and that its extension is right."
        ) from error


def extension_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def _read_csv(lines: Lines, name: str, column: str | None) -> Iterator[RawBatch]:
    for batch in read_delimited(lines, name, column):
        yield RawBatch(unescape_formulas(batch.table), batch.places)


def _read_parquet(path: Path, column: str | None) -> Iterator[RawBatch]:
    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    tables = (flat(pa.Table.from_batches([batch])) for batch in file.iter_batches(BATCH_ROWS))
    return sliced(tables, str(path))


TEXT_READERS: dict[str, Callable[[Lines, str, str | None], Iterator[RawBatch]]] = {
    ".csv": _read_csv,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
}
BINARY_READERS = {".parquet": _read_parquet, ".xlsx": read_xlsx}
READERS = {**TEXT_READERS, **BINARY_READERS}

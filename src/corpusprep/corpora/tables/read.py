"""The `table` format: CSV, TSV, JSON Lines, JSON, parquet or xlsx, by extension."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from corpusprep.corpora.archives import BROKEN_ARCHIVE
from corpusprep.corpora.decoding import OPENERS, detect_encoding, open_bytes, read_lines
from corpusprep.corpora.formulas import unescape_formulas
from corpusprep.corpora.label_names import with_label_names
from corpusprep.corpora.rows import BATCH_ROWS, Lines, RawBatch, sliced
from corpusprep.corpora.source import NAMED_FORMATS, Source
from corpusprep.corpora.tables.delimited import read_delimited, read_headerless
from corpusprep.corpora.tables.json_files import read_javascript, read_json, read_json_lines
from corpusprep.corpora.tables.workbook import read_xlsx
from corpusprep.support.errors import InputError


def read_table(source: Source, path: Path, name: str) -> Iterator[RawBatch]:
    """Read one of the source's files. `name` is what messages call it."""
    extension = extension_of(path)
    try:
        if extension not in READERS and _is_compressed_json(path):
            extension = ".json"
        _check_settings(source, extension, name)
        if extension in BINARY_READERS:
            yield from BINARY_READERS[extension](path, name, source)
        else:
            with open_bytes(path) as stream:
                encoding = source.encoding or detect_encoding(stream, name, source.path)
            lines = partial(read_lines, path, encoding, name)
            yield from TEXT_READERS[extension](lines, name, source)
    except (*BROKEN_ARCHIVE, pa.ArrowException, CalamineError) as error:
        raise InputError(
            f"{name} cannot be read as {extension or path.suffix} ({error}). "
            "Check that the file is whole and that its extension is right."
        ) from error


def extension_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def _is_compressed_json(path: Path) -> bool:
    """Dumps are often named only for their compression, as RC_2023-04.zst is."""
    if path.suffix.lower() not in OPENERS:
        return False
    with open_bytes(path) as stream:
        return stream.read(100).lstrip(BOM_UTF8 + b" \t\r\n")[:1] in (b"{", b"[")


def _check_settings(source: Source, extension: str, name: str) -> None:
    if extension not in READERS:
        raise InputError(
            f"{name} is not a table. Give a file that ends in {', '.join(READERS)}, "
            f"or name its format: {', '.join(NAMED_FORMATS)}."
        )
    if source.records and extension not in JSON_READERS:
        raise InputError(f"{name} is not JSON. Leave out --records, or `records` in the config.")
    if source.columns and extension in (*JSON_READERS, ".parquet"):
        raise InputError(
            f"{name} names its own columns. Leave out --columns, or `columns` in the config."
        )
    if source.columns and not all(source.columns):
        raise InputError(f"`columns` has an empty name. Give each column of {name} one.")


def _read_tsv(lines: Lines, name: str, source: Source) -> Iterator[RawBatch]:
    if source.columns:
        return read_headerless(lines, name, source.columns, lone_separator="\t")
    return read_delimited(lines, name, source.first_text)


def _read_csv(lines: Lines, name: str, source: Source) -> Iterator[RawBatch]:
    if source.columns:
        batches = read_headerless(lines, name, source.columns)
    else:
        batches = read_delimited(lines, name, source.first_text)
    for batch in batches:
        yield RawBatch(unescape_formulas(batch.table), batch.places)


def _read_parquet(path: Path, name: str, source: Source) -> Iterator[RawBatch]:
    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    file = pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    tables = (pa.Table.from_batches([batch]) for batch in file.iter_batches(BATCH_ROWS))
    return sliced((flat(with_label_names(table, source, name)) for table in tables), name)


JSON_READERS = {
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".js": read_javascript,
}
TEXT_READERS: dict[str, Callable[[Lines, str, Source], Iterator[RawBatch]]] = {
    ".csv": _read_csv,
    ".tsv": _read_tsv,
    ".txt": _read_tsv,
    **JSON_READERS,
}
BINARY_READERS = {".parquet": _read_parquet, ".xlsx": read_xlsx}
READERS = {**TEXT_READERS, **BINARY_READERS}

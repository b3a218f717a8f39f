"""Reading a corpus of any format."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pyarrow as pa

from corpusprep.corpora.archives import list_files, read_members
from corpusprep.corpora.records import to_records
from corpusprep.corpora.rows import RawBatch, as_text, batched
from corpusprep.corpora.source import FORMATS, Source
from corpusprep.corpora.tables import listing
from corpusprep.corpora.tables.class_folders import read_class_folders
from corpusprep.corpora.tables.parts import read_parts
from corpusprep.corpora.tables.read import read_table
from corpusprep.support.errors import InputError, list_choices
from corpusprep.support.hashing import digest, file_digests


def read_records(source: Source) -> Iterator[pa.Table]:
    source_files(source)  # refuses a wrong path or format now, not at the first row
    return to_records(lambda: _read_batches(source), source)


def read_column_names(source: Source) -> list[str]:
    """As the input spells them. One without rows has none."""
    first = next(_read_batches(source), None)
    return first.table.column_names if first else []


def read_sample(source: Source) -> RawBatch | None:
    """The first rows of the first file, with its own columns."""
    return next(_read_batches(source, first_file=True), None)


def _read_batches(source: Source, first_file: bool = False) -> Iterator[RawBatch]:
    path = source.path
    if source.format != "table":
        yield from _read_named(source)
    elif path.is_file() and not listing.is_archive(path):
        yield from read_table(source, path, str(path))
    else:
        files = source_files(source)
        with listing.open_parts(path, files) as parts:
            # The .txt files that a glob names are tables.
            is_found = path.is_dir() or listing.is_archive(files[0])
            if is_found and all(file.suffix.lower() == ".txt" for file in parts):
                yield from read_class_folders(source, parts)
            elif first_file:
                yield from read_table(source, *next(iter(parts.items())))
            else:
                yield from read_parts(source, parts)


def _read_named(source: Source) -> Iterator[RawBatch]:
    reader = _format_module(source.format)
    records = list(reader.read(read_members(source, reader.PATTERN)))
    if not records:
        raise InputError(
            f"{source.path} holds no {source.format} corpus. "
            f"Give the folder or archive that has files such as {reader.EXAMPLE}."
        )
    columns = list(records[0][1])
    rows = ((place, [as_text(record[name]) for name in columns]) for place, record in records)
    return batched(columns, rows)


def _format_module(name: str) -> ModuleType:
    """It defines PATTERN (its files' paths), EXAMPLE (one such path) and `read(members)`."""
    return import_module(f"corpusprep.corpora.named.{name}")


def source_files(source: Source) -> list[Path]:
    """The files on disk that the records depend on."""
    if source.format not in FORMATS:
        raise InputError(
            f"Unknown format {source.format!r}. {list_choices(source.format, FORMATS)}"
        )
    if source.format != "table" and (source.columns or source.records):
        raise InputError(f"The format {source.format} takes no `columns` and no `records`.")
    path = source.path
    if source.format == "table" and not path.is_file():
        if parts := listing.list_files(path):
            return parts
        if path.is_dir():
            raise listing.no_corpus(path)
    if not path.exists():
        folder = next(parent for parent in path.absolute().parents if parent.is_dir())
        missing = path.absolute().relative_to(folder).parts[0]
        present = sorted(entry.name for entry in folder.iterdir() if entry.name[0] != ".")
        choices = list_choices(missing, present[:40]) if present else "That folder is empty."
        raise InputError(f"{path} does not exist: {folder} holds no {missing!r}. {choices}")
    if source.format == "table":
        return [path]
    return list_files(path, _format_module(source.format).PATTERN)


def source_stamp(source: Source, known: Path | None = None) -> str:
    """A digest of the settings and of the files' names and contents, wherever their folder lies.

    `known` is as in `file_digests`.
    """
    files = source_files(source)
    folder = os.path.commonpath([file.parent for file in files]) if files else ""
    names = [file.relative_to(folder) for file in files]
    return digest([asdict(source) | {"path": source.path.name}, names, file_digests(files, known)])

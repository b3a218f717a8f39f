"""Parquet in and out, a row group at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from corpusprep.support.files import atomic

METADATA_KEY = b"corpusprep"


def write_tables(
    tables: Iterable[pa.Table], path: Path, provenance: dict[str, Any], compression: str = "lz4"
) -> None:
    """Write each table as one row group, so that a side table's groups match its records'.

    LZ4 suits our own files, which are written once and read several times.
    """
    remaining = iter(tables)
    first = next(remaining, pa.table({}))
    schema = first.schema.with_metadata({METADATA_KEY: json.dumps(provenance, sort_keys=True)})
    with (
        atomic(path) as partial,
        pq.ParquetWriter(partial, schema, compression=compression) as writer,
    ):
        for table in chain([first], remaining):
            writer.write_table(table, row_group_size=max(1, len(table)))


def read_tables(
    path: Path, columns: Sequence[str] | None = None, share: slice = slice(None)
) -> Iterator[pa.Table]:
    """Yield the row groups that `share` selects, with those of `columns` that the file has."""
    with pq.ParquetFile(path) as file:
        present = columns and [name for name in columns if name in file.schema_arrow.names]
        for group in range(file.num_row_groups)[share]:
            yield file.read_row_group(group, present)


def group_sizes(path: Path) -> list[int]:
    metadata = pq.read_metadata(path)
    return [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]


def read_provenance(path: Path) -> dict[str, Any]:
    metadata = pq.read_schema(path).metadata or {}
    return dict(json.loads(metadata.get(METADATA_KEY, b"{}")))


def with_progress(
    tables: Iterable[pa.Table], title: str, rows: int | None = None
) -> Iterator[pa.Table]:
    with progress_bar(title, rows) as bar:
        for table in tables:
            yield table
            bar.update(len(table))


def progress_bar(title: str, rows: int | None = None) -> "tqdm[Any]":
    """A bar that appears only once the work has proved to be long."""
    return tqdm(desc=title, total=rows, unit=" rows", delay=2, mininterval=1, leave=False)

"""The first step: a corpus in any format becomes records.parquet."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from corpusprep.corpora.read import read_records, source_files, source_stamp
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import with_progress, write_tables
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import digest, file_digests


def save_stamped_records(
    source: Source, stamp: str, output: Path, known: Path | None = None
) -> None:
    """The stamp tells the next run's checks that they may read the records, which is quicker."""
    output.with_suffix(".stamp").unlink(missing_ok=True)
    save_records(source, output, known)
    if source_stamp(source, known) != stamp:
        raise InputError(f"{source.path} changed during this run. Run the same command again.")
    output.with_suffix(".stamp").write_text(stamp, "utf-8")


def save_records(
    source: Source,
    output: Path,
    known: Path | None = None,
    through: Callable[[Iterator[pa.Table]], Iterator[pa.Table]] = iter,
) -> None:
    """`known` is as in `file_digests`. The row groups pass `through` on their way to the file."""
    hashes = file_digests(source_files(source), known)
    provenance = {
        "inputs": {source.path.name: hashes[0] if source.path.is_file() else digest(hashes)},
        "settings": asdict(source) | {"path": source.path.name},
    }
    records = with_progress(through(read_records(source)), f"Reading {source.path.name}")
    write_tables(records, output, provenance)

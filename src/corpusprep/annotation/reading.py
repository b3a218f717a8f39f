"""The first step: a corpus in any format becomes records.parquet."""

from dataclasses import asdict
from pathlib import Path

from corpusprep.corpora.read import read_records, source_files, source_stamp
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import with_progress, write_tables
from corpusprep.files import write_json
from corpusprep.hashing import digest, file_digest


def save_records(source: Source, output: Path) -> None:
    hashes = [file_digest(path) for path in source_files(source)]
    provenance = {
        "inputs": {source.path.name: hashes[0] if source.path.is_file() else digest(hashes)},
        "settings": asdict(source) | {"path": source.path.name},
    }
    stamp = source_stamp(source)
    records = with_progress(read_records(source), f"Reading {source.path.name}")
    write_tables(records, output, provenance)
    write_json(stamp, output.with_suffix(".stamp"))

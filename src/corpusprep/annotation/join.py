"""The annotated corpus: the records, joined with every side table."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpusprep.annotation.work import WorkFolder, beside
from corpusprep.corpora.records import with_annotations
from corpusprep.corpora.store import read_provenance, read_tables, with_progress
from corpusprep.corpora.write import write_output

FORMAT_VERSION = 1
PACKAGES = (
    "corpusprep",
    "contractions",
    "onnxruntime",
    "pyarrow",
    "regex",
    "scikit-learn",
    "textblob",
    "tokenizers",
    "torch",
    "transformers",
)


def write_corpus(work: WorkFolder, sides: Sequence[str], output: Path) -> None:
    tables = with_progress(joined(work, sides), f"Writing {output.name}", work.rows())
    write_output(tables, output, provenance(work, sides))


def joined(work: WorkFolder, sides: Sequence[str]) -> Iterator[pa.Table]:
    for group, records in enumerate(read_tables(work.records)):
        annotations = beside(records.select(["id"]), (work.side_group(s, group) for s in sides))
        order = sorted(annotations.column_names, key="duplicate_of".__eq__)
        yield with_annotations(records, annotations.select(order))


def provenance(work: WorkFolder, sides: Sequence[str]) -> dict[str, Any]:
    tagger = read_provenance(work.side("emotions"))["tagger"] if "emotions" in sides else None
    return {
        "format_version": FORMAT_VERSION,
        **read_provenance(work.records),
        **read_provenance(work.side("splits")),
        "tagger": tagger,
        "versions": {name: version(name) for name in PACKAGES},
    }

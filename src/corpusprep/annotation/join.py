"""The annotated corpus: the records, joined with every side table."""

from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpusprep.annotation.work import WorkFolder, add_columns
from corpusprep.corpora.records import with_annotations
from corpusprep.corpora.store import read_provenance, read_tables, with_progress
from corpusprep.corpora.write import write_output
from corpusprep.support.errors import InputError

FORMAT_VERSION = 2
PACKAGES = (
    "corpusprep",
    "contractions",
    "ftfy",
    "onnxruntime",
    "pyarrow",
    "pycld2",
    "regex",
    "scikit-learn",
    "textblob",
    "tokenizers",
    "torch",
    "transformers",
)

Wait = Callable[[Path], object]  # returns once a side table is written


def write_corpus(
    work: WorkFolder, steps: Sequence[str], output: Path, wait: Wait = lambda path: None
) -> None:
    for step in steps:
        wait(work.side_table(step))  # for its provenance
    tables = with_progress(joined(work, steps, wait), f"Writing {output.name}", work.rows())
    write_output(tables, output, provenance(work, steps))


def joined(
    work: WorkFolder, steps: Sequence[str], wait: Wait = lambda path: None
) -> Iterator[pa.Table]:
    """The corpus, with the columns of these steps."""
    for group, records in enumerate(read_tables(work.records)):
        for step in steps:
            wait(work.locate(step, group)[0])
        side_tables = [work.side_group(step, group) for step in steps]
        names = [name for table in side_tables for name in table.column_names if name != "id"]
        if len(set(names)) < len(names):
            repeated = max(names, key=names.count)
            raise InputError(f"Two annotators return the column `{repeated}`. Rename it in one.")
        annotations = add_columns(records.select(["id"]), side_tables)
        order = sorted(annotations.column_names, key=lambda name: name == "duplicate_of")
        yield with_annotations(records, annotations.select(order))


def provenance(work: WorkFolder, steps: Sequence[str]) -> dict[str, Any]:
    described: dict[str, Any] = {"format_version": FORMAT_VERSION, "tagger": None}
    for path in [work.records, *map(work.side_table, steps)]:
        described |= read_provenance(path)
    return described | {"versions": {name: version(name) for name in PACKAGES}}

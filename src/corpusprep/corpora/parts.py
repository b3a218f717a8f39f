"""A table in several files: a folder or a glob, perhaps with a file per split or per label."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from corpusprep.corpora.records import SPLIT_SPELLINGS, find_columns
from corpusprep.corpora.rows import Batch, as_text, strings
from corpusprep.corpora.source import Source, fold
from corpusprep.corpora.table import READERS, extension_of, read_table

# File names that are taken as labels without being asked: Fake.csv and True.csv.
LABEL_WORDS = ("fake", "real", "true", "false", "legit")


def list_parts(path: Path) -> list[Path]:
    """The tables in a folder, or those that a glob matches. Hidden files and notes don't count."""
    if path.is_dir():
        found = [file for file in path.iterdir() if extension_of(file) in READERS.keys() - {".txt"}]
    else:
        # The folders that exist are no pattern, whatever brackets their names hold.
        root = next(parent for parent in path.absolute().parents if parent.is_dir())
        pattern = str(path.absolute().relative_to(root))
        found = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]
    return sorted(file for file in found if file.is_file() and file.name[0] not in ".~")


def read_parts(source: Source, files: Sequence[Path]) -> Iterator[Batch]:
    """Match columns by name, and add `file`, with `split` and `label` where the names tell them."""
    fields: dict[str, pa.Field] = {}
    for file in files:
        if first := next(read_table(replace(source, path=file)), None):
            find_columns(first.table.column_names, Source(file, text=source.text))
            for name, field in zip(_keys(first.table), first.table.schema, strict=True):
                if fields.setdefault(name, field).type != field.type:
                    fields[name] = fields[name].with_type(pa.string())

    stems = [file.name[: file.name.lower().rindex(extension_of(file))] for file in files]
    splits = [_named_word(stem, list(SPLIT_SPELLINGS)) for stem in stems]
    labels = [_named_word(stem, LABEL_WORDS) for stem in stems]
    told = {"file": stems, "split": splits, "label": labels}
    added = {name: values for name, values in told.items() if all(values) and name not in fields}
    for name in ("split", "label"):
        if len(set(added.get(name, []))) == 1:
            del added[name]

    for index, file in enumerate(files):
        for batch in read_table(replace(source, path=file)):
            own, size = (
                dict(zip(_keys(batch.table), batch.table.columns, strict=True)),
                len(batch.table),
            )
            columns = [
                _as(own[key], f.type) if key in own else pa.nulls(size, f.type)
                for key, f in fields.items()
            ]
            columns += [pa.repeat(values[index], size) for values in added.values()]
            yield Batch(
                pa.table(columns, names=[*(f.name for f in fields.values()), *added]), batch.places
            )


def _keys(table: pa.Table) -> list[str]:
    """Folded column names; a repeated one is numbered, so that neither column is lost."""
    names = [fold(name) for name in table.column_names]
    return [name + "\0" * names[:index].count(name) for index, name in enumerate(names)]


def _named_word(stem: str, words: Sequence[str]) -> str:
    found = set(re.findall("[a-z]+", stem.lower())) & set(words)
    return found.pop() if len(found) == 1 else ""


def _as(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    return (
        column if column.type == kind else strings([as_text(cell) for cell in column.to_pylist()])
    )

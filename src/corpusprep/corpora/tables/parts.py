"""A table in several files: a folder or a glob, perhaps with a file per split or per label."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from corpusprep.corpora.fields import find_choices
from corpusprep.corpora.records import SPLIT_SPELLINGS, find_columns
from corpusprep.corpora.rows import RawBatch, as_text, strings
from corpusprep.corpora.source import Source, fold_case
from corpusprep.corpora.tables.listing import Parts
from corpusprep.corpora.tables.read import extension_of, read_table
from corpusprep.support.errors import InputError, say_once

# File names that are taken as labels without being asked: Fake.csv and True.csv.
LABEL_WORDS = ("fake", "real", "true", "false", "legit")
# With one of these, a name does not say what it seems to: not_fake.csv, mostly_true.csv.
QUALIFIERS = {"not", "non", "no", "half", "mostly", "barely", "partly", "partially"}

ColumnKey = tuple[str, int]  # a lower-cased name, and how many columns before it have the same


def read_parts(source: Source, parts: Parts) -> Iterator[RawBatch]:
    """Match columns by name, and add `file`, with `split` and `label` where the names tell them."""
    fields = _all_fields(source, parts)
    added = _columns_from_names(source, list(parts), {name for name, _ in fields})
    names = [*(field.name for field in fields.values()), *added]
    for index, (file, name) in enumerate(parts.items()):
        for batch in read_table(source, file, name):
            size = len(batch.table)
            own = dict(zip(_column_keys(batch.table), batch.table.columns, strict=True))
            columns = [_cast(own.get(key, pa.nulls(size)), f.type) for key, f in fields.items()]
            columns += [pa.repeat(values[index], size) for values in added.values()]
            nested = {
                key[0]: column.to_pylist()
                for key, column in own.items()
                if pa.types.is_nested(column.type) and column.type != fields[key].type
            }
            yield RawBatch(pa.table(columns, names=names), batch.places, {**batch.nested, **nested})


def _all_fields(source: Source, parts: Parts) -> dict[ColumnKey, pa.Field]:
    fields: dict[ColumnKey, pa.Field] = {}
    # Each file needs the first text column. Those that lack another are named.
    effects = dict.fromkeys(source.text[1:], "their texts go without it")
    effects[fold_case(source.label or "label")] = "those rows are unlabelled"
    lacking = defaultdict(list)
    for file, shown in parts.items():
        if first := next(read_table(source, file, shown), None):
            find_columns(first.table.column_names, Source(Path(shown), text=source.text[:1]))
            keys = _column_keys(first.table)
            for column in effects:
                if not find_choices(column, [name for name, _ in keys]):
                    lacking[column].append(file.name)
            for key, field in zip(keys, first.table.schema, strict=True):
                if fields.setdefault(key, field).type != field.type:
                    fields[key] = fields[key].with_type(pa.string())
    for column, files in lacking.items():
        if find_choices(column, [name for name, _ in fields]):
            say_once(
                f"No column {column!r} in {', '.join(dict.fromkeys(files))}: {effects[column]}."
            )
    return fields


def _columns_from_names(
    source: Source, files: Sequence[Path], columns: Collection[str]
) -> dict[str, list[str]]:
    """Each file's name within the folder that they share, and the split and label in that name."""
    root = os.path.commonpath([file.parent for file in files])
    names = []
    for file in files:
        name = str(file.relative_to(root))
        names.append(name[: name.lower().rindex(extension_of(file) or file.suffix.lower())])
    words = [[w.lower() for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)] for name in names]
    words = [[re.sub(r"(?<=.)(set|data|news)$", "", word) for word in name] for name in words]
    splits = [_sole_match(name, SPLIT_SPELLINGS) for name in words]

    added = {"file": names}
    if "split" not in columns and source.split is None and len(set(splits)) > 1:
        if not all(splits):
            raise InputError(
                f"{source.path}: some file names tell a split, but {names[splits.index('')]!r} "
                'does not. Put train, valid or test in each name, or set --split "" (`split: ""`).'
            )
        added["split"] = splits
    if labels := _labels_in_names(words):
        added["label"] = labels
    elif "label" not in columns and source.label is None:
        _warn_of_unused_labels(source.path, names)
    return {name: values for name, values in added.items() if name not in columns}


def _labels_in_names(words: Sequence[Sequence[str]]) -> list[str]:
    """Each file's label, if every name has one and a twin with another: NewsFake and NewsReal."""
    labels = [_sole_match(name, LABEL_WORDS) for name in words]
    twins = defaultdict(set)
    for name, label in zip(words, labels, strict=True):
        rest = tuple(word for word in name if word not in (*SPLIT_SPELLINGS, *LABEL_WORDS))
        twins[rest].add(label)
    qualified = len(twins) > 1 and any(QUALIFIERS.intersection(rest) for rest in twins)
    paired = all(len(found) > 1 for found in twins.values())
    return labels if all(labels) and paired and not qualified else []


def _warn_of_unused_labels(path: Path, names: Sequence[str]) -> None:
    telling = [name for name in names if any(word in name.lower() for word in LABEL_WORDS)]
    if telling:
        say_once(
            f"{path}: the rows are unlabelled, because file names such as {telling[0]!r} do not "
            "come in pairs like Fake and Real. To label by file, set `label: file` (--label file) "
            'and map the names with `labels` in the config. For no labels, set --label "".'
        )


def _sole_match(words: Sequence[str], wanted: Collection[str]) -> str:
    found = set(words) & set(wanted)
    return found.pop() if len(found) == 1 else ""


def _column_keys(table: pa.Table) -> list[ColumnKey]:
    """A repeated name is numbered, so that neither column is lost."""
    seen: Counter[str] = Counter()
    keys = []
    for name in map(fold_case, table.column_names):
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    if column.type in (kind, pa.null()):
        return column.cast(kind)
    return strings([as_text(cell) for cell in column.to_pylist()])

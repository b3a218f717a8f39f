"""A text file for each row, in a folder for each class."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from corpusprep.corpora.decoding import decode
from corpusprep.corpora.records import SPLIT_SPELLINGS
from corpusprep.corpora.rows import PlacedRow, RawBatch, batched
from corpusprep.corpora.source import Source
from corpusprep.corpora.tables.listing import Parts
from corpusprep.corpora.tables.parts import LABEL_WORDS
from corpusprep.support.errors import InputError, say_once


def read_class_folders(source: Source, parts: Parts) -> Iterator[RawBatch]:
    """The columns are `text`, one for each kind of side folder, `file`, `label` and `split`."""
    root = Path(os.path.commonpath([file.parent for file in parts]))
    sides = _side_folders({file.parent for file in parts})
    rows: dict[Path, dict[str, Path]] = defaultdict(dict)  # each row's file for each column
    for file in parts:
        folder, column = sides.get(file.parent, (file.parent, "text"))
        rows[(folder / file.name).relative_to(root)][column] = file
    columns = ["text", *sorted({column for _, column in sides.values()})]
    added = _columns_from_folders(source, list(rows))
    classes = Counter(added.get("label", [])).most_common(10)
    counts = ", ".join(f"{label} ({count:,})" for label, count in classes)
    say_once(
        f"{source.path}: {len(rows):,} rows of text files, in the columns {', '.join(columns)}."
        + (f" Their folders give the column `label`: {counts}." if counts else "")
    )

    def read(file: Path | None) -> str | None:
        return decode(file.read_bytes(), parts[file], source) if file else None

    def placed() -> Iterator[PlacedRow]:
        for index, files in enumerate(rows.values()):
            cells = [read(files.get(column)) for column in columns]
            cells += [values[index] for values in added.values()]
            yield parts[next(iter(files.values()))], cells

    return batched([*columns, *added], placed())


def _side_folders(folders: Collection[Path]) -> dict[Path, tuple[Path, str]]:
    """Where Fake and Real have Fake_titles and Real_titles beside them, `titles` is a column."""
    sides = {}
    for folder in folders:
        if match := re.fullmatch(r"(.+)[-_ ](\w+)", folder.name):
            main, column = folder.parent / match[1], match[2].lower()
            if main in folders and column not in SPLIT_SPELLINGS and not column.isdecimal():
                sides[folder] = main, column
    counts = Counter(column for _, column in sides.values())
    return {folder: side for folder, side in sides.items() if counts[side[1]] > 1}


def _columns_from_folders(source: Source, names: Sequence[Path]) -> dict[str, list[str]]:
    added = {"file": [str(name.with_suffix("")) for name in names]}
    folders = [name.parent.parts for name in names]
    shared = set.intersection(*map(set, folders))
    labels = [_label([name for name in path if name not in shared]) for path in folders]
    if any(labels):
        added["label"] = labels
    splits = [next((n for n in path if n.lower() in SPLIT_SPELLINGS), "") for path in folders]
    if len(set(splits)) > 1:
        if source.split is None and not all(splits):
            raise InputError(
                f"{source.path}: some folders tell a split, but those of {names[splits.index('')]} "
                'do not. Move it under train, valid or test, or set --split "" (`split: ""`).'
            )
        added["split"] = splits
    return added


def _label(folders: Sequence[str]) -> str:
    """The innermost folder that is no split; but in fake/2020 it is `fake`."""
    names = [name for name in reversed(folders) if name.lower() not in SPLIT_SPELLINGS]
    return next((name for name in names if name.lower() in LABEL_WORDS), names[0] if names else "")

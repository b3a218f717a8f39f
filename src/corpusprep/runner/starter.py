"""`corpusprep init`: a commented config, with the columns of a user's table proposed."""

import json
import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpusprep.corpora.read import read_records, source_files
from corpusprep.corpora.records import tidy_label
from corpusprep.corpora.rows import as_text
from corpusprep.corpora.source import ROLES, Source, fold_case
from corpusprep.corpora.tables.read import read_table
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic

USUAL_NAMES = {
    "id": ("id", "tweet id", "post id", "status id", "article id", "doc id"),
    "label": (
        "label",
        "verdict",
        "class",
        "target",
        "rating",
        "veracity",
        "is fake",
        "fake",
        "truth",
    ),
    "speaker": ("speaker", "author", "user", "username", "screen name"),
    "date": ("date", "created at", "timestamp", "published", "posted", "publish date"),
    "split": ("split", "fold", "set", "partition"),
    "group": ("group", "event", "thread", "story"),
    "domain": ("domain", "topic", "subject", "category"),
}
PURPOSES = {
    "id": "without it, ids are made from the texts",
    "label": "needed for experiments; rows without one are only annotated",
    "speaker": "adds each speaker's record",
    "date": "limits a speaker's record to earlier rows",
    "split": "train, valid, test; without it, splits are made for you",
    "group": "rows of one group (a story, an event) never straddle splits",
    "domain": "for `aux: domain`",
}
TEMPLATE = """\
# corpusprep run {config}
corpora:
  {name}:
    path: {path}  # from this file's folder
    text: {text}  # several columns are joined
{roles}
    # labels: {{"false": fake, "true": real}}  # renames or merges labels

# Without experiments, the workflow only annotates. Any value may be a list, and lists multiply.
{off}experiments:
{off}  first_look:
{off}    train: {name}
{off}    model: [majority, svm, lstm]  # also cnn, cnn_lstm, capsnet, han, transformer, xcapsnet
{off}    aux: [none, ekman, plutchik]  # a second task beside the label; shuffled is a control
{off}    protocol: strict  # published allows the leaks that the papers allowed
{off}    seeds: 3
"""


def write_starter(table: Path | None, output: Path) -> None:
    if output.exists():
        raise InputError(f"{output} exists already. Name a new file with -o.")
    if table:
        source, labelled = _propose(table)
        path = os.path.relpath(table.absolute(), output.absolute().parent)
    else:
        path = "posts.csv"
        source, labelled = Source(Path(path), label="label"), True
    lines = []
    for role in ROLES:
        column = getattr(source, role)
        setting = f"# {role}: COLUMN" if column is None else f"{role}: {_yaml(column)}"
        lines.append(f"    {setting}  # {PURPOSES[role]}")
    name = re.sub(r"\W+", "_", source.path.name.partition(".")[0]).strip("_")[:50] or "corpus"
    text = TEMPLATE.format(
        config=output.name,
        name=_yaml(name),
        path=_yaml(path),
        text=_yaml(list(source.text)),
        roles="\n".join(lines),
        off="" if labelled else "# ",
    )
    with atomic(output) as partial:
        partial.write_text(text, "utf-8")


def _propose(path: Path) -> tuple[Source, bool]:
    """Return the proposal, and whether it has labels to train on."""
    first_file = Source(source_files(Source(path))[0], text=())
    first = next(read_table(first_file, path), None)
    if first is None:
        raise InputError(f"{path} has no rows. It needs at least one row of text.")
    names = first.table.column_names
    cells = {
        n: [as_text(c) or "" for c in column.to_pylist()]
        for n, column in zip(names, first.table.columns, strict=True)
    }
    by_plain_name = {re.sub(r"[\W_]+", " ", fold_case(name)): name for name in reversed(names)}
    body = by_plain_name.get("text") or max(names, key=lambda name: _count_words(cells[name]))
    title = by_plain_name.get("title") or by_plain_name.get("headline") or body
    text = tuple(dict.fromkeys([title, body]))

    # One role at a time, so that an unreadable column is left out and the config runs.
    roles: dict[str, Any] = dict.fromkeys(ROLES, "")
    for role in ROLES:
        usual = [by_plain_name[name] for name in USUAL_NAMES[role] if name in by_plain_name]
        candidates: Sequence[str | None] = usual
        if role == "label":
            # None lets the file names give the labels.
            candidates = [name for name in usual if _is_label(cells[name])] or [None]
        for column in candidates:
            trial: dict[str, Any] = {**roles, role: column}
            if column not in text and _is_readable(Source(path, text=text, **trial)):
                roles[role] = column
                break
    for role in ROLES:
        # A role without a column must say so only if a column has the role's name.
        if not roles[role]:
            roles[role] = "" if role in by_plain_name else None
    source = Source(path, text=text, **roles)
    labels = {label for t in _first_rows(source) for label in t["label"].to_pylist() if label}
    return source, len(labels) > 1


def _count_words(cells: Sequence[str]) -> int:
    return sum(len(cell.split()) for cell in cells)


def _is_label(cells: Sequence[str]) -> bool:
    return len({tidy_label(cell) for cell in cells}) <= 50


def _first_rows(source: Source) -> list[pa.Table]:
    return list(islice(read_records(source), 4))


def _is_readable(source: Source) -> bool:
    try:
        _first_rows(source)
    except InputError:
        return False
    return True


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

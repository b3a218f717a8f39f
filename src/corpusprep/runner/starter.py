"""`corpusprep init`: a commented config, with the columns of a user's table proposed."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpusprep.corpora.read import read_records, read_sample
from corpusprep.corpora.records import tidy_label
from corpusprep.corpora.rows import RawBatch, as_text
from corpusprep.corpora.source import ROLES, Source, fold_case
from corpusprep.support.errors import InputError, say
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
CLAIM_NAMES = ("claim", "statement")
# A fact-checker's reasons are long, and give the verdict away.
JUSTIFICATION = re.compile(
    r"justif|explanation|evidence|rationale|reason|ruling|analysis|verdict|fact ?check|debunk"
)
SAMPLE_CHARACTERS = 60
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
{layout}    text: {text}  # several columns are joined{text_sample}
{roles}
    # labels: {{"false": fake, "true": real}}  # renames or merges labels

# Without experiments, the workflow only annotates. Any value may be a list, and lists multiply.
{off}experiments:
{off}  first_look:
{off}    train: {name}
{off}    model: [auto, svm]  # auto is our strongest detector, and svm the baseline to beat
{off}    input: masked  # the text as a reader sees it, with each link as URL
{off}    protocol: strict  # published allows the leaks that the papers allowed
{off}  emotion:  # does emotion help as a second task?
{off}    train: {name}
{off}    model: transformer  # also lstm, cnn, cnn_lstm, capsnet, han, xcapsnet
{off}    trainable: none  # `all` fine-tunes the backbone, which takes minutes a fit
{off}    input: masked
{off}    aux: [none, ekman, plutchik, shuffled]  # shuffled is a control
{off}    seeds: 3
"""


def write_starter(
    table: Path | None, output: Path, columns: tuple[str, ...], records: str | None
) -> None:
    if output.exists():
        raise InputError(f"{output} exists already. Name a new file with -o.")
    if table:
        source, samples, labelled = _propose(Source(table, columns=columns, records=records))
        path = os.path.relpath(table.absolute(), output.absolute().parent)
    else:
        path = "posts.csv"
        source, samples, labelled = Source(Path(path), label="label"), {}, True

    def shown(role: str, names: Sequence[str | None]) -> str:
        """Tell the user what the chosen columns hold, and return that for the comment."""
        examples = {name: samples[name] for name in names if name in samples}
        for name, example in examples.items():
            say(f"{role}: {name}, such as {example}")
        return f"; such as {' and '.join(examples.values())}" if examples else ""

    text_sample = shown("text", source.text)
    layout = {"columns": list(columns), "records": records}
    lines = []
    for role in ROLES:
        column = getattr(source, role)
        setting = f"# {role}: COLUMN" if column is None else f"{role}: {_yaml(column)}"
        lines.append(f"    {setting}  # {PURPOSES[role]}{shown(role, [column])}")
    name = re.sub(r"\W+", "_", source.path.name.partition(".")[0]).strip("_")[:50] or "corpus"
    text = TEMPLATE.format(
        config=output.name,
        name=_yaml(name),
        path=_yaml(path),
        text=_yaml(list(source.text)),
        text_sample=text_sample,
        layout="".join(f"    {key}: {_yaml(value)}\n" for key, value in layout.items() if value),
        roles="\n".join(lines),
        off="" if labelled else "# ",
    )
    with atomic(output) as partial:
        partial.write_text(text, "utf-8")


def _propose(given: Source) -> tuple[Source, dict[str, str], bool]:
    """Return the proposal, a sample of each column, and whether there are labels to train on."""
    first = read_sample(replace(given, text=()))
    if first is None:
        raise InputError(f"{given.path} has no rows. It needs at least one row of text.")
    names = first.table.column_names
    cells = {
        n: [as_text(c) or "" for c in column.to_pylist()]
        for n, column in zip(names, first.table.columns, strict=True)
    }
    by_plain_name = {_plain(name): name for name in reversed(names)}
    text = _choose_text(first, cells)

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
            if column not in text and _is_readable(replace(given, text=text, **trial)):
                roles[role] = column
                break
    for role in ROLES:
        # A role without a column must say so only if a column has the role's name.
        if not roles[role]:
            roles[role] = "" if role in by_plain_name else None
    source = replace(given, text=text, **roles)
    labels = {label for t in _first_rows(source) for label in t["label"].to_pylist() if label}
    return source, {name: _sample(cells[name]) for name in names}, len(labels) > 1


def _choose_text(first: RawBatch, cells: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """A column of a usual name, or else the wordiest; after the title, unless it is a claim."""
    names = [name for name in cells if not JUSTIFICATION.search(_plain(name))] or list(cells)
    names = [name for name in names if len(set(cells[name])) > 1] or names
    by_plain_name = {_plain(name): name for name in reversed(names)}
    lists = {field.name for field in first.table.schema if pa.types.is_nested(field.type)}

    def wordiness(name: str) -> tuple[bool, int]:
        # A page's description is repeated with each of its posts, and counts once.
        words = sum(len(cell.split()) for cell in set(cells[name]))
        is_list = name in lists or fold_case(name) in first.nested
        # If only lists have several words in a cell, reading one tells the user the path into it.
        return not is_list and words > len(set(cells[name])), words

    usual = [by_plain_name[name] for name in ("text", *CLAIM_NAMES) if name in by_plain_name]
    body = usual[0] if usual else max(names, key=wordiness)
    if _plain(body) in CLAIM_NAMES:
        return (body,)  # the title is then the fact-check's
    title = by_plain_name.get("title") or by_plain_name.get("headline") or body
    return tuple(dict.fromkeys([title, body]))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", " ", fold_case(name))


def _sample(cells: Sequence[str]) -> str:
    cell = " ".join(next(filter(str.strip, cells), "").split())
    return repr(cell if len(cell) <= SAMPLE_CHARACTERS else f"{cell[:SAMPLE_CHARACTERS]}...")


def _is_label(cells: Sequence[str]) -> bool:
    return len({tidy_label(cell) for cell in cells}) <= 50


def _first_rows(source: Source) -> list[pa.Table]:
    return list(islice(read_records(source), 4))


def _is_readable(source: Source) -> bool:
    try:
        tables = _first_rows(source)
    except InputError:
        return False
    return not source.date or any(table["date"].null_count < len(table) for table in tables)


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

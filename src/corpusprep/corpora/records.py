"""From any reader's raw columns to records: one schema, unique ids, tidy labels and splits."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import pyarrow as pa

from corpusprep.corpora.dates import infer_day_first, parse_date
from corpusprep.corpora.ids import SeenIds
from corpusprep.corpora.rows import MAX_CELL_CHARACTERS, RawBatch, as_text, strings
from corpusprep.corpora.source import LEADING_COLUMNS, ROLES, Source, fold_case
from corpusprep.corpora.tables.header import missing_column
from corpusprep.support.errors import InputError, list_choices

SPLIT_SPELLINGS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "dev", "validation", "development", "eval"], "valid"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# How R, Excel, pandas and databases write a missing value. In a text or an id these are just words.
MISSING = {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null"}

Cells = list[str | None]


def to_records(batches: Callable[[], Iterator[RawBatch]], source: Source) -> Iterator[pa.Table]:
    """Yield `id, label, split, group, speaker, domain, [date], text`, then the other columns."""

    @cache
    def day_first() -> bool | None:
        if source.day_first is not None:
            return source.day_first
        return infer_day_first(cell for b in batches() for cell in _cells(b, roles["date"]))

    ids = SeenIds()
    missing_by_role = {"id": {""}, "label": MISSING - set(source.labels)}
    empty = True
    for batch in batches():
        empty = False
        roles, text_columns = find_columns(batch.table.column_names, source)
        columns: dict[str, Cells] = dict.fromkeys(LEADING_COLUMNS, [None] * len(batch.table))
        for role, index in roles.items():
            missing = missing_by_role.get(role, MISSING)
            cells = [(cell or "").strip() for cell in _cells(batch, index)]
            columns[role] = [None if cell in missing else cell for cell in cells]
        texts = _texts(batch, text_columns)
        has_ids = "id" in roles
        columns["id"] = ids.check(columns["id"], batch.places) if has_ids else ids.derive(texts)
        columns["label"] = _labels(columns["label"], batch.places, source.labels)
        columns["split"] = _splits(columns["split"], batch.places)

        arrays = {name: strings(columns[name]) for name in LEADING_COLUMNS}
        if "date" in roles:
            rows = zip(columns["date"], batch.places, strict=True)
            dates = [parse_date(cell, place, day_first) if cell else None for cell, place in rows]
            arrays["date"] = pa.array(dates, pa.timestamp("us", "UTC"))
        arrays["text"] = strings(texts)
        for index, name in carried_columns(batch.table.column_names, source).items():
            arrays[name] = batch.table.column(index)
        yield pa.table(arrays)
    if empty:
        raise InputError(f"{source.path} has no rows. It needs at least one row of text.")


def find_columns(names: Sequence[str], source: Source) -> tuple[dict[str, int], list[int]]:
    """Return the position of each role's column, and those of the text columns."""
    lowered = [fold_case(name) for name in names]

    def position(role: str, column: str) -> int:
        if fold_case(column) not in lowered:
            raise missing_column(str(source.path), role, column, names)
        if lowered.count(fold_case(column)) > 1:
            raise InputError(f"{source.path} has two columns called {column!r}. Rename one.")
        return lowered.index(fold_case(column))

    chosen = {role: getattr(source, role) for role in ROLES}
    taken = {fold_case(column) for column in [*chosen.values(), *source.text] if column}
    roles = {
        role: position(role, column or role)
        for role, column in chosen.items()
        if column or (column is None and role in lowered and role not in taken)
    }
    return roles, [position("text", column) for column in source.text]


def carried_columns(names: Sequence[str], source: Source) -> dict[int, str]:
    """Return the position and the name in the records of each column that has no role."""
    roles, text_columns = find_columns(names, source)
    used = {*roles.values(), *text_columns}
    others = {index: name for index, name in enumerate(names) if index not in used}
    return dict(zip(others, _free_names(others.values(), [*ROLES, "text"]), strict=True))


def with_annotations(records: pa.Table, annotations: pa.Table) -> pa.Table:
    """The standard columns, then the annotations, then the input's other columns."""
    names = records.column_names
    standard = names.index("text") + 1
    columns = {name: records[name] for name in names[:standard]}
    columns |= zip(annotations.column_names, annotations.columns, strict=True)
    columns |= zip(_free_names(names[standard:], columns), records.columns[standard:], strict=True)
    return pa.table(columns)


def _free_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Put `source_` before a name that is taken. A third clash gets a number instead."""
    lowered = {fold_case(name) for name in taken}
    free: list[str] = []
    for name in names:
        while fold_case(name) in lowered:
            name = f"{name}_{len(free)}" if name.startswith("source_source_") else f"source_{name}"
        lowered.add(fold_case(name))
        free.append(name)
    return free


def _cells(batch: RawBatch, index: int) -> Cells:
    return [as_text(cell) for cell in batch.table.column(index).to_pylist()]


def _texts(batch: RawBatch, columns: Sequence[int]) -> list[str]:
    parts = [_cells(batch, index) for index in columns]
    texts = ["\n\n".join(filter(None, row)) for row in zip(*parts, strict=True)]
    for text, place in zip(texts, batch.places, strict=True):
        if len(text) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"{place}: the text has {len(text):,} characters, and the limit is "
                f"{MAX_CELL_CHARACTERS:,}. Split it into several rows."
            )
    return texts


def tidy_label(cell: str) -> str:
    """Fake, FAKE and `fake.` are one label, and so are 1 and 1.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold_case(cell).rstrip(".") or cell)


def _labels(cells: Cells, places: Sequence[str], mapping: dict[str, str | None]) -> Cells:
    renamed = {tidy_label(old): new and tidy_label(new) for old, new in mapping.items()}
    renamed = {new: new for new in renamed.values() if new} | renamed
    labels: dict[str | None, str | None] = {None: None}
    for cell in dict.fromkeys(filter(None, cells)):
        label = tidy_label(cell)
        if mapping and label not in renamed:
            raise InputError(
                f"{places[cells.index(cell)]}: the label {cell!r} is not under `labels`. "
                f"{list_choices(label, renamed)} Add it there (null leaves its rows unlabelled)."
            )
        labels[cell] = renamed.get(label, label)
    return [labels[cell] for cell in cells]


def _splits(cells: Cells, places: Sequence[str]) -> Cells:
    splits = {cell: SPLIT_SPELLINGS.get(tidy_label(cell)) for cell in dict.fromkeys(cells) if cell}
    for cell, split in splits.items():
        if not split:
            raise InputError(
                f"{places[cells.index(cell)]}: {cell!r} is not a split. Use train, valid or test, "
                'or have splits made with --split "", or `split: ""` in the config.'
            )
    return [cell and splits[cell] for cell in cells]

"""From any reader's raw columns to records: one schema, unique ids, tidy labels and splits."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

import pyarrow as pa

from corpusprep.corpora.dates import DateReader, infer_day_first
from corpusprep.corpora.fields import Cells, Field, FieldReader, find_choices
from corpusprep.corpora.ids import SeenIds
from corpusprep.corpora.rows import MAX_CELL_CHARACTERS, RawBatch, strings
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


def to_records(batches: Callable[[], Iterator[RawBatch]], source: Source) -> Iterator[pa.Table]:
    """Yield `id, label, split, group, speaker, domain, [date], text`, then the other columns."""

    @cache
    def day_first() -> bool | None:
        if source.day_first is not None:
            return source.day_first
        dates = (reader.cells(batch, roles["date"], MISSING) for batch in batches())
        return infer_day_first(chain.from_iterable(dates))

    ids, reader, date_reader = SeenIds(), FieldReader(), DateReader(day_first)
    missing_by_role = {"id": {""}, "label": MISSING - set(source.labels)}
    names = None
    for batch in batches():
        names = batch.table.column_names
        roles, text_fields = find_columns(names, source)
        columns: dict[str, Cells] = dict.fromkeys(LEADING_COLUMNS, [None] * len(batch.table))
        for role, field in roles.items():
            missing = missing_by_role.get(role, MISSING)
            cells = [(cell or "").strip() for cell in reader.cells(batch, field, missing)]
            columns[role] = [None if cell in missing else cell for cell in cells]
        texts = _texts([reader.cells(batch, field) for field in text_fields], batch.places)
        has_ids = "id" in roles
        columns["id"] = ids.check(columns["id"], batch.places) if has_ids else ids.derive(texts)
        columns["label"] = _labels(columns["label"], batch.places, source.labels)
        columns["split"] = _splits(columns["split"], batch.places)

        arrays = {name: strings(columns[name]) for name in LEADING_COLUMNS}
        if "date" in roles:
            dates = date_reader.read(columns["date"], batch.places)
            arrays["date"] = pa.array(dates, pa.timestamp("us", "UTC"))
        arrays["text"] = strings(texts)
        for index, name in carried_columns(names, source).items():
            arrays[name] = batch.table.column(index)
        yield pa.table(arrays)
    if names is None:
        raise InputError(f"{source.path} has no rows. It needs at least one row of text.")
    reader.check_found([*roles.values(), *text_fields], str(source.path), names)
    date_reader.finish()


def find_columns(names: Sequence[str], source: Source) -> tuple[dict[str, Field], list[Field]]:
    """Return where each role's cells are, and where the text's are."""
    lowered = [fold_case(name) for name in names]

    def find(role: str, name: str) -> Field:
        choices = find_choices(name, lowered)
        if not choices:
            raise missing_column(str(source.path), role, name, names)
        for choice in choices:
            if lowered.count(lowered[choice.column]) > 1:
                raise InputError(
                    f"{source.path} has two columns called {choice.name!r}. Rename one."
                )
        return Field(role, name, choices)

    chosen = {role: getattr(source, role) for role in ROLES}
    given = filter(None, [*chosen.values(), *source.text])
    taken = {lowered[choice.column] for name in given for choice in find_choices(name, lowered)}
    roles = {
        role: find(role, column or role)
        for role, column in chosen.items()
        if column or (column is None and role in lowered and role not in taken)
    }
    return roles, [find("text", column) for column in source.text]


def carried_columns(names: Sequence[str], source: Source) -> dict[int, str]:
    """Return the position and the name in the records of each column that has no role."""
    roles, text_fields = find_columns(names, source)
    used = {field.column for field in [*roles.values(), *text_fields]}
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


def _texts(parts: Sequence[Cells], places: Sequence[str]) -> list[str]:
    texts = ["\n\n".join(filter(None, row)) for row in zip(*parts, strict=True)]
    for text, place in zip(texts, places, strict=True):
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

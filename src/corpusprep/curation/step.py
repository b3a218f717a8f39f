"""The annotation step that sees the whole corpus. One without labels streams through it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.source import ROLES
from corpusprep.corpora.store import group_sizes, read_tables, with_progress, write_tables
from corpusprep.curation.curate import curate, hashed_splits
from corpusprep.curation.documents import CURATED
from corpusprep.curation.duplicates import duplicate_key
from corpusprep.curation.history import History
from corpusprep.curation.splits import history_parts
from corpusprep.support.hashing import Keys, text_keys


def curate_corpus(work: WorkFolder) -> None:
    own_splits = _has_values(work, "split")
    tables = _labelled(work) if _has_values(work, "label") else _unlabelled(work, own_splits)
    tables = with_progress(tables, "Curating", work.rows())
    write_tables(tables, work.side_table("curate"), {"own_splits": own_splits})


def _labelled(work: WorkFolder) -> Iterator[pa.Table]:
    docs = curate(_frames(work, *ROLES, "text"))
    columns = docs[["id", "split", *CURATED]].assign(**_history(docs))
    first_ids = docs["id"].groupby(docs["duplicate_key"], sort=False).transform("first")
    columns["duplicate_of"] = first_ids.mask(first_ids == docs["id"])
    table, start = pa.Table.from_pandas(columns), 0
    types = [pa.string() if kind == pa.large_string() else kind for kind in table.schema.types]
    table = table.cast(pa.schema(zip(table.column_names, types, strict=True)))
    for size in group_sizes(work.records):
        yield table.slice(start, size)
        start += size


def _history(docs: pd.DataFrame) -> dict[str, np.ndarray]:
    if docs["speaker"].isna().all():
        return {}
    usable = (docs["split"] == "train") & docs["label"].notna() & docs["junk_reason"].isna()
    docs = docs.assign(part=history_parts(docs, np.flatnonzero(usable)))
    labels = sorted(docs["label"][usable].unique())
    shares = History(docs[usable]).shares(docs, labels)
    return {f"history_{label}": shares[:, column] for column, label in enumerate(labels)}


def _unlabelled(work: WorkFolder, own_splits: bool) -> Iterator[pa.Table]:
    """One pass finds the repeated texts, and a second writes them."""
    keys = [text_keys(duplicate_key(docs).tolist()) for docs in _frames(work, "id", "text")]
    originals = _Originals(np.concatenate(keys))
    for docs, group_keys in zip(_frames(work, "id", "split", "group"), keys, strict=True):
        ids, splits = docs["id"].tolist(), docs["split"] if own_splits else hashed_splits(docs)
        columns = {"id": ids, "split": splits, "duplicate_of": originals.of(ids, group_keys)}
        yield pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))


class _Originals:
    """Keeps an id only for the texts that come more than once."""

    def __init__(self, keys: Keys) -> None:
        keys.sort()
        self.repeated = np.unique(keys[1:][keys[1:] == keys[:-1]])
        self.ids: list[str | None] = [None] * len(self.repeated)

    def of(self, ids: Sequence[str], keys: Keys) -> list[str | None]:
        earlier: list[str | None] = [None] * len(ids)
        places = self.repeated.searchsorted(keys)
        for row in np.flatnonzero(self.repeated.searchsorted(keys, "right") > places).tolist():
            earlier[row] = self.ids[places[row]]
            self.ids[places[row]] = earlier[row] or ids[row]
        return earlier


def _frames(work: WorkFolder, *columns: str) -> Iterator[pd.DataFrame]:
    return (table.to_pandas() for table in work.read(["normalize"], columns))


def _has_values(work: WorkFolder, column: str) -> bool:
    return any(docs[column].null_count < len(docs) for docs in read_tables(work.records, [column]))

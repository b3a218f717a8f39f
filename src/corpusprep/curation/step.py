"""What depends on the whole corpus: `split`, `duplicate_of` and the speakers' history."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.splits import hashed_split
from corpusprep.corpora.store import read_tables, with_progress, write_tables
from corpusprep.curation.history import History, history_fold
from corpusprep.support.hashing import Keys, text_keys

COLUMNS = ["id", "split", "group", "speaker", "label", "date"]


def assign_splits(work: WorkFolder) -> None:
    """One pass finds the repeated texts and the speakers' records, and a second writes them."""
    given, has_speakers = (_has_values(work, column) for column in ("split", "speaker"))

    def groups() -> Iterator[pa.Table]:
        for docs in work.read(["normalize"], COLUMNS):
            yield _with_splits(docs, given, has_speakers)

    texts = (docs["text_norm"].to_pylist() for docs in work.read(["normalize"], ["id"]))
    keys = list(map(text_keys, texts))
    originals = _Originals(np.concatenate(keys))
    history = History(_training(docs) for docs in groups()) if has_speakers else None

    def annotate(docs: pa.Table, keys: Keys) -> pa.Table:
        earlier = originals.of(docs["id"].to_pylist(), keys)
        columns = {"id": docs["id"], "split": docs["split"], "duplicate_of": earlier}
        if history:
            labels = sorted(history.records)
            shares = history.shares(docs.drop_columns("text_norm").to_pandas(), labels)
            columns |= {f"history_{label}": shares[:, i] for i, label in enumerate(labels)}
        return pa.table(columns)

    tables = with_progress(map(annotate, groups(), keys), "Splits", work.rows())
    write_tables(tables, work.side("splits"), {"own_splits": given})


class _Originals:
    """Keeps an id only for the texts that come more than once."""

    def __init__(self, keys: Keys) -> None:
        keys.sort()
        self.repeated = np.unique(keys[1:][keys[1:] == keys[:-1]])
        self.ids: list[str | None] = [None] * len(self.repeated)

    def of(self, ids: Sequence[str], keys: Keys) -> pa.Array:
        earlier: list[str | None] = [None] * len(ids)
        places = self.repeated.searchsorted(keys)
        for row in np.flatnonzero(self.repeated.searchsorted(keys, "right") > places).tolist():
            earlier[row] = self.ids[places[row]]
            self.ids[places[row]] = earlier[row] or ids[row]
        return pa.array(earlier, pa.string())


def _has_values(work: WorkFolder, column: str) -> bool:
    return any(docs[column].null_count < len(docs) for docs in read_tables(work.records, [column]))


def _with_splits(docs: pa.Table, given: bool, with_folds: bool) -> pa.Table:
    pairs = zip(docs["group"].to_pylist(), docs["text_norm"].to_pylist(), strict=True)
    units = [group or text for group, text in pairs]
    splits = docs["split"].to_pylist() if given else list(map(hashed_split, units))
    docs = docs.drop_columns("split").append_column("split", pa.array(splits, pa.string()))
    if not with_folds:
        return docs
    rows = zip(units, splits, docs["label"].to_pylist(), strict=True)
    folds = [
        history_fold(unit) if split == "train" and label else -1 for unit, split, label in rows
    ]
    return docs.append_column("fold", pa.array(folds))


def _training(docs: pa.Table) -> pd.DataFrame:
    frame = docs.drop_columns("text_norm").to_pandas()
    return frame[frame["fold"] >= 0]

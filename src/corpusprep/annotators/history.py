"""A speaker's record: the smoothed shares of each label among their training rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.corpora.source import fold
from corpusprep.hashing import hash64

FOLDS = 5


def history_fold(key: str) -> int:
    """Rows of one group or one text share a fold, so that no twin tells a row its label."""
    return hash64(f"history:{key}") % FOLDS


def speaker_history(
    known: pd.DataFrame, rows: pd.DataFrame, labels: Sequence[str]
) -> NDArray[np.float64]:
    """Return (count + 1) / (total + len(labels)) for each of `rows`, shaped (rows, labels).

    `known` holds the training rows: speaker, label, fold and perhaps date. If most have dates, only
    strictly earlier rows count, and a row without a date comes last. Otherwise a training row,
    which has a `fold` other than -1, sees the other folds: leaving out just the row itself would
    let a model read its label from what is missing. An unknown speaker gets equal shares.
    """
    codes, names = pd.factorize(pd.concat([known["speaker"], rows["speaker"]]))
    folded = pd.factorize(np.array([fold(name) for name in names], object))[0]
    speakers = np.append(folded, -1)[codes]
    dated = "date" in known and known["date"].notna().mean() > 0.5
    if dated:
        dates = rows["date"] if "date" in rows else known["date"][:0].reindex(rows.index)
        places = pd.factorize(pd.concat([known["date"], dates]), sort=True, use_na_sentinel=False)[
            0
        ]
    else:
        places = np.concatenate([known["fold"], rows["fold"]])

    # One sorted key per known row turns each count into two binary searches.
    span = places.max(initial=0) + 2
    keys = speakers * span + places
    usable = speakers[: len(known)] >= 0
    start, own = speakers[len(known) :] * span, keys[len(known) :]
    counts = np.zeros((len(rows), len(labels)))
    for column, label in enumerate(labels):
        record = np.sort(keys[: len(known)][usable & (known["label"] == label).to_numpy()])
        before = record.searchsorted(own) - record.searchsorted(start)
        after = record.searchsorted(start + span - 1) - record.searchsorted(own + 1)
        counts[:, column] = before if dated else before + after
    return np.asarray((counts + 1) / (counts.sum(axis=1, keepdims=True) + len(labels)))

"""A speaker's record: the smoothed shares of each label among their training rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.corpora.source import fold_case
from corpusprep.support.hashing import Keys, text_keys

UNDATED = np.iinfo(np.int64).max  # later than any date


class History:
    """Built from training rows: speaker, label, part (splits.history_parts) and perhaps date.

    If most of them have dates, only strictly earlier rows count, and a row without a date comes
    last. Otherwise a training row, whose `part` is not -1, sees the other parts: leaving out just
    the row itself would let a model read its label from what is missing.
    """

    def __init__(self, training: pd.DataFrame) -> None:
        known = training.dropna(subset="speaker")
        speakers, times = _speakers(known), _times(known)
        labels, names = pd.factorize(known["label"])
        self.dated = (times != UNDATED).sum() > len(times) / 2
        places = times if self.dated else known["part"].to_numpy()
        self.speakers, self.places = np.unique(speakers), np.unique(places)
        # One sorted key for each row turns every count into two binary searches.
        keys = self._start(speakers) + self.places.searchsorted(places)
        self.records = {label: np.sort(keys[labels == code]) for code, label in enumerate(names)}

    def shares(self, rows: pd.DataFrame, labels: Sequence[str]) -> NDArray[np.float64]:
        """(count + 1) / (total + len(labels)), shaped (rows, labels). A stranger's are equal."""
        speakers, places = _speakers(rows), _times(rows) if self.dated else rows["part"].to_numpy()
        start = self._start(speakers)
        known = self.speakers.searchsorted(speakers, "right") > self.speakers.searchsorted(speakers)
        own = start + self.places.searchsorted(places)
        later = start + self.places.searchsorted(places, "right")
        counts = np.zeros((len(rows), len(labels)))
        for column, label in enumerate(labels):
            record = self.records.get(label, np.zeros(0))
            before = record.searchsorted(own) - record.searchsorted(start)
            after = record.searchsorted(start + len(self.places)) - record.searchsorted(later)
            counts[:, column] = known * (before if self.dated else before + after)
        return np.asarray((counts + 1) / (counts.sum(axis=1, keepdims=True) + len(labels)))

    def _start(self, speakers: Keys) -> NDArray[np.intp]:
        return self.speakers.searchsorted(speakers) * len(self.places)


def _speakers(frame: pd.DataFrame) -> Keys:
    codes, names = pd.factorize(frame["speaker"].fillna(""))
    return text_keys([fold_case(name) for name in names])[codes]


def _times(frame: pd.DataFrame) -> NDArray[np.int64]:
    if "date" not in frame:
        return np.full(len(frame), UNDATED)
    dates = pd.to_datetime(frame["date"], utc=True, format="ISO8601").dt.tz_localize(None)
    return np.where(dates.isna(), UNDATED, dates.to_numpy("datetime64[us]").view(np.int64))

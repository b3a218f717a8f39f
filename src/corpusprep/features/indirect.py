"""What is known of a text besides its words: X-CapsNet's indirect features, and its emotions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.corpora.source import LIAR_COUNTS, fold_case
from corpusprep.curation.history import History
from corpusprep.curation.splits import Fold, history_parts
from corpusprep.emotion.labels import EMOTION_COLUMNS
from corpusprep.features.featurizer import Featurizer, learnt, moments
from corpusprep.features.inputs import COUNTS, SENTIMENT, Inputs
from corpusprep.features.texts import Texts


@dataclass
class Emotions(Featurizer):
    def transform(self, texts: Texts) -> Inputs:
        return Inputs(features=texts.docs[list(EMOTION_COLUMNS)].fillna(0).to_numpy(np.float32))


@dataclass
class Standardized(Featurizer):
    mean: list[float] = learnt()
    scale: list[float] = learnt()

    def numbers(self, docs: pd.DataFrame) -> NDArray[np.float64]:
        raise NotImplementedError

    def fit(self, texts: Texts, fold: Fold) -> None:
        self.mean, self.scale = moments(self.numbers(texts.docs.iloc[fold.train]))

    def transform(self, texts: Texts) -> Inputs:
        features = (self.numbers(texts.docs) - self.mean) / self.scale
        return Inputs(features=features.astype(np.float32))


@dataclass
class TextStatistics(Standardized):
    def numbers(self, docs: pd.DataFrame) -> NDArray[np.float64]:
        """Counts have long tails, so their logarithms are taken."""
        numbers = docs[[*COUNTS, *SENTIMENT]].astype(float).fillna(0)  # as TextBlob's neutral
        return np.column_stack([np.log1p(numbers[list(COUNTS)]), numbers[list(SENTIMENT)]])


@dataclass
class SpeakerRecord(Standardized):
    """The speaker's history among the training rows, or LIAR's shipped counts where allowed."""

    takes_shipped: bool = False
    adds_shipped_shares: bool = False
    history: dict[str, list[Any]] = learnt(dict)  # the training rows, by column
    classes: list[str] = learnt()
    shipped_counts: dict[str, list[float]] = learnt(dict)  # by speaker

    def fit(self, texts: Texts, fold: Fold) -> None:
        marked = _with_parts(texts, fold)
        training = marked.docs.iloc[fold.train]
        shipped, known = _shipped(training), training.dropna(subset="speaker")
        if self.takes_shipped and shipped.notna().any(axis=None):
            counts = zip(_speakers(training), shipped.fillna(0).to_numpy().tolist(), strict=True)
            self.shipped_counts = dict(counts) | {"": [0.0] * len(LIAR_COUNTS)}
        elif len(known):
            self.classes = sorted(training["label"].unique())
            self.history = {name: known[name].tolist() for name in ("speaker", "label", "part")}
            dates = known.reindex(columns=["date"])["date"]
            self.history["date"] = [None if pd.isna(date) else date.isoformat() for date in dates]
        super().fit(marked, fold)

    def fit_transform(self, texts: Texts, fold: Fold) -> Inputs:
        """Unlike `transform`, it keeps a training row's own label out of its history."""
        self.fit(texts, fold)
        return self.transform(_with_parts(texts, fold))

    def numbers(self, docs: pd.DataFrame) -> NDArray[np.float64]:
        if self.history:
            rows = docs.assign(part=docs.get("part", -1))
            return History(pd.DataFrame(self.history)).shares(rows, self.classes)
        if not self.shipped_counts:
            return np.zeros((len(docs), 0))
        # A row without counts of its own takes its speaker's; a stranger's are zero.
        saved = [self.shipped_counts.get(name, self.shipped_counts[""]) for name in _speakers(docs)]
        shipped = _shipped(docs).fillna(pd.DataFrame(saved, docs.index, LIAR_COUNTS))
        total = shipped.sum(axis=1)
        columns = [np.log1p(shipped), np.log1p(total)]
        if self.adds_shipped_shares:
            columns.append(shipped.div(total.clip(lower=1), axis=0))
        return np.column_stack(columns)


def _with_parts(texts: Texts, fold: Fold) -> Texts:
    return Texts(texts.docs.assign(part=history_parts(texts.docs, fold.train)), texts.device)


def _shipped(docs: pd.DataFrame) -> pd.DataFrame:
    counts = docs.reindex(columns=LIAR_COUNTS).apply(pd.to_numeric, errors="coerce")
    return counts.astype(float).clip(lower=0)


def _speakers(docs: pd.DataFrame) -> list[str]:
    return [fold_case(name) for name in docs["speaker"].fillna("")]

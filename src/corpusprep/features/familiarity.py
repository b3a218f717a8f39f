"""Which new texts are unlike those that a detector was trained on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.annotation.language import detect_languages
from corpusprep.annotation.markup import visible_text
from corpusprep.curation.repeats import text_column
from corpusprep.support.chunks import Chunks

MAX_TEXTS, MAX_CHARACTERS, MAX_WORDS = 10_000, 2_000, 20_000
LEAST_WORDS = 3  # fewer say nothing of a text's subject
RARE = 0.01  # a language is known from this share of the texts, and this share is unusual


@dataclass(frozen=True)
class Familiarity:
    languages: list[str]
    word_counts: dict[str, int]  # of the texts with each word
    least_score: float  # of all but the most unusual training texts

    @classmethod
    def of(cls, training: pd.DataFrame) -> "Familiarity":
        docs = training.sample(min(len(training), MAX_TEXTS), random_state=0)
        shares = _languages(docs).value_counts(normalize=True)
        texts = _content_words(docs)
        known = dict(Counter(word for words in texts for word in words).most_common(MAX_WORDS))
        # A training text would otherwise count itself.
        scores = _scores(texts, {word: count - 1 for word, count in known.items()})
        scores = scores[~np.isnan(scores)]
        least = float(np.quantile(scores, RARE)) if len(scores) else 0.0
        return cls(sorted(shares.index[shares >= RARE]), known, least)

    def unlike(self, docs: pd.DataFrame) -> dict[str, NDArray[np.bool_]]:
        """For each reason, the rows that have it."""
        languages = _languages(docs)
        is_other = (languages.notna() & ~languages.isin(self.languages)).to_numpy()
        is_other = is_other & bool(self.languages)
        scores = _scores(_content_words(docs), self.word_counts)
        is_far = (scores < self.least_score) | (scores == 0)
        return {"in another language": is_other, "in unfamiliar words": is_far & ~is_other}


def _languages(docs: pd.DataFrame) -> "pd.Series[str]":
    texts = visible_text(text_column(docs))
    return detect_languages(texts, Chunks(texts)).to_pandas()


def _content_words(docs: pd.DataFrame) -> list[list[str]]:
    from corpusprep.annotation.counts import STOP_WORDS

    common, starts = set(STOP_WORDS), docs["text_norm"].str[:MAX_CHARACTERS].tolist()
    return [[w for w in dict.fromkeys(text.split()) if w not in common] for text in starts]


def _scores(texts: list[list[str]], counts: dict[str, int]) -> NDArray[np.float64]:
    """How common a text's words are: the mean logarithm of their counts."""
    scores = np.full(len(texts), np.nan)
    for row, words in enumerate(texts):
        if len(words) >= LEAST_WORDS:
            scores[row] = np.log1p([counts.get(word, 0) for word in words]).mean()
    return scores

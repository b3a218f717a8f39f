"""TF-IDF of words and word pairs. A corpus is counted once, and each fold picks its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from corpusprep.curation.splits import Fold
from corpusprep.features.featurizer import Featurizer, learnt
from corpusprep.features.inputs import Inputs
from corpusprep.features.texts import Texts, split_words
from corpusprep.support.batching import Rows

MAX_TERMS = 100_000


@dataclass
class Terms(Featurizer):
    reading: str
    limit: int
    terms: list[str] = learnt()
    idf: list[float] = learnt()

    def fit(self, texts: Texts, fold: Fold) -> None:
        self.terms, self.idf = self._counts(texts).learn(fold.train)

    def transform(self, texts: Texts) -> Inputs:
        return Inputs(terms=self._counts(texts).tfidf(self.terms, self.idf))

    def _counts(self, texts: Texts) -> "TermCounts":
        def count() -> TermCounts:
            return TermCounts(split_words(texts.read(self.reading), self.reading, self.limit))

        return texts.remember("term counts", self, count)


class TermCounts:
    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        lists = pa.array(texts, pa.list_(pa.large_string()))
        words, rows = lists.values, lists.value_parent_indices().to_numpy()
        space, nothing = (pa.scalar(text, words.type) for text in (" ", ""))
        within = rows[:-1] == rows[1:]
        pairs = pc.binary_join_element_wise(words[:-1], words[1:], space).filter(pa.array(within))
        # The empty term, which every text has, keeps the vocabulary from ever being empty.
        terms = pa.concat_arrays([words, pairs, pa.repeat(nothing, len(texts))]).dictionary_encode()
        places = np.concatenate([rows, rows[1:][within], np.arange(len(texts))]), terms.indices
        self.names = terms.dictionary
        self.counts = csr_matrix((np.ones(len(terms), np.float32), places))

    def learn(self, rows: Rows) -> tuple[list[str], list[float]]:
        """Return the terms of two of these texts or more, and their inverse frequencies."""
        from sklearn.feature_extraction.text import TfidfTransformer

        counts = self.counts[rows]
        spread = np.bincount(counts.indices, minlength=len(self.names))
        terms = pa.table({"name": self.names, "texts": spread, "column": np.arange(len(spread))})
        terms = terms.filter(spread > 1).sort_by([("texts", "descending"), ("name", "ascending")])
        idf = TfidfTransformer().fit(counts[:, terms["column"][:MAX_TERMS].to_numpy()]).idf_
        return terms["name"][:MAX_TERMS].to_pylist(), idf.astype(float).round(4).tolist()

    def tfidf(self, terms: list[str], idf: list[float]) -> Any:
        from sklearn.feature_extraction.text import TfidfTransformer

        columns = pc.index_in(self.names, pa.array(terms, self.names.type)).fill_null(-1).to_numpy()
        known = np.flatnonzero(columns >= 0)
        ones, shape = np.ones(len(known), np.float32), (len(columns), len(terms))
        counts = self.counts @ csr_matrix((ones, (known, columns[known])), shape)
        transformer = TfidfTransformer(sublinear_tf=True)
        transformer.idf_ = np.array(idf, np.float32)
        return transformer.transform(counts.sorted_indices())

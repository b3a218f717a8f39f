"""The accuracy that one shallow cue reaches alone, cross-validated with groups kept whole."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.annotation.normalize import WORD_OR_MARK
from corpusprep.corpora.rows import as_text
from corpusprep.curation.dealing import deal
from corpusprep.support.links import LINK

Codes = NDArray[np.int64]
Cue = tuple[str, str, float]  # kind, name, accuracy

MAX_ROWS, MAX_CHARACTERS, FOLDS = 20_000, 3_000, 5
BEST_TOKENS = 10
# A cue is flagged this far above the majority class, or by 3.5 standard errors if that is more:
# the best of thousands of tokens gains some by chance.
MARGIN, STANDARD_ERRORS = 0.05, 3.5
SITE = r"^(?:\w+://)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)/"
LAYOUT = {
    "line breaks": r"\n",
    "runs of spaces": r"[ \t]{2,}",
    "space at either end": r"\A\s|\s\Z",
    "capital letters": r"[A-Z]",
    "digits": r"\d",
    "non-ASCII characters": r"[^\x00-\x7f]",
}


def find_shortcuts(docs: pd.DataFrame, columns: pd.DataFrame) -> dict[str, Any]:
    """`docs` are labelled documents. `columns`, of the same index, came with the corpus."""
    docs = docs.sample(min(len(docs), MAX_ROWS), random_state=0)
    labels = pd.factorize(docs["label"], sort=True)[0]
    folds = deal(docs, np.ones(len(docs), bool), "resample", FOLDS).astype(int)
    if len(set(labels)) < 2 or len(set(folds)) < 2:
        return {"rows": len(docs), "majority_accuracy": None, "cues": []}
    majority = float(np.bincount(labels).max() / len(labels))
    noise = STANDARD_ERRORS * (majority * (1 - majority) / len(labels)) ** 0.5
    scorer = _Scorer(labels, folds)
    cues = [*_column_cues(columns.loc[docs.index], scorer), *_text_cues(list(docs["text"]), scorer)]
    return {
        "rows": len(docs),
        "majority_accuracy": majority,
        "cues": [
            {
                "kind": kind,
                "name": name,
                "accuracy": score,
                "flagged": score > majority + max(MARGIN, noise),
            }
            for kind, name, score in sorted(cues, key=lambda cue: -cue[2])
        ],
    }


class _Scorer:
    def __init__(self, labels: Codes, folds: Codes) -> None:
        self.labels, self.one_hot = labels, np.eye(labels.max() + 1)[labels]
        self.tests = [folds == fold for fold in np.unique(folds)]

    def numbers(self, values: Any) -> float:
        """A small decision tree on one number per row."""
        from sklearn.tree import DecisionTreeClassifier  # a corpus without labels needs none

        values = np.nan_to_num(np.asarray(values, float).reshape(-1, 1), nan=-1).clip(-1e30, 1e30)
        tree = DecisionTreeClassifier(max_leaf_nodes=6, random_state=0)
        hits = [
            tree.fit(values[~t], self.labels[~t]).predict(values[t]) == self.labels[t]
            for t in self.tests
        ]
        return float(np.concatenate(hits).mean())

    def categories(self, values: Any) -> float:
        """Each value's most frequent label; the overall one breaks ties and meets new values."""
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        hits = 0
        for test in self.tests:
            counts = np.tile(self.one_hot[~test].mean(axis=0), (codes.max() + 1, 1))
            np.add.at(counts, (codes[~test], self.labels[~test]), 1)
            hits += (counts.argmax(axis=1)[codes[test]] == self.labels[test]).sum()
        return float(hits / len(self.labels))

    def presences(self, present: Any) -> NDArray[np.float64]:
        """The same for every column of a sparse 0/1 matrix at once."""
        hits = np.zeros(present.shape[1])
        for test in self.tests:
            learnt, met = (present[rows].T @ self.one_hot[rows] for rows in (~test, test))
            absent = self.one_hot[~test].sum(axis=0) - learnt, self.one_hot[test].sum(axis=0) - met
            for training, testing in ((learnt, met), absent):
                hits += testing[np.arange(len(hits)), training.argmax(axis=1)]
        return hits / len(self.labels)


def _column_cues(table: pd.DataFrame, scorer: _Scorer) -> Iterator[Cue]:
    numeric: dict[str, Any] = {}
    for name, column in table.dropna(axis=1, how="all").items():
        words = column.astype(object).map(as_text, na_action="ignore").astype(str).replace("", None)
        dated = pd.api.types.is_datetime64_any_dtype(column)
        numbers = column.rank() if dated else pd.to_numeric(words, errors="coerce")
        if numbers.count() and numbers.count() == words.count():
            yield "column", str(name), scorer.numbers(numbers)
            if not dated:
                numeric[str(name)] = numbers.fillna(0)
        else:
            yield "column", str(name), scorer.categories(words)
            hosts = words.str.extract(SITE)[0]
            if hosts.count():
                yield "column", f"{name} (its site)", scorer.categories(hosts)
    if len(numeric) > 1:
        # Counts per label give the label away together, though no one of them does.
        largest = np.column_stack(list(numeric.values())).argmax(axis=1)
        yield "column", f"the largest of {', '.join(numeric)}", scorer.categories(largest)


def _text_cues(texts: list[str], scorer: _Scorer) -> Iterator[Cue]:
    from sklearn.feature_extraction.text import CountVectorizer

    yield "length", "characters", scorer.numbers([len(text) for text in texts])
    yield "length", "words", scorer.numbers([len(text.split()) for text in texts])
    heads = [text[:MAX_CHARACTERS] for text in texts]
    for name, pattern in LAYOUT.items():
        count = re.compile(pattern).findall
        yield "layout", name, scorer.numbers([len(count(head)) for head in heads])
    yield "layout", "a link", scorer.categories(np.array([bool(LINK.search(h)) for h in heads]))

    vectorizer = CountVectorizer(
        token_pattern=WORD_OR_MARK.pattern, binary=True, max_features=20_000
    )
    accuracies = scorer.presences(vectorizer.fit_transform(heads))
    tokens = vectorizer.get_feature_names_out()
    for index in np.argsort(-accuracies, kind="stable")[:BEST_TOKENS]:
        yield "token", str(tokens[index]), float(accuracies[index])

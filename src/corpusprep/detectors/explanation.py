"""The words that moved a prediction most, found by leaving them out. It suits any detector."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from corpusprep.annotation.markup import visible
from corpusprep.detectors.calibration import LEAST_SHARE
from corpusprep.support.links import LINK

# Takes texts, each with the number of the row that it stands in for, and gives their probabilities.
Scorer = Callable[[Sequence[int], Sequence[str]], NDArray[np.float32]]

WORDS_SHOWN = 5
MOST_TRIED_ALONE = 32  # of a longer text's words, groups are tried first
GROUPS, GROUPS_KEPT = 16, 4
LEAST_EFFECT = 1e-3  # in log-odds
WORD = re.compile(r"\w+(?:['’]\w+)*|[^\w\s]")
PIECE = re.compile(r"\S+")


@dataclass
class _Search:
    label: int
    log_odds: float
    candidates: list[str]
    found: list[str] = field(default_factory=list)

    def groups(self) -> list[list[str]]:
        count = len(self.candidates) if len(self.candidates) <= MOST_TRIED_ALONE else GROUPS
        return [part.tolist() for part in np.array_split(np.array(self.candidates, object), count)]

    def narrow(self, groups: list[list[str]], shares: NDArray[np.float32]) -> None:
        effects = self.log_odds - log_odds(shares, self.label)
        order = np.argsort(-effects, kind="stable")
        if len(groups) == len(self.candidates):
            self.found = [groups[i][0] for i in order[:WORDS_SHOWN] if effects[i] > LEAST_EFFECT]
            self.candidates = []
        else:
            self.candidates = [word for i in order[:GROUPS_KEPT] for word in groups[i]]


def explain(
    texts: Sequence[str], labels: Sequence[int], score: Scorer, limit: int
) -> list[list[str]]:
    """For each text, the words that speak most for its label, among its first `limit`."""
    texts = [visible(text) for text in texts]
    shares = score(range(len(texts)), texts)
    searches = {
        row: _Search(label, log_odds(shares[[row]], label)[0], distinct_words(text, limit))
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
    }
    while groups := {row: s.groups() for row, s in searches.items() if s.candidates}:
        trials = [(row, without(texts[row], group)) for row in groups for group in groups[row]]
        rows, shortened = zip(*trials, strict=True)
        shares = score(rows, shortened)
        for row in groups:
            searches[row].narrow(groups[row], shares[np.array(rows) == row])
    return [search.found for search in searches.values()]


def distinct_words(text: str, limit: int) -> list[str]:
    """In lower case. A mark is a word, and so is a whole link."""
    words = (word for piece in PIECE.finditer(text) for word in _words(piece[0]))
    return list(dict.fromkeys(word.lower() for word in islice(words, limit)))


def without(text: str, words: Collection[str]) -> str:
    """Leave these words out, wherever they stand."""

    def shorten(piece: re.Match[str]) -> str:
        if LINK.search(piece[0]):
            return "" if piece[0].lower() in words else piece[0]
        return WORD.sub(lambda word: "" if word[0].lower() in words else word[0], piece[0])

    return re.sub(" {2,}", " ", PIECE.sub(shorten, text)).strip()


def log_odds(shares: NDArray[np.float32], label: int) -> NDArray[np.float64]:
    shares = shares.astype(float).clip(min=LEAST_SHARE)
    own, others = shares[:, label], np.delete(shares, label, axis=1)
    odds = own / others.sum(axis=1)
    return np.asarray(np.log(odds))


def _words(piece: str) -> list[str]:
    return [piece] if LINK.search(piece) else WORD.findall(piece)

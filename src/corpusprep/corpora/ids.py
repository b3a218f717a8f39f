"""Unique, stable ids, at a cost of eight bytes of memory per row."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpusprep.support.errors import InputError
from corpusprep.support.hashing import Keys, text_keys

# A spreadsheet or a float turns a long id into 1.23457E+17, and its last digits are gone for good.
ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+\d\d|\d{16}\.0")


class SeenIds:
    def __init__(self) -> None:
        self.runs: list[Keys] = []  # the hashes so far, in sorted runs of falling length

    def derive(self, texts: Sequence[str]) -> list[str | None]:
        """A hash of each text, and its occurrence number."""
        keys = text_keys(texts)
        numbers = self._count_earlier(keys) + 1
        return [f"{key:016x}-{n}" for key, n in zip(keys.tolist(), numbers.tolist(), strict=True)]

    def check(self, ids: list[str | None], places: Sequence[str]) -> list[str | None]:
        repeats = self._count_earlier(text_keys([identifier or "" for identifier in ids])).tolist()
        for identifier, repeated, place in zip(ids, repeats, places, strict=True):
            if identifier is None:
                problem = "the id is empty"
            elif ROUNDED_NUMBER.fullmatch(identifier):
                problem = f"the id {identifier} has been rounded; store ids as text"
            elif repeated:
                problem = f"the id {identifier!r} is repeated"
            else:
                continue
            raise InputError(
                f"{place}: {problem}. Give each row its own id, or have ids made from the texts "
                'with --id "", or `id: ""` in the config.'
            )
        return ids

    def _count_earlier(self, keys: Keys) -> NDArray[np.int64]:
        """Count how often each key came before, and remember them all."""
        order = np.argsort(keys, kind="stable")
        ranked = keys[order]
        counts = np.arange(len(keys)) - ranked.searchsorted(ranked)
        for run in self.runs:
            counts += run.searchsorted(ranked, "right") - run.searchsorted(ranked)
        while self.runs and len(self.runs[-1]) <= len(ranked):
            ranked = np.sort(np.concatenate([self.runs.pop(), ranked]))
        self.runs.append(ranked)
        return np.asarray(counts[np.argsort(order)])

"""Every split: a corpus's `split` and `cv_fold`, and the folds of either protocol."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.curation.design import CV_FOLDS, Design, scheme
from corpusprep.curation.documents import summarize
from corpusprep.support.batching import Rows
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import hash64, unit_hash

Mask = NDArray[np.bool_]

PUBLISHED_TEST_SHARE = 0.25
VALID_SHARE = 0.15
LARGEST_VALID_GROUP = 0.25  # of the training rows; a larger group is missed in training
HISTORY_PARTS = 5


@dataclass(frozen=True)
class Fold:
    number: int
    train: Rows
    valid: Rows
    test: Rows
    unlabelled: Rows  # the target's text from outside its test rows, for a fit that adapts
    left_out: dict[str, int]


def hashed_split(key: str) -> str:
    """For a corpus without labels: 70/10/20 by a hash, so that new rows move no old ones."""
    position = unit_hash(key)
    if position < 0.7:
        return "train"
    return "valid" if position < 0.8 else "test"


def history_parts(docs: pd.DataFrame, training: Rows) -> NDArray[np.int64]:
    """-1 outside training. Twins share a part, so that none tells another its label."""
    parts, units = np.full(len(docs), -1), docs["resample"].to_numpy()[training].tolist()
    parts[training] = [hash64(f"history:{unit}") % HISTORY_PARTS for unit in units]
    return parts


def make_folds(docs: pd.DataFrame, design: Design, seed: int = 0) -> list[Fold]:
    """Under `strict` the folds are the same for every seed; under `published` each draws anew."""
    corpora = _splitters(docs, design, seed if design.protocol == "published" else 0)
    count = max(1, *(len(corpus.held_out) for corpus in corpora))
    folds = [_fold(docs, corpora, n, [c.parts(n) for c in corpora]) for n in range(count)]
    return [fold for fold in folds if len(fold.test)] or folds[:1]


def folds_without_test(docs: pd.DataFrame, design: Design, seed: int) -> tuple[Fold, Fold]:
    """Whatever the splits: a fold with validation rows, and one that trains on them too."""
    corpora = _splitters(docs.assign(own_split=False), design, seed)
    trial = _fold(docs, corpora, 0, [corpus.all_rows(validates=True) for corpus in corpora])
    return trial, _fold(docs, corpora, 0, [corpus.all_rows(validates=False) for corpus in corpora])


def _splitters(docs: pd.DataFrame, design: Design, seed: int) -> list["_CorpusSplitter"]:
    return [_CorpusSplitter(docs[docs["corpus"] == n], n, design, seed) for n in design.corpora]


def _fold(
    docs: pd.DataFrame, corpora: list["_CorpusSplitter"], number: int, parts: list[Mask]
) -> Fold:
    """Join the corpora's parts, and under `strict` leave out what would leak."""
    train, valid, test, unlabelled = np.hstack(parts)
    duplicate = conflicting = np.zeros(len(docs), bool)
    if corpora[0].strict:
        duplicate = (train | valid) & _duplicates(docs, docs["target"].to_numpy() | test)
        duplicate |= train & _duplicates(docs, valid)
        conflicting = _under_two_labels(docs, train & ~duplicate)
        train, valid = train & ~duplicate & ~conflicting, valid & ~duplicate
        unlabelled &= ~_duplicates(docs, test)
    left_out = {why: sum(c.left_out[why] for c in corpora) for why in corpora[0].left_out}
    left_out |= {"duplicate": int(duplicate.sum()), "two_labels": int(conflicting.sum())}
    train, valid, test, unlabelled = map(np.flatnonzero, (train, valid, test, unlabelled))
    return Fold(number, train, valid, test, unlabelled, left_out)


class _CorpusSplitter:
    """Each corpus is split by itself, so that its rows fall alike beside any other."""

    def __init__(self, docs: pd.DataFrame, name: str, design: Design, seed: int) -> None:
        self.docs, self.name, self.design, self.seed = docs, name, design, seed
        self.summary, self.strict = summarize(docs), design.protocol == "strict"
        self.keeps_splits = self.summary.own_splits and not design.folds
        is_default = self.strict and not design.folds and name in design.sources
        self.is_curated = is_default and name in design.tested and "cv_fold" in docs

        blank = (docs["junk_reason"] == "blank").to_numpy()
        boilerplate = docs["junk_reason"].notna().to_numpy() & ~blank & self.strict
        self.clean, self.labelled = ~blank & ~boilerplate, docs["label"].notna().to_numpy()
        self.usable = self.clean & self.labelled
        no_split = self.usable & docs["split"].isna().to_numpy() & self.keeps_splits
        self.left_out = {
            "blank": int(blank.sum()),
            "boilerplate": int(boilerplate.sum()),
            "unlabelled": int((self.clean & ~self.labelled).sum()),
            "no_split": int(no_split.sum()),
        }

    def parts(self, number: int) -> Mask:
        """Shape (4, rows): the fold's training, validation, test and unlabelled rows."""
        none = np.zeros(len(self.docs), bool)
        held_out = self.held_out[number] if number < len(self.held_out) else none
        test = held_out & self.labelled
        if self.name == self.design.target:
            return np.array([none, none, test, self.clean & ~held_out & self.design.adapt])
        if not (self.strict or self.keeps_splits or self.name in self.design.tested):
            held_out = self._random_test()  # as in the papers, a source trains on three quarters
        pool = self.usable & ~held_out
        valid = pool & self._in_split("valid")
        if self.keeps_splits:
            pool &= self._in_split("train")
        is_given = self.keeps_splits or (self.is_curated and number == 0)
        if not (is_given and valid.any()):
            valid = self._draw_validation(pool)
        return np.array([pool & ~valid, valid, test, none])

    def all_rows(self, validates: bool) -> Mask:
        """As `parts`, with no test rows."""
        none = np.zeros(len(self.docs), bool)
        if self.name == self.design.target:
            return np.array([none, none, none, self.clean & self.design.adapt])
        valid = self._draw_validation(self.usable) if validates else none
        return np.array([self.usable & ~valid, valid, none, none])

    @cached_property
    def held_out(self) -> list[Mask]:
        """For each fold in which this corpus is tested."""
        if self.name not in self.design.tested:
            return []
        docs, (kind, count) = self.docs, scheme(self.design, self.summary)
        if kind == "given":
            return [self.clean & self._in_split("test")]
        if self.is_curated:
            numbers = docs["cv_fold"].fillna(-1).to_numpy(int)
            return [self.clean & (numbers == number) for number in range(numbers.max() + 1)]
        if kind == "random":
            return [self._random_test()]
        if kind == "whole":
            return [self.clean]
        if kind == "groups":
            if count < 2:
                raise InputError(f"`folds: groups` needs groups on the rows of {self.name}.")
            groups = sorted(docs["group"][self.usable].dropna().unique())
            return [self.clean & (docs["group"] == group).to_numpy() for group in groups]
        if self.name == self.design.target:  # its halves must not depend on its labels
            docs = docs.assign(label="")
        parts = random_parts(docs, self.clean, "unit", CV_FOLDS if kind == "share" else count)
        return [parts == number for number in np.unique(parts[self.clean])[:count]]

    def _draw_validation(self, pool: Mask) -> Mask:
        docs = self.docs
        if self.strict and self.summary.few_groups:
            # One whole group, the nearest to the usual share among the small ones with every label.
            groups = docs[pool].groupby("group")["label"].agg(["nunique", "size"])
            shares = groups["size"][groups["nunique"] == docs["label"][pool].nunique()] / pool.sum()
            small = shares[shares <= LARGEST_VALID_GROUP]
            if len(shares) > 1 and len(small):
                nearest = (small - VALID_SHARE).abs().idxmin()
                return pool & (docs["group"] == nearest).to_numpy()
        place = _positions(docs, pool, "resample" if self.strict else None, self.seed + 1)
        valid = (place < VALID_SHARE) | (place == place[pool].min(initial=1))
        # A label's only rows are of more use in training.
        return valid & docs["label"].isin(docs["label"][pool & ~valid].unique()).to_numpy()

    def _random_test(self) -> Mask:
        return _positions(self.docs, self.usable, None, self.seed) < PUBLISHED_TEST_SHARE

    def _in_split(self, split: str) -> Mask:
        return (self.docs["split"] == split).to_numpy()


def random_parts(docs: pd.DataFrame, pool: Mask, unit: str, count: int) -> NDArray[np.float64]:
    """Deal the pool into stratified parts 0 to count - 1, with each unit whole; NaN elsewhere."""
    return np.floor(_positions(docs, pool, unit, seed=0) * count)


def _positions(docs: pd.DataFrame, pool: Mask, unit: str | None, seed: int) -> NDArray[np.float64]:
    """Lay the pool's units out at random over [0, 1), each kind of label evenly; NaN elsewhere.

    Any interval is then a stratified sample that keeps its units whole. scikit-learn's
    StratifiedGroupKFold does as much, but in a Python loop over the groups.
    """
    rows = np.flatnonzero(pool)
    units = docs[unit].to_numpy()[rows] if unit else rows
    labels = pd.factorize(docs["label"].iloc[rows], sort=True)[0]
    table = pd.Series(labels).groupby(units).agg(["min", "max", "size"])
    rng = np.random.default_rng(seed)
    table = table.iloc[rng.permutation(len(table))]
    strata = table.groupby(["min", "max"])["size"]
    middles = (strata.cumsum() - table["size"] / 2) / strata.transform("sum")
    # Each stratum starts somewhere else, or all the small ones would crowd into one interval.
    shifted = (middles + rng.random(strata.ngroups)[strata.ngroup()]) % 1
    place = np.full(len(docs), np.nan)
    place[rows] = shifted.loc[units]
    return place


def _duplicates(docs: pd.DataFrame, of: Mask) -> Mask:
    return docs["cluster"].isin(docs["cluster"][of]).to_numpy()


def _under_two_labels(docs: pd.DataFrame, rows: Mask) -> Mask:
    repeated = rows & docs["cluster"].duplicated(keep=False).to_numpy()
    labels = docs[repeated].groupby("duplicate_key")["label"].transform("nunique")
    return labels.reindex(docs.index, fill_value=0).to_numpy() > 1

"""Every split: a corpus's `split` and `cv_fold`, and the folds of either protocol."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.curation.dealing import Mask, deal, largest_share, positions
from corpusprep.curation.design import CV_FOLDS, Design, scheme
from corpusprep.curation.documents import number_groups, summarize, usable_stories
from corpusprep.curation.junk import is_much_repeated
from corpusprep.support.batching import Rows
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import hash64, unit_hash

PUBLISHED_TEST_SHARE = 0.25
VALID_SHARE = 0.15
LARGEST_VALID_GROUP = 0.25  # of the training rows; a larger group is missed in training
LARGEST_TESTED_ALONE = 0.05  # with a larger unit, one test split would tell of little else
LEAST_FOLDS = 3
HISTORY_PARTS = 5
TRAIN, VALID, TEST = range(3)  # their places in SPLITS


@dataclass(frozen=True)
class Fold:
    number: int
    train: Rows
    valid: Rows
    test: Rows
    unlabelled: Rows  # the target's text from outside its test rows, for a fit that adapts
    left_out: dict[str, int]


class _Parts(NamedTuple):
    train: Mask
    valid: Mask
    test: Mask
    unlabelled: Mask
    in_later_group: Mask  # left out, since a validation or test row has its group


def hashed_split(key: str) -> str:
    """For a corpus without labels: 70/10/20 by a hash, so that new rows move no old ones."""
    position = unit_hash(key)
    if position < 0.7:
        return "train"
    return "valid" if position < 0.8 else "test"


def hashed_splits(records: pd.DataFrame) -> list[str]:
    return list(map(hashed_split, records["group"].fillna(records["text_norm"]).tolist()))


def whole_unit_splits(rows: pd.DataFrame, kept: Mask) -> NDArray[np.int8]:
    """For an export: each row's place in SPLITS, with no group or story in two of them.

    `rows` has the numbers `label`, `group`, `story`, `cluster` and the corpus's `split`, which
    stands as far as it can.
    """
    groups, clusters = number_groups(rows["group"].to_numpy()), rows["cluster"].to_numpy()
    labels, splits = np.where(kept, rows["label"], -1), rows["split"].to_numpy(np.int8, copy=True)
    stories = usable_stories(rows["story"].to_numpy(), clusters, labels)
    units = np.where(groups >= 0, groups + len(rows), stories)
    docs = pd.DataFrame({"unit": units, "label": labels}, copy=False)
    if (labels < 0).all() and largest_share(docs, kept, "unit"):  # a hash would make them uneven
        tenths = deal(docs, kept, "unit", 10)
        return np.digitize(np.nan_to_num(tenths), [7, 8]).astype(np.int8)

    # A unit goes to the earliest split that has any of it.
    earliest = np.full(units.max() + 1, TEST + 1, np.int8)
    placed = kept & (splits >= 0)
    np.minimum.at(earliest, units[placed], splits[placed])
    splits = np.where(earliest > TEST, TRAIN, earliest).astype(np.int8)[units]
    if VALID not in splits[kept]:  # validation had been a share of a few large units
        splits[np.isin(units, _spare_units(docs[kept & (splits == TRAIN)]))] = VALID
    return splits


def _spare_units(training: pd.DataFrame) -> list[int]:
    """The smallest that together have each label, as far as training keeps every label too."""
    labels = training.groupby("unit")["label"].agg(set)
    spare: list[int] = []
    for unit in training["unit"].value_counts(ascending=True).index:
        is_needed = not labels[unit] <= set().union(*labels[spare])
        if is_needed and labels[unit] <= set().union(*labels.drop([*spare, unit])):
            spare.append(unit)
    return spare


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
    if design.folds == "date":
        docs = docs.assign(split=_splits_by_date(docs, design), own_split=True)
    return [_CorpusSplitter(docs[docs["corpus"] == n], n, design, seed) for n in design.corpora]


def _splits_by_date(docs: pd.DataFrame, design: Design) -> "pd.Series[str]":
    """The latest rows test, and the latest of the rest validate. All corpora share the dates."""
    usable = docs["label"].notna() & docs["junk_reason"].isna()
    dates = docs.reindex(columns=["date"])["date"].where(usable)
    tested = dates[docs["corpus"].isin(design.tested)].dropna()
    if tested.nunique() < 3:
        raise InputError(
            f"`folds: date` needs three dates or more on the labelled rows of {design.test}. "
            "Name their column with `date`."
        )
    test_from = max(tested.quantile(1 - 1 / CV_FOLDS, "higher"), np.sort(tested.unique())[2])
    earlier = dates[dates < test_from]
    valid_from = max(earlier.quantile(1 - VALID_SHARE, "higher"), np.sort(earlier.unique())[1])
    splits = pd.Series(np.nan, docs.index, "str").mask(dates.notna(), "train")
    return splits.mask(dates >= valid_from, "valid").mask(dates >= test_from, "test")


def _fold(
    docs: pd.DataFrame, corpora: list["_CorpusSplitter"], number: int, parts: list[_Parts]
) -> Fold:
    """Join the corpora's parts, and under `strict` leave out what would leak."""
    train, valid, test, unlabelled, in_later_group = np.hstack(parts)
    duplicate = conflicting = np.zeros(len(docs), bool)
    if corpora[0].strict:
        duplicate = (train | valid) & _duplicates(docs, docs["target"].to_numpy() | test)
        duplicate |= train & _duplicates(docs, valid)
        conflicting = _under_two_labels(docs, train & ~duplicate)
        unlabelled &= ~_duplicates(docs, test)
        viral = is_much_repeated(docs["exact"], docs["junk_reason"].isna()).to_numpy()
        for part in (train, valid, test):  # each keeps one copy of a viral text
            part &= ~duplicate & ~conflicting
            copies = np.flatnonzero(part & viral)
            surplus = copies[docs["exact"].iloc[copies].duplicated()]
            part[surplus], duplicate[surplus] = False, True
    left_out = {why: sum(c.left_out[why] for c in corpora) for why in corpora[0].left_out}
    leaks = {"duplicate": duplicate, "two_labels": conflicting, "group": in_later_group}
    left_out |= {why: int(rows.sum()) for why, rows in leaks.items()}
    train, valid, test, unlabelled = map(np.flatnonzero, (train, valid, test, unlabelled))
    return Fold(number, train, valid, test, unlabelled, left_out)


class _CorpusSplitter:
    """Each corpus is split by itself, so that its rows fall alike beside any other."""

    def __init__(self, docs: pd.DataFrame, name: str, design: Design, seed: int) -> None:
        self.docs, self.name, self.design, self.seed = docs, name, design, seed
        self.summary, self.strict = summarize(docs), design.protocol == "strict"
        self.keeps_splits = self.summary.own_splits and design.folds in (None, "date")
        is_default = self.strict and not design.folds and name in design.sources
        self.is_curated = is_default and name in design.tested and "cv_fold" in docs

        self.none = np.zeros(len(docs), bool)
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

    def parts(self, number: int) -> _Parts:
        none = self.none
        held_out = self.held_out[number] if number < len(self.held_out) else none
        test = held_out & self.labelled
        if self.name == self.design.target:
            return _Parts(none, none, test, self.clean & ~held_out & self.design.adapt, none)
        if self.keeps_splits:
            return self._own_parts(test)
        if not self.strict and self.name not in self.design.tested:
            held_out = self._random_test()  # as in the papers, a source trains on three quarters
        pool = self.usable & ~held_out
        valid = pool & self._in_split("valid") if self.is_curated and number == 0 else none
        valid = valid if valid.any() else self._draw_validation(pool)
        return _Parts(pool & ~valid, valid, test, none, none)

    def all_rows(self, validates: bool) -> _Parts:
        """As `parts`, with no test rows."""
        none = self.none
        if self.name == self.design.target:
            return _Parts(none, none, none, self.clean & self.design.adapt, none)
        valid = self._draw_validation(self.usable) if validates else none
        return _Parts(self.usable & ~valid, valid, none, none, none)

    def _own_parts(self, test: Mask) -> _Parts:
        train, valid = (self.usable & self._in_split(split) for split in ("train", "valid"))
        leaking = self.none
        if self.strict:
            leaking = (train | valid) & self._shares_group(test) | train & self._shares_group(valid)
            train, valid = train & ~leaking, valid & ~leaking
        valid = valid if valid.any() else self._draw_validation(train)
        return _Parts(train & ~valid, valid, test, self.none, leaking)

    @cached_property
    def held_out(self) -> list[Mask]:
        """For each fold in which this corpus is tested."""
        if self.name not in self.design.tested:
            return []
        docs, (kind, count) = self.docs, scheme(self.design, self.summary)
        if kind == "given":
            return [self.clean & self._in_split("test")]
        if self.is_curated:
            # A viral text's other copies have no `cv_fold`, and go where the first does.
            numbers = docs["cv_fold"].groupby(docs["exact"]).transform("first").fillna(-1)
            return [
                self.clean & (numbers == n).to_numpy(bool) for n in range(int(numbers.max()) + 1)
            ]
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
        dealt = CV_FOLDS if kind == "share" else count
        largest = largest_share(docs, self.usable, "unit")
        if largest and not self.design.folds and self.name != self.design.target:
            # Fewer folds, if each can then have every label.
            fewest = docs[self.usable].groupby("label")["unit"].nunique().min()
            dealt = min(dealt, fewest) if fewest >= LEAST_FOLDS else dealt
            count = dealt if kind == "shares" or largest > LARGEST_TESTED_ALONE else count
        parts = deal(docs, self.clean, "unit", dealt)
        scored = self.clean if self.name == self.design.target else self.usable
        return [parts == number for number in np.unique(parts[scored])[:count]]

    def _draw_validation(self, pool: Mask) -> Mask:
        """A source's twins would make the fit that had learnt least look best for a target."""
        keeps_units = self.strict or self.design.target
        docs, unit = self.docs, "resample" if keeps_units else None
        if unit and (self.summary.few_groups or largest_share(docs, pool, unit)):
            valid = self._whole_units(pool)
            if valid.any():
                return valid
            unit = unit if self.summary.few_groups else "cluster"
        place = positions(docs, pool, unit, self.seed + 1)
        valid = (place < VALID_SHARE) | (place == place[pool].min(initial=1))
        # A label's only rows are of more use in training.
        return valid & docs["label"].isin(docs["label"][pool & ~valid].unique()).to_numpy()

    def _whole_units(self, pool: Mask) -> Mask:
        """The group or set of stories nearest to the usual share, if small and of all labels."""
        docs = self.docs
        if self.summary.few_groups:
            sets = docs["group"]
        else:
            sets = pd.Series(deal(docs, pool, "resample", round(1 / VALID_SHARE)), docs.index)
        found = docs["label"][pool].groupby(sets[pool]).agg(["nunique", "size"])
        shares = found["size"][found["nunique"] == docs["label"][pool].nunique()] / pool.sum()
        small = shares[shares <= LARGEST_VALID_GROUP]
        if len(shares) < 2 or small.empty:
            return self.none
        return pool & (sets == (small - VALID_SHARE).abs().idxmin()).to_numpy()

    def _random_test(self) -> Mask:
        return positions(self.docs, self.usable, None, self.seed) < PUBLISHED_TEST_SHARE

    def _in_split(self, split: str) -> Mask:
        return (self.docs["split"] == split).to_numpy()

    def _shares_group(self, rows: Mask) -> Mask:
        groups = pd.factorize(self.docs["group"])[0]
        return np.isin(groups, groups[rows]) & (groups >= 0)


def _duplicates(docs: pd.DataFrame, of: Mask) -> Mask:
    return docs["cluster"].isin(docs["cluster"][of]).to_numpy()


def _under_two_labels(docs: pd.DataFrame, rows: Mask) -> Mask:
    repeated = rows & docs["exact"].duplicated(keep=False).to_numpy()
    labels = docs[repeated].groupby("exact")["label"].transform("nunique")
    return labels.reindex(docs.index, fill_value=0).to_numpy() > 1

"""Which rows a fit trains, validates and is tested on, under either protocol."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.curation.documents import outline
from corpusprep.curation.summary import CV_FOLDS, check_label_sets, labels_by_split, scheme
from corpusprep.experiments.variants import Variant
from corpusprep.support.batching import Rows
from corpusprep.support.errors import InputError

Mask = NDArray[np.bool_]

PUBLISHED_TEST_SHARE = 0.25
VALID_SHARE = 0.15


@dataclass(frozen=True)
class Fold:
    train: Rows
    valid: Rows
    test: Rows
    unlabelled: Rows  # the target's text from outside its test rows, for a fit that adapts
    left_out: dict[str, int]


def make_folds(docs: pd.DataFrame, variant: Variant, seed: int) -> list[Fold]:
    """Under `strict` the folds are the same for every seed; under `published` each draws anew."""
    strict = variant.protocol == "strict"
    seed = 0 if strict else seed
    blank, target = docs["blank"].to_numpy(), docs["target"].to_numpy()
    boilerplate = docs["boilerplate"].to_numpy() & strict
    clean, labelled = ~blank & ~boilerplate, docs["label"].notna().to_numpy()
    source = clean & labelled & ~target
    across = bool(target.any())
    split_given = docs["split"].notna().groupby(target).transform("any") & (not variant.folds)
    no_split = clean & labelled & (split_given & docs["split"].isna()).to_numpy()
    _check_labels(docs, variant)
    if across and not strict and not outline(docs[~target]).has_splits:
        source &= ~_random_test(docs, source, seed)

    folds = []
    for held_out in _held_out_sets(docs, variant, clean & (target == across), seed):
        test = held_out & labelled
        train, valid = _train_and_valid(docs, variant, source & ~held_out, seed)
        unlabelled = clean & target & ~held_out & variant.adapt
        duplicate = conflicting = np.zeros(len(docs), bool)
        if strict:
            duplicate = (train | valid) & _duplicates(docs, target | test)
            duplicate |= train & _duplicates(docs, valid)
            conflicting = _under_two_labels(docs, train & ~duplicate)
            train, valid = train & ~duplicate & ~conflicting, valid & ~duplicate
            unlabelled &= ~_duplicates(docs, test)
        reasons = {
            "blank": blank,
            "boilerplate": boilerplate,
            "unlabelled": clean & ~labelled,
            "no_split": no_split,
            "duplicate": duplicate,
            "two_labels": conflicting,
        }
        left_out = {f"left_out_{reason}": int(rows.sum()) for reason, rows in reasons.items()}
        train_rows, valid_rows, test_rows = map(np.flatnonzero, (train, valid, test))
        folds.append(Fold(train_rows, valid_rows, test_rows, np.flatnonzero(unlabelled), left_out))
    # A group that holds nothing but junk has nothing to score.
    folds = [fold for fold in folds if len(fold.test)] or folds[:1]
    for fold in folds:
        _check_fold(docs, variant, fold)
    return folds


def _held_out_sets(docs: pd.DataFrame, variant: Variant, pool: Mask, seed: int) -> list[Mask]:
    across = variant.test != variant.train
    kind, count = scheme(variant, outline(docs[docs["target"] == across]))
    if kind == "given":
        return [pool & (docs["split"] == "test").to_numpy()]
    if kind == "random":
        return [_random_test(docs, pool & docs["label"].notna().to_numpy(), seed)]
    if kind == "whole":
        return [pool]
    if kind == "groups":
        if count < 2:
            raise InputError(f"`folds: groups` needs groups on the rows of {variant.train}.")
        groups = docs["group"][docs["label"].notna()].dropna().unique()
        return [pool & (docs["group"] == group).to_numpy() for group in sorted(groups)]
    # A target's halves must not depend on its labels.
    place = positions(docs, pool, "unit", seed, stratify=not across)
    parts = CV_FOLDS if kind == "share" else count
    return [np.floor(place * parts) == index for index in range(count)]


def positions(
    docs: pd.DataFrame, pool: Mask, unit: str | None, seed: int, stratify: bool = True
) -> NDArray[np.float64]:
    """Lay the pool's units out at random over [0, 1), each kind of label evenly; NaN elsewhere.

    Any interval is then a stratified sample that keeps its units whole. scikit-learn's
    StratifiedGroupKFold does as much, but in a Python loop over the groups.
    """
    rows = np.flatnonzero(pool)
    units = docs[unit].to_numpy()[rows] if unit else rows
    labels = pd.factorize(docs["label"].iloc[rows], sort=True)[0] * stratify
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


def _random_test(docs: pd.DataFrame, pool: Mask, seed: int) -> Mask:
    return positions(docs, pool, None, seed) < PUBLISHED_TEST_SHARE


def _train_and_valid(
    docs: pd.DataFrame, variant: Variant, pool: Mask, seed: int
) -> tuple[Mask, Mask]:
    source = outline(docs[~docs["target"]])
    if source.has_splits and not variant.folds:
        valid = pool & (docs["split"] == "valid").to_numpy()
        pool = pool & (docs["split"] == "train").to_numpy()
        if valid.any():
            return pool, valid
    unit = "resample" if variant.protocol == "strict" else None
    if unit and source.few_groups:
        # One whole group, the nearest to the usual share, if any has every label and can be spared.
        groups = docs[pool].groupby("group")["label"].agg(["nunique", "size"])
        sizes = groups["size"][groups["nunique"] == docs["label"][pool].nunique()]
        if len(sizes) > 1:
            nearest = (sizes / pool.sum() - VALID_SHARE).abs().idxmin()
            valid = pool & (docs["group"] == nearest).to_numpy()
            return pool & ~valid, valid
    place = positions(docs, pool, unit, seed + 1)
    valid = (place < VALID_SHARE) | (place == place[pool].min(initial=1))
    # A label's only rows are of more use in training.
    valid &= docs["label"].isin(docs["label"][pool & ~valid]).to_numpy()
    return pool & ~valid, valid


def _duplicates(docs: pd.DataFrame, of: Mask) -> Mask:
    return docs["cluster"].isin(docs["cluster"][of]).to_numpy()


def _under_two_labels(docs: pd.DataFrame, rows: Mask) -> Mask:
    labels = docs[rows].groupby("wording")["label"].transform("nunique")
    return labels.reindex(docs.index, fill_value=0).to_numpy() > 1


def _check_labels(docs: pd.DataFrame, variant: Variant) -> None:
    ours, theirs = (
        labels_by_split(rows["label"].tolist(), rows["split"].tolist())
        for rows in (docs[~docs["target"]], docs[docs["target"]])
    )
    check_label_sets(variant, ours, theirs)


def _check_fold(docs: pd.DataFrame, variant: Variant, fold: Fold) -> None:
    labels = docs["label"].iloc[fold.train].nunique()
    if (
        labels < 2
        or not (len(fold.valid) and len(fold.test))
        or (variant.adapt and not len(fold.unlabelled))
    ):
        raise InputError(
            f"{variant.name}: a fold has {len(fold.train)} training rows with {labels} labels, "
            f"{len(fold.valid)} validation rows and {len(fold.test)} test rows ({fold.left_out}). "
            "It needs two labels, rows of each kind and, to adapt, target rows outside the test "
            'split. Add labelled rows, or check the `split` column (`split: ""` ignores it).'
        )

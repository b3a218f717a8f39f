"""Dealing rows into parts that keep their units whole and their labels in proportion."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Parts = NDArray[np.float64]  # a part's number for each row of the pool, and NaN for the others

LARGE_UNIT_SHARE, LARGE_UNIT_ROWS = 0.01, 5  # beyond both, chance no longer evens the parts out


def largest_share(docs: pd.DataFrame, pool: Mask, unit: str) -> float:
    """The share of the pool in its largest unit, or 0 if that is small."""
    largest = np.bincount(docs[unit].to_numpy()[pool]).max(initial=0)
    is_large = largest > max(LARGE_UNIT_ROWS, LARGE_UNIT_SHARE * pool.sum())
    return float(largest / pool.sum()) if is_large else 0.0


def deal(docs: pd.DataFrame, pool: Mask, unit: str, count: int) -> Parts:
    if largest_share(docs, pool, unit):
        return _deal_largest_first(docs, pool, unit, count)
    return np.floor(positions(docs, pool, unit, seed=0) * count)


def positions(docs: pd.DataFrame, pool: Mask, unit: str | None, seed: int) -> NDArray[np.float64]:
    """Lay the pool's units out at random over [0, 1), each kind of label evenly; NaN elsewhere.

    Any interval is then a stratified sample that keeps its units whole.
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


def _deal_largest_first(docs: pd.DataFrame, pool: Mask, unit: str, count: int) -> Parts:
    """Each unit goes to the part that is shortest of its labels.

    scikit-learn's StratifiedGroupKFold does as much, in about fifty times the time.
    """
    units = pd.factorize(docs[unit].to_numpy()[pool])[0]
    labels = pd.factorize(docs["label"][pool], sort=True, use_na_sentinel=False)[0]
    shares = np.zeros((units.max() + 1, labels.max() + 1))
    np.add.at(shares, (units, labels), 1 / np.bincount(labels)[labels])
    shuffled = np.random.default_rng(0).permutation(len(shares))
    filled, part_of = np.zeros((count, shares.shape[1])), np.zeros(len(shares))
    for index in shuffled[np.argsort(-shares[shuffled].max(axis=1), kind="stable")].tolist():
        # The small constant prefers the emptier of parts that lack these labels alike.
        part_of[index] = part = (filled @ (shares[index] + 1e-12)).argmin()
        filled[part] += shares[index]
    parts = np.full(len(docs), np.nan)
    parts[pool] = part_of[units]
    return parts

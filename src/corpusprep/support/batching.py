"""Batches of similar lengths, so that little work is spent on padding."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]

# A pool this many batches wide is nearly free of padding, yet mixes its rows anew each epoch.
POOL_BATCHES = 50


def budget_batches(lengths: ArrayLike, budget: int) -> list[Rows]:
    """Group rows, longest first, so that rows x longest length stays within `budget` tokens.

    A row longer than the budget is a batch of its own.
    """
    sizes = np.asarray(lengths).clip(min=1)
    order = np.argsort(-sizes, kind="stable")
    longest_first = sizes[order]
    batches, start = [], 0
    while start < len(order):
        count = max(1, budget // longest_first.item(start))
        batches.append(order[start : start + count])
        start += count
    return batches


def unpadded_batches(lengths: ArrayLike, budget: int) -> list[Rows]:
    """As `budget_batches`, but all rows of a batch have one length."""
    sizes = np.asarray(lengths)
    groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    return [group[rows] for group in groups for rows in budget_batches(sizes[group], budget)]


def shuffled_batches(lengths: ArrayLike, size: int, rng: np.random.Generator) -> list[Rows]:
    """One epoch of training batches: each holds rows of similar length; their order is random."""
    sizes = np.asarray(lengths)
    order = rng.permutation(len(sizes))
    batches = []
    for start in range(0, len(order), size * POOL_BATCHES):
        pool = order[start : start + size * POOL_BATCHES]
        by_length = sizes[pool].argsort(kind="stable")
        pool = pool[by_length]
        batches += [pool[i : i + size] for i in range(0, len(pool), size)]
    return [batches[i] for i in rng.permutation(len(batches))]


def pad(
    rows: Sequence[Sequence[int]], fill: int = 0
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return token ids and the mask of real tokens, both (rows, longest length or 1)."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max(initial=1)) < lengths[:, None]
    ids = np.full(mask.shape, fill, dtype=np.int64)
    ids[mask] = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
    return ids, mask


def sample_rows(count: int, most: int) -> Rows:
    """Up to `most` of these many rows, in their order, and the same for every seed."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])

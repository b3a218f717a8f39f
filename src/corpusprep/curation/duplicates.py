"""Near duplicates among the keys of texts, in about linear time and 100 bytes a text."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpusprep.curation.key_file import KeyFile
from corpusprep.curation.keys import CUT_MARK
from corpusprep.support.threads import threaded_map

Hashes = NDArray[np.uint64]
Codes = NDArray[np.int64]
Sketches = NDArray[np.uint8]  # (texts, MINIMA): a byte of each of a text's MinHash minima

SHINGLE_WORDS = 3
THRESHOLD = 0.8
# Four minima make a band, and texts that agree in a band are compared. MinHash so proposes a pair
# at the threshold with probability 1 - (1 - .8 ** 4) ** 16 = .9998.
MINIMA = 64
LEAST_SHARED_MINIMA = 38  # such a pair has them with probability .99996
NEIGHBOURS = 3
LEAST_CUT_WORDS = 6  # fewer than these begin too many texts
CHARACTERS_AT_A_TIME = 250_000  # their hashes then stay in the processor's cache
PAIRS_AT_A_TIME = 400_000  # their keys are read into memory together
MIX = np.uint64(0x9E3779B97F4A7C15)
MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=MINIMA, dtype=np.uint64) * 2 + 1


class Signatures(NamedTuple):
    """What is kept in memory of each key."""

    hashes: Codes  # they hold within one process only
    sketches: Sketches
    heads: Hashes  # of its first six words
    is_cut: NDArray[np.bool_]


def sign(keys: pa.Array) -> Signatures:
    parts = _parts(pc.binary_length(keys).to_numpy())
    sketches, heads = zip(*(_sketch(keys[part]) for part in parts), strict=True)
    hashes = np.fromiter(map(hash, keys.to_pylist()), np.int64, len(keys))
    is_cut = np.asarray(pc.ends_with(keys, CUT_MARK))
    return Signatures(hashes, np.concatenate(sketches), np.concatenate(heads), is_cut)


def duplicate_clusters(signed: list[Signatures], keys: KeyFile) -> Codes:
    """For each key, the first that it is linked to: by a shingle Jaccard of .8, or as its start.

    It empties `signed`, to free its memory.
    """
    hashes, sketches, heads, is_cut = map(np.concatenate, zip(*signed, strict=True))
    signed.clear()
    equal = first_rows(hashes)
    is_first = equal == np.arange(len(equal))
    candidates = _candidates(sketches, np.flatnonzero(is_first))
    del hashes, sketches
    cut_short = _cut_short(keys, heads, is_first, is_cut & is_first)
    blocks = np.array_split(candidates, len(candidates) // PAIRS_AT_A_TIME + 1)
    pairs = np.concatenate([*(_alike(keys, block, len(equal)) for block in blocks), cut_short])
    return first_rows(components(pairs, len(equal))[equal])


def first_rows(values: Any) -> Codes:
    """For each value, the place of the first that equals it."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def components(pairs: Codes, size: int) -> Codes:
    """Number `size` items so that the two of each pair, shaped (pairs, 2), share a number."""
    if not len(pairs):
        return np.arange(size)

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _parts(sizes: NDArray[Any]) -> Iterator[slice]:
    part_of = np.cumsum(sizes + 1) // CHARACTERS_AT_A_TIME
    starts = np.flatnonzero(np.diff(part_of, prepend=-1)).tolist()
    return map(slice, starts, [*starts[1:], len(sizes)])


def _shingles(texts: pa.Array) -> tuple[Hashes, Codes]:
    """A hash for the shingle that starts at each word of each text, and each text's word count."""
    split = pc.split_pattern(texts, " ")
    words = pc.dictionary_encode(split.flatten())
    vocabulary = words.dictionary.to_numpy(zero_copy_only=False)
    hashes = pd.util.hash_array(vocabulary, categorize=False)[words.indices]
    lengths = pc.list_value_length(split).to_numpy()
    starts = np.cumsum(lengths) - lengths
    left = np.repeat(starts + lengths, lengths) - np.arange(len(hashes))
    shingles = hashes
    for offset in range(1, SHINGLE_WORDS):
        shingles = shingles * MIX + np.roll(hashes, -offset) * (left > offset)
    # A text's last words start no shingle; repeating its first shingle there changes no set.
    return np.where(left >= SHINGLE_WORDS, shingles, np.repeat(shingles[starts], lengths)), lengths


def _sketch(texts: pa.Array) -> tuple[Sketches, Hashes]:
    """Also returns a hash of each text's first six words."""
    shingles, lengths = _shingles(texts)
    starts = np.cumsum(lengths) - lengths
    minima = np.array([np.minimum.reduceat(shingles * factor, starts) for factor in MULTIPLIERS])
    second_starts = starts + np.minimum(SHINGLE_WORDS, lengths - 1)
    second = shingles[second_starts]
    return (minima.T >> 24).astype(np.uint8, order="C"), shingles[starts] * MIX + second


def _candidates(sketches: Sketches, rows: Codes) -> Codes:
    """Pair each of `rows` with a few of those in its bucket: pairing all would be quadratic."""
    bands, count = sketches.view(np.uint32), len(sketches)
    row_bits = count.bit_length()

    def pairs_in(band: int) -> Codes:
        # Within a bucket, the next band puts the likest texts side by side. The row fills the
        # lowest bits, since sorting numbers is many times quicker than finding their order.
        ranks = bands[rows, band].astype(np.uint64) << 32 | bands[rows, (band + 1) % bands.shape[1]]
        ranks = np.sort(ranks >> row_bits << row_bits | rows.view(np.uint64))
        order = (ranks & (1 << row_bits) - 1).view(np.int64)
        buckets, found = (ranks >> 32).astype(np.uint32), []
        for gap in range(1, NEIGHBOURS + 1):
            same = np.flatnonzero(buckets[gap:] == buckets[:-gap])
            for some in np.array_split(same, len(same) // 100_000 + 1):
                first, second = order[some], order[some + gap]
                near = (sketches[first] == sketches[second]).sum(axis=1) >= LEAST_SHARED_MINIMA
                found.append((np.minimum(first, second) * count + np.maximum(first, second))[near])
        return np.concatenate(found)

    pairs = np.zeros(0, np.int64)
    for more in threaded_map(pairs_in, range(bands.shape[1])):
        pairs = pd.unique(np.concatenate([pairs, more]))
    return np.column_stack(np.divmod(np.sort(pairs), count))


def _alike(keys: KeyFile, pairs: Codes, count: int) -> Codes:
    """The pairs whose sets of shingles have a Jaccard similarity of the threshold or more."""
    involved = np.zeros(count, bool)
    involved[pairs] = True
    texts, places = keys.filter(involved).combine_chunks(), (np.cumsum(involved) - 1)[pairs]

    def check(part: slice) -> Codes:
        shingles, lengths = _shingles(texts.take(places[part].ravel()))
        owners, codes = np.repeat(np.arange(len(lengths)), lengths), pd.factorize(shingles)[0]
        union = _count_distinct(codes, owners // 2)
        shared = _count_distinct(codes, owners).reshape(-1, 2).sum(axis=1) - union
        return pairs[part][shared >= THRESHOLD * union - 1e-9]

    sizes = pc.binary_length(texts).to_numpy()[places].sum(axis=1)
    return np.concatenate([pairs[:0], *threaded_map(check, _parts(sizes))])


def _count_distinct(codes: Codes, sets: Codes) -> Codes:
    return np.bincount(pd.unique(sets * len(codes) + codes) // len(codes))


def _cut_short(
    keys: KeyFile, heads: Hashes, is_first: NDArray[np.bool_], cut: NDArray[np.bool_]
) -> Codes:
    """Pair each text that was cut short with one that starts as it does, a whole one if any."""
    related = pd.Series(heads).isin(heads[cut]).to_numpy() & is_first
    texts = sorted(zip(keys.filter(related).to_pylist(), np.flatnonzero(related), strict=True))
    pairs = []
    for text, row in texts:
        start = text.removesuffix(CUT_MARK).rpartition(" ")[0]  # its last word may be a part of one
        if cut[row] and start.count(" ") + 1 >= LEAST_CUT_WORDS:
            place = bisect_left(texts, (start,))
            near = texts[place : place + 2 * NEIGHBOURS]
            others = [other for key, other in near if key.startswith(start) and other != row]
            if others:
                pairs.append((row, min(others, key=lambda other: cut[other])))
    return np.array(pairs, np.int64).reshape(-1, 2)

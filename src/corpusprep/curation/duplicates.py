"""Exact and near duplicates among normalized texts, in about linear time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Codes = NDArray[np.int64]

SHINGLE_WORDS = 3
THRESHOLD = 0.8
# MinHash proposes a pair at the threshold with probability 1 - (1 - .8 ** 4) ** 16 = .9998.
BANDS, BAND_ROWS = 16, 4
NEIGHBOURS = 3
# Of its 64 minima, a pair at the threshold shares this many with probability .99996.
LEAST_SHARED_MINIMA = 38
CHARACTERS_AT_A_TIME = 250_000  # their hashes then stay in the processor's cache
MIX = np.uint64(0x9E3779B97F4A7C15)


def duplicate_key(docs: pd.DataFrame) -> "pd.Series[str]":
    """What exact duplicates share. Texts of links or emoji normalize to nothing, yet differ."""
    return docs["text_norm"].mask(docs["text_norm"] == "", docs["text"])


def duplicate_clusters(keys: "pd.Series[str]") -> Codes:
    """Number the texts so that those linked by a shingle Jaccard of .8 or more share a number."""
    encoded = pa.table({"key": keys})["key"].combine_chunks().dictionary_encode()
    texts = encoded.dictionary
    sizes = pc.binary_length(texts).to_numpy()
    bands = np.empty((BANDS, len(texts)), np.uint64)
    sketches = np.empty((len(texts), BANDS * BAND_ROWS), np.uint8)
    for part in _parts(sizes):
        bands[:, part], sketches[part] = _min_hashes(texts[part])
    pairs = _candidates(bands, sketches)
    alike = np.zeros(len(pairs), bool)
    for part in _parts(sizes[pairs].sum(axis=1)):
        alike[part] = _are_alike(texts, pairs[part])
    return components(pairs[alike], len(texts))[encoded.indices.to_numpy()]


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


def _min_hashes(texts: pa.Array) -> tuple[Hashes, NDArray[np.uint8]]:
    """Texts that are alike probably agree in one of their bands, shaped (BANDS, texts).

    Also returns their sketches, a byte of each minimum, shaped (texts, minima).
    """
    shingles, lengths = _shingles(texts)
    starts = np.cumsum(lengths) - lengths
    multipliers = np.random.default_rng(0).integers(2**63, size=BANDS * BAND_ROWS, dtype=np.uint64)
    minima = np.array([np.minimum.reduceat(shingles * m, starts) for m in multipliers * 2 + 1])
    bands = np.zeros((BANDS, len(texts)), np.uint64)
    for row in range(BAND_ROWS):
        bands = bands * MIX + minima[row::BAND_ROWS]
    return bands, (minima.T >> 24).astype(np.uint8)


def _candidates(bands: Hashes, sketches: NDArray[np.uint8]) -> Codes:
    """Pair a text with a few of those in its bucket: pairing all would be quadratic."""
    count, pairs = bands.shape[1], []
    for band, following in zip(bands, [*bands[1:], bands[0]], strict=True):
        crowded = np.flatnonzero(pd.Series(band).duplicated(keep=False))
        # Within a bucket, the next band puts the likest texts side by side.
        order = crowded[np.lexsort((following[crowded], band[crowded]))]
        for gap in range(1, NEIGHBOURS + 1):
            same = band[order[gap:]] == band[order[:-gap]]
            first, second = order[:-gap][same], order[gap:][same]
            near = (sketches[first] == sketches[second]).sum(axis=1) >= LEAST_SHARED_MINIMA
            pairs.append((np.minimum(first, second) * count + np.maximum(first, second))[near])
    return np.column_stack(np.divmod(np.sort(pd.unique(np.concatenate(pairs))), count))


def _are_alike(texts: pa.Array, pairs: Codes) -> NDArray[np.bool_]:
    """Whether the Jaccard similarity of each pair's sets of shingles reaches the threshold."""
    shingles, lengths = _shingles(texts.take(pairs.ravel()))
    owners = np.repeat(np.arange(pairs.size), lengths)
    codes = pd.factorize(shingles)[0]

    def count_distinct(sets: Codes) -> Codes:
        return np.bincount(pd.unique(sets * len(codes) + codes) // len(codes))

    union = count_distinct(owners // 2)
    shared = count_distinct(owners).reshape(-1, 2).sum(axis=1) - union
    return shared >= THRESHOLD * union - 1e-9

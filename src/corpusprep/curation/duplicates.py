"""Exact and near duplicates among normalized texts, in about linear time."""

from functools import lru_cache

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
TEXTS_AT_A_TIME = 1_000
MIX = np.uint64(0x9E3779B97F4A7C15)


def duplicate_key(docs: pd.DataFrame) -> "pd.Series[str]":
    """What exact duplicates share. Texts of links or emoji normalize to nothing, yet differ."""
    return docs["text_norm"].mask(docs["text_norm"] == "", docs["text"])


def duplicate_clusters(keys: "pd.Series[str]") -> Codes:
    """Number the texts so that those linked by a shingle Jaccard of .8 or more share a number."""
    encoded = pa.table({"key": keys})["key"].combine_chunks().dictionary_encode()
    distinct = encoded.dictionary
    bands = np.concatenate(
        [
            _band_hashes(distinct[start : start + TEXTS_AT_A_TIME])
            for start in range(0, len(distinct), TEXTS_AT_A_TIME)
        ]
    )

    @lru_cache(maxsize=4_096)
    def shingles(index: int) -> set[tuple[str, ...]]:
        words = distinct[index].as_py().split()
        runs = zip(*(words[offset:] for offset in range(SHINGLE_WORDS)), strict=False)
        return set(runs) or {tuple(words)}

    def alike(first: int, second: int) -> bool:
        shared = len(shingles(first) & shingles(second))
        return shared >= THRESHOLD * (len(shingles(first)) + len(shingles(second)) - shared) - 1e-9

    pairs = np.array([pair for pair in _candidates(bands).tolist() if alike(*pair)], np.int64)
    return components(pairs.reshape(-1, 2), len(distinct))[encoded.indices.to_numpy()]


def components(pairs: Codes, size: int) -> Codes:
    """Number `size` items so that the two of each pair, shaped (pairs, 2), share a number."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _band_hashes(texts: pa.Array) -> Hashes:
    """Shape (texts, BANDS): texts that are alike probably agree in one column or more."""
    split = pc.split_pattern(texts, " ")
    words = pc.dictionary_encode(split.flatten())
    hashes = pd.util.hash_array(words.dictionary.to_numpy(zero_copy_only=False))[words.indices]
    lengths = pc.list_value_length(split).to_numpy()
    starts = np.cumsum(lengths) - lengths
    left = np.repeat(starts + lengths, lengths) - np.arange(len(hashes))
    shingles = hashes
    for offset in range(1, SHINGLE_WORDS):
        shingles = shingles * MIX + np.roll(hashes, -offset) * (left > offset)
    # A text's last words start no shingle; repeating its first shingle there changes no minimum.
    shingles = np.where(left >= SHINGLE_WORDS, shingles, np.repeat(shingles[starts], lengths))

    multipliers = np.random.default_rng(0).integers(2**63, size=BANDS * BAND_ROWS, dtype=np.uint64)
    bands = np.zeros((BANDS, len(texts)), np.uint64)
    for index, multiplier in enumerate(multipliers * 2 + 1):
        band = index // BAND_ROWS
        bands[band] = bands[band] * MIX + np.minimum.reduceat(shingles * multiplier, starts)
    return bands.T


def _candidates(bands: Hashes) -> Codes:
    """Pair a text with a few of those in its bucket: pairing all would be quadratic."""
    pairs = []
    for band in range(BANDS):
        # Within a bucket, the next band puts the likest texts side by side.
        order = np.lexsort((bands[:, (band + 1) % BANDS], bands[:, band]))
        keys = bands[order, band]
        for gap in range(1, NEIGHBOURS + 1):
            same = keys[gap:] == keys[:-gap]
            pairs.append(np.column_stack([order[:-gap][same], order[gap:][same]]))
    return np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0)

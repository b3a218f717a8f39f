"""Chunks, which stand between the spaces of a text. Most recur, so each is worked on once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MAX_CACHED = 2**19  # about 70 MB


class Chunks:
    """All the texts' chunks in a row: each is `distinct[codes[i]]`, and from text `rows[i]`."""

    def __init__(self, texts: pa.ChunkedArray, normalized: bool = False) -> None:
        # Splitting at ASCII's spaces alone takes half the time, and normalized text has no other.
        split = pc.ascii_split_whitespace if normalized else pc.utf8_split_whitespace
        self.lists = split(texts.combine_chunks())
        encoded = self.lists.values.dictionary_encode()
        self.distinct, self.codes = encoded.dictionary, encoded.indices

    @property
    def rows(self) -> pa.Array:
        return self.lists.value_parent_indices()

    @cached_property
    def _strings(self) -> list[str]:
        return list(self.distinct.to_pylist())

    def total(self, per_chunk: pa.Array | np.ndarray) -> np.ndarray:
        """For each text, the sum over its chunks of a whole number for each distinct one."""
        sums = np.cumsum(np.asarray(per_chunk, np.int64)[self.codes.to_numpy()])
        return np.diff(np.concatenate([[0], sums])[self.lists.offsets.to_numpy()])

    def rewritten(self, rewrite: Callable[[str], str]) -> pa.Array:
        """Each text as its rewritten chunks, with nothing between them."""
        pieces = pa.array(list(map(rewrite, self._strings)), self.distinct.type)
        lists = pa.ListArray.from_arrays(self.lists.offsets, pieces.take(self.codes))
        return pc.binary_join(lists, pa.scalar("", pieces.type))


def rewrite_matching[Column: (pa.Array, pa.ChunkedArray)](
    texts: Column, pattern: str, rewrite: Callable[[str], str]
) -> Column:
    """Rewrite the texts in which Arrow's regular expressions (RE2) find `pattern`."""
    if isinstance(texts, pa.ChunkedArray):
        chunks = [rewrite_matching(chunk, pattern, rewrite) for chunk in texts.chunks]
        return pa.chunked_array(chunks, texts.type)
    matches = pc.match_substring_regex(texts, pattern)
    if not matches.true_count:
        return texts
    rewritten = [rewrite(text) for text in texts.filter(matches).to_pylist()]
    return pc.replace_with_mask(texts, matches, pa.array(rewritten, texts.type))


class _Cache[T](dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, key: str) -> T:
        if len(self) >= MAX_CACHED:
            self.clear()
        self[key] = answer = self.function(key)
        return answer


def cached[T](function: Callable[[str], T]) -> Callable[[str], T]:
    """As `lru_cache`, but a hit is a plain lookup, and a full cache is emptied whole."""
    return _Cache(function).__getitem__

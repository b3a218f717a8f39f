"""Chunks, which stand between the spaces of a text. Most recur, so each is worked on once."""

from collections.abc import Callable
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

T = TypeVar("T")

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

    def rewritten(self, rewrite: Callable[[str], str]) -> pa.Array:
        """Each text as its rewritten chunks, with nothing between them."""
        pieces = pa.array(list(map(rewrite, self.distinct.to_pylist())), self.distinct.type)
        lists = pa.ListArray.from_arrays(self.lists.offsets, pieces.take(self.codes))
        return pc.binary_join(lists, pa.scalar("", pieces.type))


class _Cache(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, key: str) -> T:
        if len(self) >= MAX_CACHED:
            self.clear()
        self[key] = answer = self.function(key)
        return answer


def cached(function: Callable[[str], T]) -> Callable[[str], T]:
    """As `lru_cache`, but a hit is a plain lookup, and a full cache is emptied whole."""
    return _Cache(function).__getitem__

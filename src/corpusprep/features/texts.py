"""Documents' texts as each kind of model reads them, worked out once and shared by every fit."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from corpusprep.annotation.markup import visible_text
from corpusprep.annotation.normalize import WORD_OR_MARK
from corpusprep.support.chunks import Chunks
from corpusprep.support.links import LINK


class Texts:
    def __init__(self, docs: pd.DataFrame, device: str, frozen_cache: Path | None = None) -> None:
        self.docs, self.device, self.frozen_cache = docs, device, frozen_cache
        self.kept: dict[str, tuple[object, Any]] = {}

    def remember[T](self, kind: str, key: object, make: Callable[[], T]) -> T:
        """Keep the latest value of each kind. Fits come sorted, so that is enough."""
        if kind not in self.kept or self.kept[kind][0] != key:
            self.kept[kind] = key, make()
        value: T = self.kept[kind][1]
        return value

    def read(self, reading: str) -> list[str]:
        """`reading` is normalized, visible, masked or raw."""
        if reading in ("normalized", "raw"):
            return self.docs["text" if reading == "raw" else "text_norm"].tolist()
        texts = visible_text(pa.chunked_array([self.docs["text"].tolist()], pa.large_string()))
        if reading == "visible":
            return texts.to_pylist()
        return [text.rstrip() for text in Chunks(texts).rewritten(_masked).to_pylist()]


def split_words(texts: list[str], reading: str, limit: int) -> list[list[str]]:
    if reading == "normalized":
        return [text.split(maxsplit=limit)[:limit] for text in texts]
    tokens = (islice(WORD_OR_MARK.finditer(text.lower()), limit) for text in texts)
    return [[token[0] for token in text] for text in tokens]


def _masked(chunk: str) -> str:
    """Link addresses and layout tell where a text was collected, not whether it is true."""
    return "".join(f"{word} " for word in LINK.sub(" URL ", chunk).split())

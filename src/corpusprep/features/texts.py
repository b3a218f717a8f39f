"""Documents' texts as each kind of model reads them, worked out once and shared by every fit."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from corpusprep.annotation.chunks import Chunks
from corpusprep.annotation.normalize import LINK, normalize_text
from corpusprep.experiments.variants import BASELINE_WORDS, Variant
from corpusprep.features.inputs import Inputs
from corpusprep.features.words import SENTENCE_END, split_words

if TYPE_CHECKING:
    from corpusprep.features.terms import TermCounts

T = TypeVar("T")

LOADED = ("tokenizer", "frozen layers")


class Texts:
    def __init__(self, docs: pd.DataFrame, device: str, cache: Path | None = None) -> None:
        self.docs, self.device, self.cache = docs, device, cache
        self.kept: dict[str, tuple[object, Any]] = {}

    def following(self, docs: pd.DataFrame) -> "Texts":
        """For other documents, with the backbone that is already loaded."""
        texts = Texts(docs, self.device, self.cache)
        texts.kept = {kind: self.kept[kind] for kind in LOADED if kind in self.kept}
        return texts

    def remember(self, kind: str, key: object, make: Callable[[], T]) -> T:
        """Keep the latest value of each kind. Fits come sorted, so that is enough."""
        if kind not in self.kept or self.kept[kind][0] != key:
            self.kept[kind] = key, make()
        value: T = self.kept[kind][1]
        return value

    def words(self, variant: Variant) -> list[list[str]]:
        return self.remember("words", view(variant), lambda: self._words(variant))

    def term_counts(self, variant: Variant) -> "TermCounts":
        from corpusprep.features.terms import TermCounts

        reader = replace(variant, model="logreg", max_tokens=BASELINE_WORDS)
        return self.remember("term counts", view(reader), lambda: TermCounts(self._words(reader)))

    def subwords(self, variant: Variant) -> Inputs:
        """A backbone's tokens, and the output of its frozen layers. Pooled, a text is one token."""
        from corpusprep.detectors.backbone import Subwords
        from corpusprep.features.frozen import FrozenLayers

        name = variant.backbone or ""
        key = (view(variant), name, variant.layers, variant.trainable, variant.pooled)

        def encode() -> Inputs:
            tokenize = self.remember("tokenizer", key, lambda: Subwords(name, variant.max_tokens))
            tokens = tokenize(self._whole(variant))
            if variant.trainable == "all":
                return Inputs(tokens)
            layers = self.remember("frozen layers", key, lambda: FrozenLayers(variant, self.device))
            # Each corpus apart, so that its states are found again beside any other.
            cut = int((~self.docs["target"]).sum())
            frozen = [s for p in (tokens[:cut], tokens[cut:]) for s in layers.states(p, self.cache)]
            return Inputs([[0]] * len(tokens) if variant.pooled else tokens, frozen=frozen)

        return self.remember("subwords", key, encode)

    def pooled(self, variant: Variant) -> NDArray[np.float16]:
        """Shape (documents, dim): the mean states of a frozen `transformer`."""
        return np.concatenate(self.subwords(variant).frozen or [])

    def _words(self, variant: Variant) -> list[list[str]]:
        texts = self._sentences(variant) if variant.model == "han" else self._whole(variant)
        raw = variant.input != "normalized"
        return [split_words(text, variant.max_tokens, raw) for text in texts]

    def _whole(self, variant: Variant) -> list[str]:
        if _reading(variant) != "masked":
            return list(self.docs["text" if variant.input == "raw" else "text_norm"])
        chunks = Chunks(pa.chunked_array([self.docs["text"].tolist()], pa.large_string()))
        return [text.rstrip() for text in chunks.rewritten(_masked).to_pylist()]

    def _sentences(self, variant: Variant) -> list[str]:
        """Sentences are split while the text still has its punctuation."""
        from nltk.tokenize import PunktSentenceTokenizer

        split = PunktSentenceTokenizer().tokenize
        raw = variant.input != "normalized"
        texts = []
        for text in self._whole(variant) if raw else self.docs["text"]:
            lines = text[: 40 * variant.max_tokens].splitlines()
            sentences = [s if raw else normalize_text(s) for line in lines for s in split(line)]
            texts.append(f" {SENTENCE_END} ".join(filter(None, sentences)))
        return texts


def view(variant: Variant) -> tuple[object, ...]:
    """Variants with the same view read the same words."""
    return _reading(variant), variant.max_tokens, variant.model == "han"


def _reading(variant: Variant) -> str:
    return "masked" if (variant.input, variant.protocol) == ("raw", "strict") else variant.input


def _masked(chunk: str) -> str:
    """Link addresses and layout tell where a text was collected, not whether it is true."""
    return "".join(f"{word} " for word in LINK.sub(" URL ", chunk).split())

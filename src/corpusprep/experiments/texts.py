"""Documents' texts as each kind of model reads them, worked out once and shared by every fit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from corpusprep.annotators.normalize import LINK, normalize_text
from corpusprep.detectors.inputs import Inputs
from corpusprep.detectors.vocabulary import SENTENCE_END, split_words
from corpusprep.experiments.variants import Variant

T = TypeVar("T")


class Texts:
    def __init__(self, docs: pd.DataFrame, device: str, cache: Path | None = None) -> None:
        self.docs, self.device, self.cache = docs, device, cache
        self.kept: dict[str, tuple[object, Any]] = {}

    def remember(self, kind: str, key: object, make: Callable[[], T]) -> T:
        """Keep the latest value of each kind. Fits come sorted, so that is enough."""
        if kind not in self.kept or self.kept[kind][0] != key:
            self.kept[kind] = key, make()
        value: T = self.kept[kind][1]
        return value

    def words(self, variant: Variant) -> list[list[str]]:
        def split() -> list[list[str]]:
            texts = self._sentences(variant) if variant.model == "han" else self._whole(variant)
            return [split_words(text, variant.max_tokens, variant.input == "raw") for text in texts]

        return self.remember("words", view(variant), split)

    def subwords(self, variant: Variant) -> Inputs:
        """A backbone's tokens, and the output of its frozen layers."""
        from corpusprep.detectors.backbone import frozen_states, tokenize

        name = variant.backbone or ""

        def encode() -> Inputs:
            tokens = tokenize(name, self._whole(variant), variant.max_tokens)
            frozen = frozen_states(name, variant.trainable, tokens, self.device, self.cache)
            return Inputs(tokens, frozen=frozen)

        return self.remember("subwords", (view(variant), name, variant.trainable), encode)

    def _whole(self, variant: Variant) -> list[str]:
        if variant.input != "raw":
            return list(self.docs["text_norm"])
        if variant.protocol == "published":
            return list(self.docs["text"])
        # Link addresses and layout tell where a text was collected, not whether it is true.
        return [" ".join(LINK.sub(" URL ", text).split()) for text in self.docs["text"]]

    def _sentences(self, variant: Variant) -> list[str]:
        """Sentences are split while the text still has its punctuation."""
        from nltk.tokenize import PunktSentenceTokenizer

        split = PunktSentenceTokenizer().tokenize
        raw = variant.input == "raw"
        texts = []
        for text in self._whole(variant) if raw else self.docs["text"]:
            lines = text[: 40 * variant.max_tokens].splitlines()
            sentences = [s if raw else normalize_text(s) for line in lines for s in split(line)]
            texts.append(f" {SENTENCE_END} ".join(filter(None, sentences)))
        return texts


def view(variant: Variant) -> tuple[object, ...]:
    """Variants with the same view read the same words."""
    tidied = variant.input == "raw" and variant.protocol == "strict"
    return variant.input, tidied, variant.max_tokens, variant.model == "han"

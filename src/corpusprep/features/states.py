"""A backbone's tokens, and the output of its frozen layers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusprep.curation.splits import Fold
from corpusprep.features.featurizer import Featurizer, learnt, moments
from corpusprep.features.inputs import BackboneSettings, Inputs
from corpusprep.features.texts import Texts


@dataclass
class BackboneStates(Featurizer):
    """Pooled states are standardized, since a few dimensions dwarf the rest and say little."""

    reading: str
    limit: int
    backbone: BackboneSettings
    mean: list[float] = learnt()
    scale: list[float] = learnt()
    target_mean: list[float] = learnt()  # takes the place of `mean` on a target's rows

    def fit(self, texts: Texts, fold: Fold) -> None:
        if self.backbone.pooled:
            states = self.pooled(texts)
            self.mean, self.scale = moments(states[fold.train])
            self.target_mean = moments(states[fold.unlabelled])[0] if len(fold.unlabelled) else []

    def transform(self, texts: Texts) -> Inputs:
        inputs = self._encoded(texts)
        if not self.backbone.pooled:
            return inputs
        means = np.array([self.mean, self.target_mean or self.mean])
        in_target = texts.docs["target"].to_numpy(int)
        states = (np.array(inputs.frozen) - means[in_target, None]) / self.scale
        return replace(inputs, frozen=list(states.clip(-100, 100).astype(np.float16)))

    def pooled(self, texts: Texts) -> NDArray[np.float16]:
        """Shape (documents, dim)."""
        return np.concatenate(self._encoded(texts).frozen or [])

    def _encoded(self, texts: Texts) -> Inputs:
        def encode() -> Inputs:
            tokens = self._tokenizer(texts.read(self.reading))
            if self.backbone.trainable == "all":
                return Inputs(tokens)
            frozen = []
            # Each corpus apart, so that its states are found again beside any other.
            for rows in texts.docs.groupby("corpus", sort=False).indices.values():
                part = tokens[rows[0] : rows[-1] + 1]
                frozen += self._frozen_layers.states(part, texts.device, texts.frozen_cache)
            return Inputs([[0]] * len(tokens) if self.backbone.pooled else tokens, frozen=frozen)

        return texts.remember("backbone states", self, encode)

    @cached_property
    def _tokenizer(self) -> Any:
        from corpusprep.features.backbone import Subwords

        return Subwords(self.backbone.name, self.limit)

    @cached_property
    def _frozen_layers(self) -> Any:
        from corpusprep.features.frozen import FrozenLayers

        return FrozenLayers(self.backbone)

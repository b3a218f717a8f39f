"""A backbone's tokens, and the output of its frozen layers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.curation.splits import Fold
from corpusprep.features.featurizer import Featurizer, learnt, moments
from corpusprep.features.inputs import BackboneSettings, Inputs
from corpusprep.features.shift import fit_boundary, in_target, probe_scores, target_shares
from corpusprep.features.texts import Texts
from corpusprep.support.batching import Rows, sample_rows

BLOCK_ROWS = 2_048  # bounds what is held in full precision
MAX_SCALING_ROWS = 5_000
MAX_DEVIATIONS = 100


@dataclass
class _FromBackbone(Featurizer):
    """Pooled states are standardized, since a few dimensions dwarf the rest and say little."""

    reading: str
    limit: int
    backbone: BackboneSettings
    mean: list[float] = learnt()
    scale: list[float] = learnt()

    def pooled(self, texts: Texts, rows: Rows | None = None) -> NDArray[np.float16]:
        """Shape (rows, dim), or with each layer's states (rows, layers * dim)."""
        states = self._encoded(texts).frozen or []
        chosen = states if rows is None else [states[row] for row in rows.tolist()]
        return np.stack(chosen).reshape(len(chosen), -1)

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
            return Inputs([[0]] * len(tokens) if self.backbone.pooling else tokens, frozen=frozen)

        return texts.remember("backbone states", self, encode)

    @cached_property
    def _tokenizer(self) -> Any:
        from corpusprep.features.backbone import Subwords

        return Subwords(self.backbone.name, self.limit)

    @cached_property
    def _frozen_layers(self) -> Any:
        from corpusprep.features.frozen import FrozenLayers

        return FrozenLayers(self.backbone)


@dataclass
class BackboneStates(_FromBackbone):
    """For a network."""

    target_mean: list[float] = learnt()  # takes the place of `mean` on texts like the target's
    boundary: list[float] = learnt()  # which tells them from the source's

    def fit(self, texts: Texts, fold: Fold) -> None:
        if not self.backbone.pooling:
            return
        self.mean, self.scale = moments(self.pooled(texts, fold.train))
        if len(fold.unlabelled):
            labels = pd.factorize(texts.docs["label"].iloc[fold.train])[0]
            source, target = (
                self._standardized(self.pooled(texts, rows))
                for rows in (fold.train, fold.unlabelled)
            )
            # The part of the shift that other shares of the classes would explain is left in.
            class_means = pd.DataFrame(source).groupby(labels).mean().to_numpy()
            shares = target_shares(probe_scores(source, labels, target))
            shift = target.mean(axis=0) - shares @ class_means
            self.target_mean = (self.mean + shift * self.scale).tolist()
            self.boundary = fit_boundary(source, target)

    def _standardized(self, states: NDArray[np.floating]) -> NDArray[np.float64]:
        return np.asarray((states - np.array(self.mean)) / self.scale)

    def transform(self, texts: Texts) -> Inputs:
        inputs = self._encoded(texts)
        if not self.backbone.pooling:
            return inputs
        states = self._standardized(self.pooled(texts))
        if self.target_mean:
            shift = self._standardized(np.array(self.target_mean))
            states[in_target(states, self.boundary)] -= shift
        states = states.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS).astype(np.float16)
        return replace(inputs, frozen=list(states[:, None]))


@dataclass
class LayerMeans(_FromBackbone):
    """For `auto`: a text's mean state at each layer, all together scaled to length 1."""

    def fit(self, texts: Texts, fold: Fold) -> None:
        rows = fold.train[sample_rows(len(fold.train), MAX_SCALING_ROWS)]
        self.mean, self.scale = moments(self.pooled(texts, rows).astype(np.float32))

    def transform(self, texts: Texts) -> Inputs:
        states = self._encoded(texts).frozen or []
        mean, scale = np.array([self.mean, self.scale], np.float32).reshape(2, *states[0].shape)
        scaled = np.empty((len(states), *mean.shape), np.float16)
        for start in range(0, len(states), BLOCK_ROWS):
            block = (np.array(states[start : start + BLOCK_ROWS], np.float32) - mean) / scale
            block /= np.linalg.norm(block, axis=(1, 2), keepdims=True).clip(min=1e-6)
            scaled[start : start + BLOCK_ROWS] = block
        return Inputs(layer_means=scaled)

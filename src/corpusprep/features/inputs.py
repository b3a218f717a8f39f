"""A corpus as numbers, and batches of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corpusprep.support.batching import Rows, pad

if TYPE_CHECKING:  # a job of baselines never imports torch
    from torch import Tensor


RESERVED_WORDS = ("<pad>", "<unknown>", "¶")
UNKNOWN_ID, SENTENCE_END_ID = 1, 2
COUNTS = ("n_words", "n_unique_words", "n_letters", "n_stopwords")
SENTIMENT = ("polarity", "subjectivity")


@dataclass(frozen=True)
class BackboneSettings:
    name: str
    layers: int | None = None
    trainable: str | int = "none"
    # Only the mean over a text's tokens is read: of the `last` layer, or of `each`.
    pooling: str | None = None
    precision: str = "float32"  # in which the frozen layers run; or int8


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # (batch, tokens), padded on the right
    mask: Tensor  # (batch, tokens), true on real tokens
    features: Tensor | None  # (batch, features)
    frozen: Tensor | None  # (batch, tokens, dim): the output of a backbone's frozen layers


@dataclass(frozen=True)
class Inputs:
    """A row of each for every text."""

    tokens: Sequence[Sequence[int]] = ()
    features: NDArray[np.float32] | None = None
    frozen: Sequence[NDArray[np.float16]] | None = None  # each (tokens, dim)
    layer_means: NDArray[np.float16] | None = None  # (rows, layers, dim)
    terms: Any = None  # a sparse TF-IDF matrix
    texts: Sequence[str] = ()  # for a user's own pipeline
    vocabulary: Sequence[str] = ()  # what `tokens` number, without a backbone

    @classmethod
    def joined(cls, parts: Sequence[Inputs]) -> Inputs:
        """Each featurizer fills fields of its own, but `features` of several stand side by side."""
        values: dict[str, Any] = {}
        for key in fields(cls):
            for part in parts:
                if getattr(part, key.name) is not key.default:
                    values[key.name] = getattr(part, key.name)
        if features := [part.features for part in parts if part.features is not None]:
            values["features"] = np.hstack(features)
        return cls(**values)

    @cached_property
    def lengths(self) -> Rows:
        return np.array([len(row) for row in self.tokens])

    def batch(self, rows: Rows, device: str) -> Batch:
        import torch

        def tensor(array: NDArray[Any]) -> Tensor:
            return torch.from_numpy(array).to(device)

        ids, mask = pad([self.tokens[row] for row in rows.tolist()])
        features = None if self.features is None else tensor(self.features[rows])
        frozen = None
        if self.frozen is not None:
            states = np.zeros((*mask.shape, self.frozen[0].shape[1]), np.float16)
            states[mask] = np.concatenate([self.frozen[row] for row in rows.tolist()])
            frozen = tensor(states).float()
        return Batch(tensor(ids), tensor(mask), features, frozen)

"""A corpus as numbers, and batches of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corpusprep.support.batching import Rows, pad

if TYPE_CHECKING:  # a job of baselines never imports torch
    from torch import Tensor


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # (batch, tokens), padded on the right
    mask: Tensor  # (batch, tokens), true on real tokens
    features: Tensor | None  # (batch, features)
    frozen: Tensor | None  # (batch, tokens, dim): the output of a backbone's frozen layers


@dataclass(frozen=True)
class Inputs:
    """A row of each for every text."""

    tokens: Sequence[Sequence[int]]
    features: NDArray[np.float32] | None = None
    frozen: Sequence[NDArray[np.float16]] | None = None  # each (tokens, dim)
    terms: Any = None  # TF-IDF, for `blend`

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

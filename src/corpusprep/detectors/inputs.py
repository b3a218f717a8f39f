"""A corpus as numbers, and batches of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from corpusprep.batching import Rows, pad

if TYPE_CHECKING:  # a job of baselines never imports torch
    from torch import Tensor


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # (batch, tokens), padded on the right
    mask: Tensor  # (batch, tokens), true on real tokens
    features: Tensor  # (batch, features)
    frozen: Tensor | None  # (batch, tokens, dim): the output of a backbone's frozen layers


class Inputs:
    """`frozen`, if given, holds a row per token, text after text."""

    def __init__(
        self,
        tokens: Sequence[Sequence[int]],
        features: NDArray[np.float32] | None = None,
        frozen: NDArray[np.float16] | None = None,
    ) -> None:
        self.tokens, self.frozen = tokens, frozen
        self.features = np.zeros((len(tokens), 0), np.float32) if features is None else features
        self.lengths = np.array([len(row) for row in tokens])
        self.starts = np.cumsum(self.lengths) - self.lengths

    def places(self, rows: Rows, mask: NDArray[np.bool_]) -> Rows:
        """The rows of `frozen` that belong to a batch's real tokens."""
        return np.asarray((self.starts[rows, None] + np.arange(mask.shape[1]))[mask])

    def batch(self, rows: Rows, device: str) -> Batch:
        import torch

        ids, mask = pad([self.tokens[row] for row in rows.tolist()])
        frozen = None
        if self.frozen is not None:
            states = np.zeros((*mask.shape, self.frozen.shape[1]), np.float16)
            states[mask] = self.frozen[self.places(rows, mask)]
            frozen = torch.from_numpy(states).to(device).float()
        tensors = (torch.from_numpy(array).to(device) for array in (ids, mask, self.features[rows]))
        return Batch(next(tensors), next(tensors), next(tensors), frozen)

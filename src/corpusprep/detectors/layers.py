"""What encoders are built from, and those that run only on a backbone.

An encoder is made from `Sizes`. Shapes: states (batch, tokens, dim), zero where padded, and the
batch -> (batch, self.size).
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from corpusprep.features.inputs import Batch


@dataclass(frozen=True)
class Sizes:
    dim: int  # of a token's state
    classes: int
    features: int
    routing: int
    dropout: float
    shared: int
    readout: str  # of READOUTS, for an encoder that has the choice


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask[..., None], -torch.inf).max(dim=1).values


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


READOUTS = {"max": masked_max, "mean": masked_mean}


def convolve(convolution: nn.Conv1d, states: Tensor) -> Tensor:
    """One output for the n-gram that starts at each token."""
    padded = nn.functional.pad(states.transpose(1, 2), (0, convolution.kernel_size[0] - 1))
    return torch.relu(convolution(padded)).transpose(1, 2)


class Dcnn(nn.Module):
    """X-CapsNet's branch for long texts."""

    widths: tuple[int, ...] = (2, 3, 4)
    filters = 64

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.size = len(self.widths) * self.filters
        self.layers: Any = nn.ModuleList(nn.Conv1d(sizes.dim, self.filters, w) for w in self.widths)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return torch.cat([masked_max(convolve(c, states), batch.mask) for c in self.layers], dim=1)


class Mean(nn.Module):
    """Works for every backbone, also one such as GPT-2 whose first token has seen nothing.

    On a frozen backbone, the `shared` layer is all through which one task can teach another.
    """

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.size = sizes.shared or sizes.dim
        self.norm, self.dropout = nn.LayerNorm(sizes.dim), nn.Dropout(sizes.dropout)
        self.shared = nn.Sequential()
        if sizes.shared:
            self.shared.extend([nn.Linear(sizes.dim, sizes.shared), nn.GELU()])

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return self.shared(self.dropout(self.norm(masked_mean(states, batch.mask))))


class Mlp(nn.Module):
    """X-CapsNet's branch for short texts, which reads the features and not the text."""

    size = 32

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        first = nn.Linear(sizes.features, 64)
        self.layers = nn.Sequential(
            first, nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 32)
        )

    def forward(self, states: Tensor | None, batch: Batch) -> Tensor:
        return self.layers(batch.features)

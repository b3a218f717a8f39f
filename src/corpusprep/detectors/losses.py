"""The losses beyond plain cross-entropy, and gradient reversal."""

import math
from typing import Any

import torch
from torch import Tensor, nn


def margin_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Sabour et al.'s loss, on class probabilities: the right one above .9, the rest below .1.

    Shapes: logits (batch, classes), labels (batch) -> (batch).
    """
    shares = logits.float().softmax(dim=1)
    right = nn.functional.one_hot(labels, logits.shape[1]).bool()
    costs = torch.where(right, (0.9 - shares).relu() ** 2, 0.5 * (shares - 0.1).relu() ** 2)
    return costs.sum(dim=1)


class _Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, vectors: Tensor, strength: float) -> Tensor:
        ctx.strength = strength
        return vectors.view_as(vectors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return -ctx.strength * gradients[0], None


def reverse_gradient(vectors: Tensor, strength: float) -> Tensor:
    """The identity going forward; going back, the gradient times -strength (Ganin et al. 2016)."""
    return torch.as_tensor(_Reversal.apply(vectors, strength))


def reversal_strength(progress: float) -> float:
    """2 / (1 + exp(-10 p)) - 1: from 0, while the discriminator knows nothing, to 1."""
    return math.tanh(5 * min(progress, 1.0))

"""A capsule network for text (Yang et al. 2018), routed as Sabour et al. (2017) do."""

import torch
from torch import Tensor, nn

from corpusprep.detectors.layers import Sizes
from corpusprep.features.inputs import Batch

FILTERS = 32
MAPS, DIM = 4, 8  # capsules at each position, and their size
WINDOW = 3
CLASS_DIM = 16


def squash(vectors: Tensor) -> Tensor:
    """Shrink each vector to length |v|^2 / (1 + |v|^2). An epsilon keeps zero's gradient finite."""
    square = vectors.square().sum(dim=-1, keepdim=True)
    return vectors * (square / (1 + square) / torch.sqrt(square + 1e-9))


def route(votes: Tensor, iterations: int) -> Tensor:
    """Routing by agreement. A child whose votes are zero, as padding's are, has no say.

    Shapes: votes (..., children, parents, dim) -> (..., parents, dim).
    """
    agreement = torch.zeros_like(votes[..., :1])
    for iteration in range(iterations):
        parents = squash((agreement.softmax(dim=-2) * votes).sum(dim=-3))
        if iteration < iterations - 1:
            agreement = agreement + (votes * parents.unsqueeze(-3)).sum(dim=-1, keepdim=True)
    return parents


class Encoder(nn.Module):
    """N-gram convolution, primary capsules, convolutional capsules, and a capsule per class.

    Shapes: states (batch, tokens, dim) -> (batch, classes * 16).
    """

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.iterations, self.size = sizes.routing, sizes.classes * CLASS_DIM
        self.ngrams = nn.Conv1d(sizes.dim, FILTERS, 3, padding=1)
        self.primary = nn.Linear(FILTERS, MAPS * DIM)
        # Squashing squares a short vector's length; normalized, three layers of it still learn.
        self.norm = nn.LayerNorm(MAPS * DIM)
        self.local_votes = nn.Parameter(torch.randn(WINDOW * MAPS, DIM, MAPS * DIM) * 0.5)
        self.class_votes = nn.Parameter(torch.randn(MAPS, DIM, self.size) * 0.2)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        keep = batch.mask[..., None, None]
        ngrams = self.ngrams(states.transpose(1, 2)).relu().transpose(1, 2)
        primary = squash(self.norm(self.primary(ngrams)).unflatten(-1, (MAPS, DIM))) * keep

        # Windows move two tokens at a time: (batch, windows, WINDOW * MAPS, DIM).
        padded = nn.functional.pad(primary, (0, 0, 0, 0, 0, WINDOW - 1))
        windows = padded.unfold(1, WINDOW, 2).permute(0, 1, 4, 2, 3).flatten(2, 3)
        votes = torch.einsum("btcd,cde->btce", windows, self.local_votes)
        local = route(votes.unflatten(-1, (MAPS, DIM)), self.iterations)

        # All positions share their weights, and long texts must not outshout short ones.
        votes = torch.einsum("btcd,cde->btce", local, self.class_votes).flatten(1, 2)
        votes = votes * batch.mask.sum(dim=1).rsqrt()[:, None, None]
        return route(votes.unflatten(-1, (-1, CLASS_DIM)), self.iterations).flatten(1)

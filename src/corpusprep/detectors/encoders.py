"""From a text's token states to one vector.

Shapes, for all: states (batch, tokens, dim), zero where padded -> (batch, self.size).
A new encoder is one class here, a line in ENCODERS, and a model's name in settings.BRANCHES.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from corpusprep.detectors.capsules import Capsules
from corpusprep.features.inputs import Batch
from corpusprep.features.words import SENTENCE_END_ID


@dataclass(frozen=True)
class Sizes:
    dim: int
    classes: int
    features: int
    routing: int
    dropout: float


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask[..., None], -torch.inf).max(dim=1).values


def convolve(convolution: nn.Conv1d, states: Tensor) -> Tensor:
    """One output for the n-gram that starts at each token."""
    padded = nn.functional.pad(states.transpose(1, 2), (0, convolution.kernel_size[0] - 1))
    return torch.relu(convolution(padded)).transpose(1, 2)


class Convolutions(nn.Module):
    def __init__(self, dim: int, widths: tuple[int, ...], filters: int) -> None:
        super().__init__()
        self.size = len(widths) * filters
        self.layers: Any = nn.ModuleList(nn.Conv1d(dim, filters, width) for width in widths)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return torch.cat([masked_max(convolve(c, states), batch.mask) for c in self.layers], dim=1)


class Lstm(nn.Module):
    """It reads left to right, so padding reaches no real token and needs no packing."""

    size = 100

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dim, self.size, batch_first=True)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return masked_max(self.lstm(states)[0], batch.mask)


class CnnLstm(nn.Module):
    size = Lstm.size

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(dim, 32, 5)
        self.lstm = nn.LSTM(32, self.size, batch_first=True)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        ngrams = (convolve(self.convolution, states) * batch.mask[..., None]).transpose(1, 2)
        pooled = nn.functional.max_pool1d(ngrams, 2, ceil_mode=True).transpose(1, 2)
        return masked_max(self.lstm(pooled)[0], batch.mask[:, ::2])


class AttentiveGru(nn.Module):
    """Shapes: items (all items of all sequences, dim), lengths (sequences) -> (sequences, 100)."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.gru = nn.GRU(dim, 50, batch_first=True, bidirectional=True)
        self.score = nn.Sequential(nn.Linear(100, 100), nn.Tanh(), nn.Linear(100, 1, bias=False))

    def forward(self, items: Tensor, lengths: Tensor) -> Tensor:
        mask = torch.arange(int(lengths.max()), device=items.device) < lengths[:, None]
        padded = items.new_zeros((*mask.shape, items.shape[-1])).index_put((mask,), items)
        packed = pack_padded_sequence(padded, lengths.cpu(), batch_first=True, enforce_sorted=False)
        states = pad_packed_sequence(self.gru(packed)[0], batch_first=True)[0]
        weights = self.score(states).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
        return torch.sum(weights * states, dim=1)


class Han(nn.Module):
    """Attention over each sentence's words, then over the sentences (Yang et al. 2016)."""

    size = 100

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.words, self.sentences = AttentiveGru(dim), AttentiveGru(self.size)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        after_end = nn.functional.pad(batch.ids[:, :-1] == SENTENCE_END_ID, (1, 0), value=True)
        starts = after_end & batch.mask
        words_per_sentence = torch.bincount(starts[batch.mask].cumsum(dim=0) - 1)
        sentences = self.words(states[batch.mask], words_per_sentence)
        return torch.as_tensor(self.sentences(sentences, starts.sum(dim=1)))


class Mean(nn.Module):
    """Works for every backbone, also one such as GPT-2 whose first token has seen nothing."""

    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__()
        self.size = dim
        self.norm, self.dropout = nn.LayerNorm(dim), nn.Dropout(dropout)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        mean = states.sum(dim=1) / batch.mask.sum(dim=1, keepdim=True)
        return torch.as_tensor(self.dropout(self.norm(mean)))


class Mlp(nn.Module):
    """X-CapsNet's branch for short texts, which reads the indirect features and not the text."""

    size = 32

    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 32)
        )

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return torch.as_tensor(self.layers(batch.features))


ENCODERS: dict[str, Callable[[Sizes], Any]] = {
    "cnn": lambda sizes: Convolutions(sizes.dim, (5,), 32),
    "dcnn": lambda sizes: Convolutions(sizes.dim, (2, 3, 4), 64),
    "lstm": lambda sizes: Lstm(sizes.dim),
    "cnn_lstm": lambda sizes: CnnLstm(sizes.dim),
    "han": lambda sizes: Han(sizes.dim),
    "mean": lambda sizes: Mean(sizes.dim, sizes.dropout),
    "mlp": lambda sizes: Mlp(sizes.features),
    "capsules": lambda sizes: Capsules(sizes.dim, sizes.classes, sizes.routing),
}

"""Attention over each sentence's words, then over the sentences (Yang et al. 2016)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from corpusprep.detectors.layers import Sizes
from corpusprep.features.inputs import SENTENCE_END_ID, Batch
from corpusprep.support.batching import budget_batches

# Sequences of like length run together, or one endless sentence would pad all the others.
GROUP_ITEMS = 4_096


class AttentiveGru(nn.Module):
    """Shapes: items (all items of all sequences, dim), lengths (sequences) -> (sequences, 100)."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.gru = nn.GRU(dim, 50, batch_first=True, bidirectional=True)
        self.score = nn.Sequential(nn.Linear(100, 100), nn.Tanh(), nn.Linear(100, 1, bias=False))

    def forward(self, items: Tensor, lengths: Tensor) -> Tensor:
        starts, groups = lengths.cumsum(dim=0) - lengths, budget_batches(lengths.cpu(), GROUP_ITEMS)
        vectors = [self.attend(items, starts[group], lengths[group]) for group in groups]
        return torch.cat(vectors)[np.argsort(np.concatenate(groups))]

    def attend(self, items: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        """The longest sequence comes first."""
        steps = torch.arange(int(lengths[0]), device=items.device)
        mask = steps < lengths[:, None]
        padded = nn.functional.embedding((starts[:, None] + steps) * mask, items)
        packed = pack_padded_sequence(padded, lengths.cpu(), batch_first=True)
        states = pad_packed_sequence(self.gru(packed)[0], batch_first=True)[0]
        weights = self.score(states).masked_fill(~mask[..., None], -torch.inf).softmax(dim=1)
        return torch.sum(weights * states, dim=1)


class Encoder(nn.Module):
    size = 100

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.words, self.sentences = AttentiveGru(sizes.dim), AttentiveGru(self.size)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        after_end = nn.functional.pad(batch.ids[:, :-1] == SENTENCE_END_ID, (1, 0), value=True)
        starts = after_end & batch.mask
        words_per_sentence = torch.bincount(starts[batch.mask].cumsum(dim=0) - 1)
        sentences = self.words(states[batch.mask], words_per_sentence)
        return self.sentences(sentences, starts.sum(dim=1))

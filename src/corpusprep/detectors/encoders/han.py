"""Attention over each sentence's words, then over the sentences (Yang et al. 2016)."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from corpusprep.detectors.layers import Sizes
from corpusprep.features.inputs import SENTENCE_END_ID, Batch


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

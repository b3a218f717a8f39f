"""An LSTM over pooled n-grams."""

from torch import Tensor, nn

from corpusprep.detectors.layers import READOUTS, Sizes, convolve
from corpusprep.features.inputs import Batch


class Encoder(nn.Module):
    size = 100

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(sizes.dim, 32, 5)
        self.lstm = nn.LSTM(32, self.size, batch_first=True)
        self.readout = READOUTS[sizes.readout]

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        ngrams = (convolve(self.convolution, states) * batch.mask[..., None]).transpose(1, 2)
        pooled = nn.functional.max_pool1d(ngrams, 2, ceil_mode=True).transpose(1, 2)
        return self.readout(self.lstm(pooled)[0], batch.mask[:, ::2])

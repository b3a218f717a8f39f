"""An LSTM. It reads left to right, so padding reaches no real token and needs no packing."""

from torch import Tensor, nn

from corpusprep.detectors.layers import READOUTS, Sizes
from corpusprep.features.inputs import Batch


class Encoder(nn.Module):
    size = 100

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.lstm = nn.LSTM(sizes.dim, self.size, batch_first=True)
        self.readout = READOUTS[sizes.readout]

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return self.readout(self.lstm(states)[0], batch.mask)

"""An LSTM. It reads left to right, so padding reaches no real token and needs no packing."""

from torch import Tensor, nn

from corpusprep.detectors.layers import Sizes, masked_max
from corpusprep.features.inputs import Batch


class Encoder(nn.Module):
    size = 100

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.lstm = nn.LSTM(sizes.dim, self.size, batch_first=True)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        return masked_max(self.lstm(states)[0], batch.mask)

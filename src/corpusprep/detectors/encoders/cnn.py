"""The first paper's CNN."""

from corpusprep.detectors.layers import Dcnn


class Encoder(Dcnn):
    widths = (5,)
    filters = 32

"""Texts as windows of tokens: all of a short text, and an even sample of a long one."""

import math

import numpy as np

from corpusprep.emotion.tokens import Tokenize, Tokens
from corpusprep.support.batching import Rows


class Windows:
    """Reads at most `budget` tokens of a text, special ones included, `size` at a time."""

    def __init__(self, tokenize: Tokenize, size: int, budget: int) -> None:
        (bare,), (framed,) = tokenize(["a"], False), tokenize(["a"], True)
        start = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
        self.prefix, self.suffix = framed[:start], framed[start + len(bare) :]
        self.count = math.ceil(budget / size)
        self.size = budget // self.count - len(self.prefix) - len(self.suffix)

    def __call__(self, texts: Tokens) -> tuple[Tokens, Rows]:
        """Return all windows, and how many of them each text has.

        A text's windows are equally long, and reach from its first token to its last.
        """
        counts = np.minimum(-(-texts.lengths // self.size), self.count)
        owners = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        lengths, siblings = texts.lengths[owners], counts[owners]
        sizes = np.minimum(-(-lengths // siblings), self.size)
        starts = texts.starts[owners] + places * (lengths - sizes) // np.maximum(siblings - 1, 1)

        before, after = len(self.prefix), len(self.suffix)
        windows = texts.runs(starts - before, before + sizes + after)
        windows.ids[windows.starts[:, None] + np.arange(before)] = self.prefix
        windows.ids[(windows.starts + before + sizes)[:, None] + np.arange(after)] = self.suffix
        return windows, counts

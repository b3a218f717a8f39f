"""Texts as windows of tokens: all of a short text, and an even sample of a long one."""

import math
from collections.abc import Callable, Sequence

from tokenizers import Tokenizer

Window = list[int]
# From texts, and whether to add the special tokens, to ids.
Encode = Callable[[Sequence[str], bool], list[list[int]]]


def encoder(tokenizer: Tokenizer) -> Encode:
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def encode(texts: Sequence[str], special: bool) -> list[list[int]]:
        return [row.ids for row in tokenizer.encode_batch_fast(texts, add_special_tokens=special)]

    return encode


def cut(ids: list[int], size: int, count: int) -> list[list[int]]:
    """Return at most `count` equally long runs of at most `size`, from first token to last."""
    if len(ids) <= size or count == 1:
        return [ids[:size]]
    count = min(count, math.ceil(len(ids) / size))
    size = min(size, math.ceil(len(ids) / count))
    starts = [index * (len(ids) - size) // (count - 1) for index in range(count)]
    return [ids[start : start + size] for start in starts]


class Windows:
    """Reads at most `budget` tokens of a text, special ones included, `size` at a time."""

    def __init__(self, encode: Encode, size: int, budget: int) -> None:
        self.encode = encode
        (bare,), (framed,) = encode(["a"], False), encode(["a"], True)
        start = next(i for i in range(len(framed)) if framed[i : i + len(bare)] == bare)
        self.prefix, self.suffix = framed[:start], framed[start + len(bare) :]
        self.count = math.ceil(budget / size)
        self.size = budget // self.count - len(self.prefix) - len(self.suffix)

    def __call__(self, texts: Sequence[str]) -> tuple[list[Window], list[int]]:
        """Return all windows, and how many of them each text has."""
        windows, counts = [], []
        for ids in self.encode(texts, False):
            runs = cut(ids, self.size, self.count)
            # A model cannot read nothing, which is what GPT-2's tokenizer can leave of a text.
            windows += [(self.prefix + run + self.suffix) or [0] for run in runs]
            counts.append(len(runs))
        return windows, counts

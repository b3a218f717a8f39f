"""Words and their numbers, for the models without a backbone."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

SENTENCE_END = "¶"
RESERVED = ("<pad>", "<unknown>", SENTENCE_END)
UNKNOWN_ID, SENTENCE_END_ID = 1, 2
MAX_WORDS = 20_000
WORD_OR_MARK = re.compile(r"\w+|[^\w\s]")


def split_words(text: str, limit: int, raw: bool) -> list[str]:
    if raw:
        return [found[0] for found in islice(WORD_OR_MARK.finditer(text.lower()), limit)]
    return text.split(maxsplit=limit)[:limit]


def build_vocabulary(texts: Iterable[Sequence[str]]) -> list[str]:
    """Words seen once are left out, so that the unknown word gets trained too."""
    counts = Counter(chain.from_iterable(texts))
    common = [word for word, count in counts.most_common(MAX_WORDS) if count > 1]
    return list(dict.fromkeys([*RESERVED, *common]))


def encode(texts: Iterable[Sequence[str]], vocabulary: Sequence[str]) -> list[list[int]]:
    ids = {word: index for index, word in enumerate(vocabulary)}
    return [[ids.get(word, UNKNOWN_ID) for word in text] or [UNKNOWN_ID] for text in texts]

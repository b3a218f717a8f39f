"""Texts as token ids, in flat arrays."""

import string
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tokenizers import Tokenizer

from corpusprep.emotion.plain_words import plain_words_of_chunks
from corpusprep.support.batching import Rows
from corpusprep.support.chunks import MAX_CACHED, Chunks

Ids = NDArray[np.int32]

SPACED_MARKS = str.maketrans({mark: f" {mark} " for mark in string.punctuation})


@dataclass(frozen=True)
class Tokens:
    """Rows of ids, one after another."""

    ids: Ids
    lengths: Rows

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "Tokens":
        lengths = np.fromiter(map(len, rows), np.intp, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int32, lengths.sum()), lengths)

    @cached_property
    def starts(self) -> Rows:
        return np.cumsum(self.lengths) - self.lengths

    def runs(self, starts: Rows, lengths: Rows) -> "Tokens":
        """A row for each of these stretches of `ids`. Places outside them repeat an end."""
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return Tokens(self.ids.take(shifts + np.arange(len(shifts)), mode="clip"), lengths)

    def take(self, rows: Rows) -> "Tokens":
        return self.runs(self.starts[rows], self.lengths[rows])

    def joined(self, chunks: Chunks) -> "Tokens":
        """From a row for each distinct chunk to a row for each text."""
        return Tokens(self.take(chunks.codes.to_numpy()).ids, chunks.total(self.lengths))

    def padded(self, rows: Rows, width: int, fill: int) -> tuple[Ids, NDArray[np.bool_]]:
        """Return ids and the mask of real tokens, both (rows, width)."""
        mask = np.arange(width) < self.lengths[rows, None]
        ids = self.ids.take(self.starts[rows, None] + np.arange(width), mode="clip")
        return np.where(mask, ids, fill), mask


# From texts to their ids without the special tokens. A text with nothing to read has none.
Encode = Callable[[pa.Array], Tokens]
# From texts, and whether to add the special tokens, to ids.
Tokenize = Callable[[list[str], bool], list[list[int]]]


def compiled(tokenizer: Tokenizer) -> Tokenize:
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def tokenize(texts: list[str], special: bool) -> list[list[int]]:
        return [row.ids for row in tokenizer.encode_batch_fast(texts, add_special_tokens=special)]

    return tokenize


def whole_texts(tokenize: Tokenize) -> Encode:
    def encode(texts: pa.Array) -> Tokens:
        not_blank = [text if text.strip() else "" for text in texts.to_pylist()]
        return Tokens.from_lists(tokenize(not_blank, False))

    return encode


class WordByWord:
    """The ids that an uncased BERT tokenizer gives for each text's `plain_words`.

    It parts words at spaces and marks, and cuts each alone. So it need only see each word once,
    and none that is in its vocabulary.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenize, self.word_piece = compiled(tokenizer), tokenizer.model
        vocabulary = tokenizer.get_vocab()
        self.whole = {word: _packed([i]) for word, i in vocabulary.items() if word.isascii()}
        self.known = dict(self.whole)
        self.has_letter = np.zeros(len(vocabulary), bool)
        self.has_letter[[i for token, i in vocabulary.items() if token[-1].isalpha()]] = True

    def __call__(self, texts: pa.Array) -> Tokens:
        chunks = Chunks(pa.chunked_array([texts]))
        lines = "\n".join(pc.ascii_lower(plain_words_of_chunks(chunks.distinct)).to_pylist())
        spaced = pa.chunked_array([lines.translate(SPACED_MARKS).split("\n")])
        words = Chunks(spaced, normalized=True)
        tokens = self._look_up(words.distinct.to_pylist()).joined(words).joined(chunks)
        letters = np.concatenate([[0], np.cumsum(self.has_letter[tokens.ids])])
        is_readable = letters[tokens.starts + tokens.lengths] > letters[tokens.starts]
        return Tokens(
            tokens.ids[np.repeat(is_readable, tokens.lengths)], tokens.lengths * is_readable
        )

    def _look_up(self, words: list[str]) -> Tokens:
        if len(self.known) > MAX_CACHED:
            self.known = dict(self.whole)
        new = [word for word in words if word not in self.known]
        # ASCII letters and digits need no normalizing, which is most of the tokenizer's work.
        for word in filter(str.isalnum, filter(str.isascii, new)):
            self.known[word] = _packed([piece.id for piece in self.word_piece.tokenize(word)])
        new = [word for word in new if word not in self.known]
        self.known.update(zip(new, map(_packed, self.tokenize(new, False)), strict=True))
        packed = list(map(self.known.__getitem__, words))
        sizes = np.fromiter(map(len, packed), np.intp, len(packed))
        return Tokens(np.frombuffer(b"".join(packed), np.int32), sizes // np.int32().itemsize)


def _packed(ids: list[int]) -> bytes:
    """Unlike lists, bytes join quickly, and the garbage collector never visits them."""
    return array("i", ids).tobytes()

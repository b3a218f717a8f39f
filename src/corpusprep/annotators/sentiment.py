"""TextBlob's polarity and subjectivity, on the decontracted text with its punctuation.

TextBlob does the scoring. We only spare it work: its tokenizer's answer for each chunk between
spaces is remembered, and tokens that cannot move the score are never handed over.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise

import pyarrow as pa
from textblob._text import EMOTICONS
from textblob.en import sentiment as textblob_sentiment

from corpusprep.annotators.cleaning import clean

FACES = {face.lower() for faces in EMOTICONS.values() for face in faces} | {"(!)"}
SCORED = {*textblob_sentiment, *textblob_sentiment.negations, *FACES, "!"}
# TextBlob also reads ": )" as a face, which chunk by chunk would be missed.
SPACED_FACE = re.compile(
    "|".join(
        rf"{re.escape(left)}\s+{re.escape(right)}{'(?![a-z])' * right.isalpha()}"
        for left, right in sorted({pair for face in FACES for pair in pairwise(face)})
        if not left.isalpha()
    )
)


def score_sentiment(docs: pa.Table) -> pa.Table:
    scores = [polarity_and_subjectivity(text) for text in docs["text"].to_pylist()]
    polarity, subjectivity = (pa.array([s[i] for s in scores], pa.float64()) for i in (0, 1))
    return pa.table({"id": docs["id"], "polarity": polarity, "subjectivity": subjectivity})


def polarity_and_subjectivity(text: str) -> tuple[float, float]:
    if SPACED_FACE.search(text.lower()):
        tokens: Iterable[str] = _tokenize(clean(text))
    else:
        tokens = chain.from_iterable(map(_chunk_tokens, text.split()))
    polarity, subjectivity = textblob_sentiment(_telling(tokens))
    return polarity, subjectivity


def _tokenize(text: str) -> list[str]:
    return " ".join(textblob_sentiment.tokenizer(text)).split()


@lru_cache(maxsize=2**18)
def _chunk_tokens(chunk: str) -> list[str]:
    text = clean(chunk)
    return [text] if text.isalpha() else _tokenize(text)


def _telling(tokens: Iterable[str]) -> list[str]:
    """A negation or an adverb reaches only as far as the next unknown word of three letters."""
    kept, reaching = [], False
    for token in tokens:
        if token in SCORED:
            kept.append(token)
            reaching = True
        elif reaching:
            kept.append(token)
            reaching = len(token) <= 2
    return kept

"""`text_norm`: lower-cased and decontracted, without links, punctuation and numbers."""

import unicodedata
from functools import lru_cache

import pyarrow as pa
import regex

from corpusprep.annotators.cleaning import clean

LINK = regex.compile(
    r"(?i)(?:(?:https?|ftp)://|\bwww\."
    # Without a scheme, only a path tells a link from a missing space: pic.twitter.com/Ab3
    r"|\b(?:[a-z0-9-]{1,63}\.){1,4}(?:com|org|net|gov|edu|int|co|ly|io|gl|be|me|tv|uk)/)\S*"
)
INITIALISM = regex.compile(r"(?<![\w'])\p{L}(?:\.\p{L}(?!\w))+(?:\.(?='s\b))?")
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+(?:'[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+)*+")
LETTER = regex.compile(r"\p{L}")


def normalize(docs: pa.Table) -> pa.Table:
    texts = [normalize_text(text) for text in docs["text"].to_pylist()]
    return pa.table({"id": docs["id"], "text_norm": pa.array(texts, pa.string())})


def normalize_text(text: str) -> str:
    return " ".join(filter(None, map(_normalize_chunk, text.split())))


@lru_cache(maxsize=2**18)
def _normalize_chunk(chunk: str) -> str:
    """No rule looks across white space, so the answer for each chunk can be remembered."""
    text = INITIALISM.sub(lambda dotted: dotted[0].replace(".", ""), LINK.sub(" ", clean(chunk)))
    words = [word.replace("'", "") for word in WORD.findall(text) if LETTER.search(word)]
    # Lower-casing and joining can leave letters that compose, or spell "cannot" anew.
    joined = " ".join("can not" if word == "cannot" else word for word in words)
    return unicodedata.normalize("NFKC", joined)

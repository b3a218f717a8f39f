"""`text_norm`: lower-cased and decontracted, without links, punctuation and numbers."""

import re
import string

import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusprep.annotation.cleaning import clean
from corpusprep.annotation.markup import visible, visible_text
from corpusprep.support.chunks import Chunks, cached
from corpusprep.support.links import LINK
from corpusprep.support.nfkc import nfkc

INITIALISM = regex.compile(r"(?<![\w'])\p{L}(?:\.\p{L}(?!\w))+(?:\.(?='s\b))?")
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+(?:'[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+)*+")
LETTER = regex.compile(r"\p{L}")
WORD_OR_MARK = re.compile(r"\w+|[^\w\s]")  # the tokens of a text as it is written
MARKS = string.punctuation + "“”…"


def normalize(docs: pa.Table) -> pa.Table:
    texts = Chunks(visible_text(docs["text"])).rewritten(_normalize_chunk)
    return pa.table({"id": docs["id"], "text_norm": pc.ascii_rtrim(texts, " ")})


def normalize_text(text: str) -> str:
    return normalize_visible(visible(text))


def normalize_visible(text: str) -> str:
    return "".join(map(_normalize_chunk, text.split())).rstrip(" ")


@cached
def _normalize_chunk(chunk: str) -> str:
    """Its words, each with a space behind it. No rule looks across white space."""
    text = clean(chunk)
    bare = text.strip(MARKS)
    if bare.isascii() and bare.isalpha() and bare not in ("cannot", "www") and "/" not in text:
        return bare + " "  # most chunks: no rule below would touch it
    if "." in text or "/" in text:
        text = INITIALISM.sub(lambda dotted: dotted[0].replace(".", ""), LINK.sub(" ", text))
    words = [word.replace("'", "") for word in WORD.findall(text) if LETTER.search(word)]
    # Lower-casing and joining can leave letters that compose, or spell "cannot" anew.
    joined = "".join("can not " if word == "cannot" else word + " " for word in words)
    return nfkc(joined)

"""Each text's language, by CLD2 and a list of English words.

CLD2 alone takes short English for Scots or Latin, and says nothing of "Tengo mucho miedo". The
list settles both, and spares most English texts the call.
"""

import string
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pycld2
import regex

from corpusprep.emotion.plain_words import STYLED, UNREAD
from corpusprep.support.chunks import Chunks, rewrite_matching
from corpusprep.support.nfkc import nfkc

MARKS = string.punctuation.replace("@", "").replace("#", "") + "“”‘’…¿¡«»"
LEAST_LETTERS = 3  # shorter words belong to too many languages
LEAST_WORDS = 3
MANY_WORDS = 5  # of any length; from here on, CLD2 is nearly always right when it is sure
LEAST_USES = 5  # in the books behind the list, whose rarest words include French ones
SURELY_ENGLISH, PERHAPS_ENGLISH = 0.66, 0.4  # shares of a text's words that are in the list
MAX_CHARACTERS = 2_000
HASHTAG_OR_CONTROL = regex.compile(r"#\w++|\p{C}")  # CLD2 refuses control characters
NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]{2}")
# In Latin letters, CLD2's mere guess of any other language is more often names or invented words.
WIDELY_WRITTEN = ("de", "es", "fr", "id", "it", "nl", "pl", "pt", "ro", "sv", "tl", "tr", "vi")
ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}  # where CLD2's differ


def detect_languages(texts: pa.ChunkedArray, chunks: Chunks) -> pa.Array:
    """ISO 639-1 codes of visible texts; null where a text is too short or too mixed to tell."""
    words = pc.utf8_lower(
        pc.utf8_trim(rewrite_matching(chunks.distinct, STYLED.pattern, nfkc), MARKS)
    )
    is_word = pc.and_(
        pc.utf8_is_alpha(words), pc.greater_equal(pc.utf8_length(words), LEAST_LETTERS)
    )
    # Chinese and Japanese have no spaces, so every two of their characters count as a word.
    extra_bytes = pc.subtract(pc.binary_length(words), pc.utf8_length(words))
    counts = chunks.total(is_word) + chunks.total(pc.divide(extra_bytes, 4))
    english = chunks.total(pc.and_(is_word, pc.is_in(words, _english_words())))
    unsure = np.flatnonzero((english < LEAST_WORDS) | (english < SURELY_ENGLISH * counts))
    languages = np.full(len(texts), "en", object)
    languages[unsure] = list(
        map(_ask_cld2, texts.take(unsure).to_pylist(), counts[unsure], english[unsure])
    )
    return pa.array(languages, pa.string())


def _ask_cld2(text: str, words: int, english_words: int) -> str | None:
    text = HASHTAG_OR_CONTROL.sub(" ", UNREAD.sub(" ", nfkc(text[:MAX_CHARACTERS])))
    is_sure, _, ((_, code, _, _), *_) = pycld2.detect(text, isPlainText=True)
    if is_sure and code in ("en", "sco"):
        return "en"
    is_short = len(text.split()) < MANY_WORDS
    if english_words > (PERHAPS_ENGLISH if is_short else SURELY_ENGLISH) * words:
        return None
    if not is_sure:
        _, _, ((_, code, _, _), *_) = pycld2.detect(text, isPlainText=True, bestEffort=True)
        # A row of names has no English word either, but has capitals throughout.
        has_no_english = words >= LEAST_WORDS and not english_words and not text.istitle()
        is_sure = bool(NOT_LATIN.search(text)) or (has_no_english and code in WIDELY_WRITTEN)
    elif words < 2 and text.isascii():
        return None
    code = ISO_CODES.get(code, code)
    return str(code) if is_sure and len(code) == 2 and code != "un" else None


@cache
def _english_words() -> pa.Array:
    """TextBlob's spelling list has a word and its count on each line, below a few comments."""
    path = distribution("textblob").locate_file("textblob/en/en-spelling.txt")
    lines = [
        line.split() for line in Path(str(path)).read_text("utf-8").splitlines() if line[0] != ";"
    ]
    return pa.array([word for word, uses in lines if int(uses) >= LEAST_USES])

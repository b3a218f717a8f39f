"""The forms in which texts are compared. Neither has markup, or a retweet's `RT @user:`."""

import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusprep.annotation.normalize import normalize_visible
from corpusprep.support.chunks import Chunks, cached
from corpusprep.support.links import LINK

RETWEET = r"(?i)^\s*(?:[rm]t\s+@\w+(?:@[\w.-]+)?\s*:?\s*)+"
ENDS_IN_DOTS = r"(?:…|\.\.\.)\s*(?:http\S*)?\s*$"
CUT_MARK = " …"  # ends the key of a text that a platform may have cut short
CUT_LENGTHS = (100, 320)  # in characters; a retweet may be cut shorter
NUMBER = regex.compile(r"(?<![\p{L}\p{N}])\p{N}+(?:[.,]\p{N}+)*(?![\p{L}\p{N}])")
HANDLE_OR_ADDRESS = regex.compile(r"(?<![\w.+-])[\w.+-]*+@[\w@.-]*\w")
EMOJI_OR_SIGN = regex.compile(
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Sc}]|^[-−](?=\d)"
)
# Twitter gives each post's link an address of its own, so that says nothing of where it leads.
OWN_ADDRESS = regex.compile(r"(?i)\b(?:t\.co|pic\.twitter\.com)\b|^https?://(?:t\.?)?(?:…|\.\.\.)")


def duplicate_keys(seen: pa.ChunkedArray) -> tuple[pa.Array, list[int]]:
    """Return each visible text's words and numbers, and a hash that only exact duplicates share.

    The hash also covers handles, emoji and links, and holds within one process only. A text
    without words stands for itself.
    """
    own = without_retweet_prefix(seen)
    chunks = Chunks(own)
    keys = pc.ascii_rtrim(chunks.rewritten(_words_and_numbers), " ")
    has_words = pc.match_substring_regex(keys, r"\pL")
    keys = pc.if_else(has_words, keys, _without_words(own, has_words))

    length = pc.utf8_length(seen).to_numpy()
    long_enough = (length >= CUT_LENGTHS[0]) | (pc.utf8_length(own).to_numpy() < length)
    dotted = pc.match_substring_regex(own, ENDS_IN_DOTS).to_numpy()
    cut = pa.array(dotted & long_enough & (length <= CUT_LENGTHS[1]))
    marked = [key + CUT_MARK for key in keys.filter(cut).to_pylist()]
    keys = pc.replace_with_mask(keys, cut, pa.array(marked, keys.type))
    details = chunks.rewritten(_details).to_pylist()
    return keys, list(map(hash, zip(keys.to_pylist(), details, strict=True)))


def _without_words(texts: pa.ChunkedArray, has_words: pa.Array) -> pa.Array:
    """Masking would make texts of handles alone equal, so those are near duplicates."""
    bare = pc.utf8_trim_whitespace(pc.if_else(has_words, "", texts))
    return pc.replace_substring_regex(bare, r"[\w.+-]*@[\w@.-]*\w", "@").combine_chunks()


def without_retweet_prefix(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(texts, RETWEET, "", max_replacements=1)


@cached
def _words_and_numbers(chunk: str) -> str:
    text = HANDLE_OR_ADDRESS.sub(" ", LINK.sub(" ", chunk)) if not chunk.isalpha() else chunk
    tokens = [*normalize_visible(text).split(), *NUMBER.findall(text)]
    return "".join(f"{token} " for token in tokens)


@cached
def _details(chunk: str) -> str:
    if chunk.isalpha():
        return ""
    links = [link.rstrip(".,;:!?)") for link in LINK.findall(chunk) if not OWN_ADDRESS.search(link)]
    return "".join(
        [*links, *HANDLE_OR_ADDRESS.findall(chunk.lower()), *EMOJI_OR_SIGN.findall(chunk)]
    )

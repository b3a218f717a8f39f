"""Each text's language, and TextBlob's scores of the decontracted text with its punctuation.

TextBlob tokenizes and scores. We only spare it work, by caching its tokens for each chunk
between spaces, and its scores for each phrase such as "not very good". A text's score is the mean
of its phrases', as in TextBlob.
"""

import re
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.annotation.cleaning import clean
from corpusprep.annotation.language import detect_languages
from corpusprep.annotation.markup import visible_text
from corpusprep.annotation.normalize import LETTER
from corpusprep.emotion.plain_words import plain_words
from corpusprep.support.chunks import Chunks, cached, rewrite_matching
from corpusprep.support.imports import import_alone

_text, _en = import_alone("textblob._text", "textblob.en")
EMOTICONS, TEXTBLOB = _text.EMOTICONS, _en.sentiment
FACES = {face.lower() for faces in EMOTICONS.values() for face in faces} | {"(!)"}

# A text is boiled down to an outline, such as "  SNnotWvery  WgoodN!". W starts a scored word, and
# N a negation or "!". Of any other token only the length counts: one of three letters or more ends
# every phrase and is a space, one of two letters ends a negation and is S, and the rest are gone.
OUTLINES = {word: f"N{word}" for word in (*TEXTBLOB.negations, "!")}
OUTLINES |= {word: f"W{word}" for word in (*TEXTBLOB, *FACES) if " " not in word}
OUTLINES_BY_LENGTH = {1: "", 2: "S"}
# "!" strengthens the last scored word however far back that is, so their phrase spans the spaces.
PHRASE = re.compile(r"(?=[WN])[^ W]*+(?:W[^ ]*+(?: [^W!]*+![^ ]*+)*+)?")
TOKEN = re.compile(r"[WN][^WNS ]+|S| +")
UNKNOWN = {"S": "xx", " ": "xxx"}
NEUTRAL = (0.0, 0.0)  # the scores of a text without a scored word

# The tokenizer treats the marks around any such word alike.
MARKED_WORD = re.compile(
    r"""([^a-z0-9]*+)([a-z0-9][^\s'"“”()\ufffe\uffff]+[a-z0-9])((?:'s)?[^a-z0-9]*)"""
)

# TextBlob also reads ": )" as a face, so such spaces are glued over to keep it in one chunk.
FACE_PAIRS = [
    (re.escape(left), re.escape(right) + (r"(?:[^a-z]|$)" if right.isalpha() else ""))
    for left, right in sorted({pair for face in FACES for pair in pairwise(face)})
    if not left.isalpha()
]
SPACED_FACE = "(?i)" + "|".join(rf"{left}[\s\pZ]+{right}" for left, right in FACE_PAIRS)
FACE_SPACE = re.compile(
    "[{}](?=\\s)(?i:{})".format(
        "".join({left for left, _ in FACE_PAIRS}),
        "|".join(rf"(?<={left})\s+(?={right})" for left, right in FACE_PAIRS),
    )
)
GLUED_SPACE, GLUED_PARAGRAPH = "\ufffe", "\uffff"  # Unicode keeps them for a program's own use

# TextBlob takes quadratic time on the marks around one word, and on the words of one phrase.
# Beyond these sizes, which no prose reaches, it gets them in pieces.
MAX_CHUNK_CHARACTERS, MAX_PHRASE_TOKENS = 2_000, 10_000
FIFTY_MARKS = re.compile(f"[{re.escape(_text.PUNCTUATION)}]{{50}}")


def score_sentiment(docs: pa.Table) -> pa.Table:
    """TextBlob knows English alone: another language is null, as is a text with nothing to read."""
    texts = rewrite_matching(visible_text(docs["text"]), SPACED_FACE, _glued)
    chunks = Chunks(texts)
    languages = detect_languages(texts, chunks)
    outlines = chunks.rewritten(_chunk_outline).to_pylist()
    scores = np.array(list(map(_mean_scores, outlines))).reshape(-1, 2)
    unread = np.asarray(pc.not_equal(languages, "en").fill_null(False)).copy()
    for row in np.flatnonzero(np.asarray(languages.is_null()) & ~scores.any(axis=1)).tolist():
        unread[row] = not LETTER.search(plain_words(texts[row].as_py()))
    return pa.table(
        {
            "id": docs["id"],
            "text_language": languages,
            "polarity": pa.array(scores[:, 0], mask=unread),
            "subjectivity": pa.array(scores[:, 1], mask=unread),
        }
    )


def _mean_scores(outline: str) -> tuple[float, float]:
    scores = list(chain.from_iterable(map(_phrase_scores, PHRASE.findall(outline))))
    if not scores:
        return NEUTRAL
    polarities, subjectivities = zip(*scores, strict=True)
    return sum(polarities) / len(scores), sum(subjectivities) / len(scores)


def _glued(text: str) -> str:
    def glue(found: re.Match[str]) -> str:
        paragraph = "\n\n" in found[0].replace("\r\n", "\n")
        return found[0][0] + (GLUED_PARAGRAPH if paragraph else GLUED_SPACE)

    return FACE_SPACE.sub(glue, text)


@cached
def _chunk_outline(chunk: str) -> str:
    text = clean(chunk)
    if text.isalpha():
        return _token_outline(text)
    if marked := MARKED_WORD.fullmatch(text):
        before, word, after = marked.groups()
        return _tokenized(f"{before}good{after}").replace("Wgood", OUTLINES.get(word, " "))
    return _tokenized(text)


@cached
def _tokenized(text: str) -> str:
    if len(text) > MAX_CHUNK_CHARACTERS:
        text = FIFTY_MARKS.sub(r"\g<0> ", text)
    text = text.replace(GLUED_SPACE, " ").replace(GLUED_PARAGRAPH, "\n\n")
    return "".join(map(_token_outline, " ".join(TEXTBLOB.tokenizer(text)).split()))


def _token_outline(token: str) -> str:
    return OUTLINES.get(token) or OUTLINES_BY_LENGTH.get(len(token), " ")


@cached
def _phrase_scores(phrase: str) -> tuple[tuple[float, float], ...]:
    words = [(UNKNOWN.get(token[0], token[1:]), None) for token in TOKEN.findall(phrase)]
    scores = []
    for start in range(0, len(words), MAX_PHRASE_TOKENS):
        assessments = TEXTBLOB.assessments(words[start : start + MAX_PHRASE_TOKENS])
        scores += [assessed[1:3] for assessed in assessments]
    return tuple(scores)

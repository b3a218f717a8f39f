from itertools import product

import pyarrow as pa
import pytest
from helpers import cases, quick
from hypothesis import given
from hypothesis import strategies as st
from textblob import TextBlob

from corpusprep.annotators.cleaning import clean
from corpusprep.annotators.counts import count
from corpusprep.annotators.normalize import normalize_text
from corpusprep.annotators.sentiment import polarity_and_subjectivity

MORE = {
    "The mayor'll go, and she wouldn't've": "the mayor will go and she would not have",
    "WHO'S THERE? THE U.S.'s envoy": "who is there the uss envoy",
    "The 'cause' of it": "the cause of it",
    "See pic.twitter.com/Ab3 and/or this&nothing": "see and or this nothing",
    "Twice &amp;gt; escaped": "twice escaped",
    "don´t can'not": "do not can not",
}
PIECES = [
    "can",
    "not",
    "'t",
    "n't",
    "'",
    "’",
    ".",
    "U.S",
    "İ",
    "ß",
    "Σ",
    "ǰ",
    "́",
    "\u200b",
    "ŉ",
    "&amp;",
    "&#39;",
    "www.",
    "1",
    "½",
    "_",
    "™",
    "a",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [*((c["text"], c["text_norm"]) for c in cases("normalize")), *MORE.items()],
)
def test_normalization(text, expected):
    assert normalize_text(text) == expected


@quick
@given(st.text())
def test_normalizing_twice_changes_nothing(text):
    assert normalize_text(normalize_text(text)) == normalize_text(text)


def test_normalizing_twice_changes_nothing_where_the_rules_meet():
    once = {normalize_text("".join(parts)) for parts in product(PIECES, repeat=3)}
    assert [text for text in once if normalize_text(text) != text] == []


def test_counts():
    docs = pa.table({"id": ["1", "2"], "text_norm": ["the café and the 5g mast", ""]})
    assert count(docs).drop_columns("id").to_pydict() == {
        "n_words": [6, 0],
        "n_unique_words": [5, 0],
        "n_letters": [18, 0],
        "n_stopwords": [3, 0],
    }


@pytest.mark.parametrize("case", cases("sentiment"), ids=lambda case: case["text"])
def test_sentiment(case):
    assert clean(case["text"]) == case["scored_as"]
    expected = (case["polarity"], case["subjectivity"])
    assert polarity_and_subjectivity(case["text"]) == pytest.approx(expected, abs=1e-4)


TOKENS = [
    "not",
    "never",
    "very",
    "really",
    "Good",
    "bad.",
    "isn't",
    "is",
    "a",
    "the",
    "senate",
    "!",
    "(!)",
    ":)",
    ":",
    ")",
    "(",
    "-",
    "8",
    "<3",
    ",",
    "U.S.",
    "...",
]


@quick
@given(st.lists(st.tuples(st.sampled_from(TOKENS), st.sampled_from([" ", " ", "", "\n\n"]))))
def test_our_shortcuts_never_change_what_textblob_says(parts):
    text = "".join(token + space for token, space in parts)
    assert polarity_and_subjectivity(text) == tuple(TextBlob(clean(text)).sentiment)

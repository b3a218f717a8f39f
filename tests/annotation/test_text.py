import subprocess
import sys
from itertools import product

import pyarrow as pa
import pytest
from helpers import cases, quick
from hypothesis import given
from hypothesis import strategies as st
from textblob import TextBlob
from textblob.en import sentiment as textblob_lexicon

from corpusprep.annotation.cleaning import clean
from corpusprep.annotation.counts import count
from corpusprep.annotation.normalize import normalize, normalize_text
from corpusprep.annotation.sentiment import score_sentiment

MORE = {
    "RT cut off at http://… or https://... or (www.)": "rt cut off at or or",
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


def table(texts):
    return pa.table({"id": list(map(str, range(len(texts)))), "text": pa.array(texts, pa.string())})


def sentiment(texts):
    return [(r["polarity"], r["subjectivity"]) for r in score_sentiment(table(texts)).to_pylist()]


def assert_as_textblob(texts):
    for text, ours in zip(texts, sentiment(texts), strict=True):
        theirs = tuple(TextBlob(clean(text)).sentiment)
        if ours == (None, None):
            language = score_sentiment(table([text]))["text_language"][0].as_py()
            assert language != "en", text
            assert language or theirs == (0, 0), text
        else:
            assert ours == pytest.approx(theirs, abs=1e-12), text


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


@quick
@given(st.lists(st.text() | st.text(" \t\n\xa0\x1c\x85\u2028a1"), min_size=1))
def test_a_column_is_normalized_and_counted_as_each_text_alone(texts):
    normalized = normalize(table(["cut off", *texts]).slice(1))
    assert normalized["text_norm"].to_pylist() == list(map(normalize_text, texts))
    words = [normalize_text(text).split() for text in texts]
    counts = count(normalized).to_pydict()
    assert counts["n_words"] == list(map(len, words))
    assert counts["n_unique_words"] == [len(set(text)) for text in words]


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
    assert sentiment([case["text"]])[0] == pytest.approx(expected, abs=1e-4)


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
    "vs.",
    "'s",
    '"',
    "—",
    "x",
    "2018",
]


@quick
@given(st.lists(st.tuples(st.sampled_from(TOKENS), st.sampled_from([" ", " ", "", "\n\n"]))))
def test_our_shortcuts_never_change_what_textblob_says(parts):
    assert_as_textblob(["".join(token + space for token, space in parts)])


def test_a_long_text_of_negations_alone_takes_no_quadratic_time():
    assert sentiment(["no water " * 400_000 + "good"]) == [(0.7, pytest.approx(0.6))]


def test_every_word_that_textblob_knows_is_scored_as_it_does_among_marks():
    assert_as_textblob([f"not {word}. Good, ({word}) of it! bad" for word in textblob_lexicon])


def test_annotating_imports_no_heavy_library_and_leaves_them_usable():
    script = """
import sys, corpusprep, pyarrow
corpusprep.annotate(pyarrow.table({"text": ["Very good"]}), emotion=False)
assert not {"nltk", "scipy", "sklearn", "torch", "transformers"} & set(sys.modules)
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
import textblob.en
assert "the" in ENGLISH_STOP_WORDS and textblob.en.sentiment("good")[0] == 0.7
"""
    subprocess.run([sys.executable, "-c", script], check=True)

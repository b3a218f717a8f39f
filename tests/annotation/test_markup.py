import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import ROOT, quick
from hypothesis import given
from hypothesis import strategies as st

import corpusprep
from corpusprep.annotation import emotions
from corpusprep.annotation.markup import visible, visible_text
from corpusprep.annotation.normalize import normalize_text
from corpusprep.emotion.labels import EMOTION_COLUMNS
from corpusprep.emotion.tagger import Tagger
from corpusprep.features.texts import Texts
from corpusprep.features.words import Words

FILES = ROOT / "tests" / "cases" / "files"
CHANGED = {
    "<p>One</p>\n<p>t<b>w</b>o<br/>three<BR><br>four</p>": "One\n\ntwo\nthree\n\nfour",
    "<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>": "a b\nc",
    "<style>p {}</style><script>if (a<b) c()</script><!-- note -->Seen": "Seen",
    '<a href="/?a=1&b=2" title="a > b">1 < 2 &lt;b&gt; this&nothing</a>': "1 < 2 <b> this&nothing",
    '<iframe src="v"><span class="x"></span></iframe>Seen': "Seen",
    '<iframe src="v">He <a href="z">said</a> it<script>x=1</script>': "He said it",
    "<title><b>One</b></title><textarea><i>two</i></textarea>": "One\n\ntwo",
    "Q&amp;A &amp;gt; AT&T": "Q&A > AT&T",
    r"One\r\ntwo\\nthree\nC:\new": "One\ntwo\nthree\nC:\\new",
    r"Plan B:\nLeave": "Plan B:\nLeave",
    "cafÃ© and a sound é": "café and a sound é",
    "isnÃ¢â‚¬â„¢t": "isn’t",
    "isn‚Äôt": "isn’t",
    "isn\x92t": "isn’t",
    ("日本語" * 300).encode().decode("latin-1"): "日本語" * 300,
}
UNCHANGED = [
    "a <b",
    "if a <b and c> d",
    "I <3 <name> <a@example.org> </s>",
    r"C:\new and D:\Program Files\nodejs and \\nas\news",
    "“Café”… NÃO, IRMÃ E Россия ﬁ ＡＢ",
    "",
]
PIECES = [*"ÂÃâðŒœŠšŸƒˆ€™\x80\x99\xa0\xad í<>&;\\nр", "<p>", "</b>", "&lt;", "&#226;", "вЂ", "‚Ä"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [*CHANGED.items(), *zip(UNCHANGED, UNCHANGED, strict=True)],
    ids=lambda text: text[:20],
)
def test_what_a_reader_sees(text, expected):
    assert visible_text(pa.array([text])).to_pylist() == [expected]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_a_column_keeps_its_kind_and_its_nulls(kind):
    texts = pa.array(["cut", "a", None, "<p>b</p>"], kind).slice(1)
    expected = pa.array(["a", None, "b"], kind)
    assert visible_text(texts).equals(expected)
    assert visible_text(pa.chunked_array([texts, texts[:0]])).equals(pa.chunked_array([expected]))


@quick
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_the_filter_misses_nothing_and_normalizing_twice_changes_nothing(text):
    assert visible_text(pa.array([text])).to_pylist() == [visible(text)]
    assert normalize_text(normalize_text(text)) == normalize_text(text)


def test_html():
    corpus = corpusprep.annotate(FILES / "mastodon.json", text="content", emotion=False)
    assert list(corpus["n_words"]) == [7, 7, 2]
    assert list(corpus["polarity"]) == [-0.25, 1, -1]
    assert corpus["text"][2] == "<p>Terrible news</p>"


def test_escaped_line_breaks():
    corpus = corpusprep.annotate(FILES / "escaped-breaks.csv", emotion=False)
    assert list(corpus["text_norm"][1:]) == [
        corpus["text_norm"][0],
        "map awful night",
        "update do not drink it",
    ]
    assert corpus["polarity"][0] == corpus["polarity"][1] == -1


def test_mojibake():
    corpus = corpusprep.annotate(FILES / "mojibake.json", emotion=False)
    assert set(corpus["text_norm"]) == {"this is not good"}
    assert set(corpus["polarity"]) == {-0.35}


def test_emoji_and_hashtags_count_as_words_for_the_tagger():
    corpus = corpusprep.annotate(FILES / "emoji.csv", device="cpu")
    assert list(corpus["ekman"]) == ["anger", "sadness", "joy", "anger", "joy", "fear", "fear"]


def test_texts_that_read_alike_get_the_same_emotions():
    corpus = corpusprep.annotate(FILES / "mojibake.json", device="cpu")
    assert corpus["emotion_anger"].nunique() == 1


def test_a_corpus_is_known_as_the_taggers():
    corpus, tagger = corpusprep.annotate(FILES / "emoji.csv", device="cpu"), Tagger(device="cpu")
    emotions.check_tagged(corpus, tagger)
    corpus[list(EMOTION_COLUMNS)] = np.float32(0.5)
    with pytest.raises(corpusprep.InputError, match="Another tagger"):
        emotions.check_tagged(corpus, tagger)


def test_detectors_read_the_visible_text_unless_it_is_raw():
    given = "<p>It isnâ€™t safe</p><p>See https://t.co/a</p>"
    texts = Texts(pd.DataFrame({"text": [given]}), "cpu")
    assert texts.read("masked") == ["It isn’t safe See URL"]
    assert texts.read("raw") == [given]
    (words,) = Words("normalized", 50, marks_sentences=True)._words(texts)
    assert words[:4] + words[5:] == ["it", "is", "not", "safe", "see"]

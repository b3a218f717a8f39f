import numpy as np
import pyarrow as pa
import pytest
from helpers import quick
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from corpusprep.emotion import tokens
from corpusprep.emotion.assemble import assembled
from corpusprep.emotion.plain_words import FEELINGS, plain_words, plain_words_of_chunks
from corpusprep.emotion.tokens import Tokens, WordByWord, compiled
from corpusprep.emotion.windows import Windows
from corpusprep.support.bundle import MINILM

PIECES = [*" \n\t\x0b\xa0\u200b\u0301.,:;!?'’()<>@#_-/3DOoaZéΣİ中😡🚗\ufe0f", *FEELINGS]
PIECES += ["RT", "URL", "http", "https://", "www.", "t.co/", "<url>", "so", "Scared", "x" * 120]
POSTS = st.lists(st.sampled_from(PIECES[:36]) | st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.from_file(str(assembled(MINILM) / "tokenizer.json"))


@pytest.fixture(scope="module")
def encode(tokenizer):
    return WordByWord(tokenizer)


def rows(tokens):
    return [row.tolist() for row in np.split(tokens.ids, np.cumsum(tokens.lengths))[:-1]]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("RT @desk: It fell http://t.co/a1 pic.twitter.com/b", "It fell"),
        ("\U0001d401\U0001d400\U0001d403 \uff4e\uff45\uff57\uff53", "BAD news"),
        ("<user> see <url> or URL", "see or"),
        ("#BBCNews #so_scared #covid #1 C#", "BBC News so scared covid #1 C#"),
        ("No🤦🏽\u200d♀️😡😡 great🚗", "No annoyed angry great"),
        ("nice:) :-((( <3<3 >:(", "nice so happy sad love it angry"),
        ("At 10:30 Plan D: write to a@b.org, <30 of them", None),
    ],
)
def test_what_is_read(text, read):
    assert plain_words(text) == (read or text)


@quick
@given(POSTS)
def test_a_text_is_rewritten_as_its_chunks_are(text):
    chunks = plain_words_of_chunks(pa.array(text.split(), pa.string())).to_pylist()
    assert " ".join(chunks).split() == plain_words(text).split()


@quick
@given(st.lists(POSTS, min_size=1, max_size=4))
def test_ids_are_the_tokenizers_own(tokenizer, encode, texts):
    expected = compiled(tokenizer)(list(map(plain_words, texts)), False)
    for ours, ids in zip(rows(encode(pa.array(texts))), expected, strict=True):
        has_letter = any(tokenizer.id_to_token(i)[-1].isalpha() for i in ids)
        assert ours == (ids if has_letter else [])


def test_a_full_memory_of_words_is_emptied(tokenizer, monkeypatch):
    encode = WordByWord(tokenizer)
    monkeypatch.setattr(tokens, "MAX_CACHED", len(encode.known))
    first = rows(encode(pa.array(["zzyzx fell"])))
    encode(pa.array(["qwxz"]))
    assert "zzyzx" not in encode.known
    assert rows(encode(pa.array(["zzyzx fell"]))) == first


@quick
@given(st.lists(st.integers(0, 2_000), max_size=4), st.integers(1, 100), st.integers(2, 8))
def test_windows_keep_the_budget_and_span_each_text(lengths, size, count):
    def framing(texts, special):
        return [[-1, 0, -2] if special else [0]]

    texts = [list(range(10_000 * n, 10_000 * n + length)) for n, length in enumerate(lengths)]
    windows, counts = Windows(framing, size + 2, (size + 2) * count)(Tokens.from_lists(texts))
    remaining = iter(rows(windows))
    for text, its_count in zip(texts, counts, strict=True):
        own = [next(remaining) for _ in range(its_count)]
        assert its_count <= count
        assert all((w[0], w[-1]) == (-1, -2) and len(w) <= size + 2 for w in own)
        read = {token for window in own for token in window[1:-1]}
        assert len(read) == min(len(text), size * count)
        assert {*text[:1], *text[-1:]} <= read <= set(text)

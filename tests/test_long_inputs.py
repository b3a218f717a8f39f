"""Work grows in proportion to the input.

At these sizes linear work takes a second or so, and quadratic work many minutes. Each check runs
in a process of its own, which can be stopped inside a library's C code.
"""

import json
import multiprocessing
import random
import unicodedata

import openpyxl
import pyarrow as pa
import pytest
from helpers import ROOT, quick, read
from hypothesis import given
from hypothesis import strategies as st
from textblob import TextBlob

import corpusprep
from corpusprep.annotation import sentiment
from corpusprep.annotation.markup import visible
from corpusprep.annotation.normalize import LINK, normalize_text
from corpusprep.corpora.source import fold_case
from corpusprep.corpora.tables import workbook
from corpusprep.curation.exports.masking import mask_texts
from corpusprep.curation.repeats import find_repeats
from corpusprep.emotion.plain_words import plain_words
from corpusprep.support.errors import InputError
from corpusprep.support.nfkc import nfkc

UNITS = [*"a1.'\"!?(),-:/& \n\u0301\u0316\u200b\uff9e\u0f73", "amp;", "www.", "n't", "not ", ":)"]


def in_time(check):
    process = multiprocessing.get_context("fork").Process(target=check)
    process.start()
    process.join(120)
    process.kill()
    assert process.exitcode == 0


def annotate(text):
    return corpusprep.annotate(pa.table({"text": [text]}), emotion=False).to_pylist()[0]


@pytest.fixture
def token_lengths(monkeypatch):
    """The length of everything between spaces that TextBlob's tokenizer is given."""
    tokenizer, lengths = sentiment.TEXTBLOB.tokenizer, []

    def measured(text):
        lengths.extend(map(len, text.split()))
        return tokenizer(text)

    monkeypatch.setattr(sentiment.TEXTBLOB, "tokenizer", measured)
    return lengths


@pytest.mark.parametrize(
    ("mark", "polarity"), [("!", 1.0), ("?", 0.7), ("(", 0.7), ("&", 0.7), (":)", 0.50002)]
)
def test_textblob_never_gets_a_long_run_of_marks(token_lengths, mark, polarity):
    assert annotate("good" + mark * 10_001)["polarity"] == pytest.approx(polarity, abs=1e-4)
    assert max(token_lengths) < 100


@pytest.mark.parametrize("seed", range(12))
def test_any_marks_around_a_word_are_cut_and_scored_as_textblob_does(token_lengths, seed):
    run = "".join(random.Random(seed).choices("!?()[]&*-:;=|,", k=3)) * 400
    polarity = annotate(f"{run}good{run}")["polarity"]
    assert max(token_lengths) < 200
    assert polarity == pytest.approx(TextBlob(f"{run}good{run}").polarity)


def test_textblob_never_gets_an_endless_phrase(monkeypatch):
    assessments, lengths = sentiment.TEXTBLOB.assessments, []

    def measured(words):
        lengths.append(len(words))
        return assessments(words)

    short = annotate("not very " * 10)["polarity"]
    monkeypatch.setattr(sentiment.TEXTBLOB, "assessments", measured)
    assert annotate("not very " * 20_000)["polarity"] == pytest.approx(short)
    assert max(lengths) <= 10_000


def test_alternating_combining_marks():
    def check():
        text = "x" + "\u0301\u0316" * 250_000
        ordered = "x" + "\u0316" * 250_000 + "\u0301" * 250_000
        assert normalize_text(text) == fold_case(text) == ordered

    in_time(check)


@quick
@given(st.text("\u0301\u0316\u0323\u0344\uff9e\u0f73\u1100\u1161\u11a8ｶ한ﬁαẛa", max_size=6))
def test_long_runs_get_unicodes_own_form(unit):
    text = "e" + unit * 120
    assert nfkc(text) == unicodedata.normalize("NFKC", text)


def test_marks_that_alternate_only_once_they_are_cleaned_or_decomposed():
    def check():
        for unit in ("\u0301\u200b\u0316", "\u0f73", "&#769;\u0316"):
            assert len(normalize_text("x" + unit * 150_000)) == 300_001

    in_time(check)


@pytest.mark.parametrize("seed", range(6))
def test_any_long_repeat(seed):
    def check():
        unit = "".join(random.Random(seed).sample(UNITS, 2))
        run = unit * (100_000 // len(unit))
        text = f"{run}good{run}"
        row = annotate(text)
        assert normalize_text(row["text_norm"]) == row["text_norm"]
        assert row["n_words"] == len(row["text_norm"].split())
        assert LINK.sub("URL", f"{text} https://t.co/a").endswith(" URL")
        found = find_repeats([pa.chunked_array([[text, text, "other"]])], stories=True)
        assert found["cluster"].tolist() == [0, 0, 2]
        assert mask_texts(pa.chunked_array([[f"{text} @bram"]]))[0].as_py().endswith(" @user")

    in_time(check)


@pytest.mark.parametrize(
    "unit", ["<a ", '<a b="', "<!--", "<![", "<script>", "<b>", " a=b", "\\", "C:\\ ", "#aB", "😡"]
)
def test_long_and_broken_markup(unit):
    in_time(lambda: plain_words(visible(f"<p>\\n<a{unit * 200_000}")))


@pytest.mark.parametrize("unit", [":)", "a:)a", "<3", "#", "#1", "@a", "a.", "a-", "1", "\ufe0f"])
def test_long_runs_of_faces_and_tags(unit):
    in_time(lambda: plain_words(f"#{unit * 200_000}x"))


def test_mojibake_that_comes_off_one_layer_at_a_time():
    in_time(lambda: visible("Â" * 500_000 + "©"))


@pytest.mark.parametrize("cell", ["1" * 4_000_000, "1." * 2_000_000], ids=["digits", "dotted"])
def test_a_long_cell_is_no_date(tmp_path, cell):
    def check():
        with pytest.raises(InputError, match=r"line 2: '1.{42}' is not a date"):
            read(tmp_path / "a.csv")

    (tmp_path / "a.csv").write_text(f"text,date\na,{cell}\n")
    in_time(check)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "*.csv"])
def test_many_columns(tmp_path, name):
    def check():
        records = read(tmp_path / name)
        assert {key: records[key][-1] for key in row} == row

    row = {f"measure_{number}": str(number) for number in range(30_000)} | {"text": "a"}
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(row)}\n" * 3)
    (tmp_path / "a.csv").write_text(",".join(row) + f"\n{','.join(row.values())}" * 3)
    in_time(check)


def test_many_columns_of_one_name():
    def check():
        table = pa.table([pa.array(["a"])] * 8_001, names=["text", *["n"] * 8_000])
        names = corpusprep.annotate(table, emotion=False).column_names[-8_000:]
        assert names[:4] == ["n", "source_n", "source_source_n", "source_source_n_3"]
        assert len(set(names)) == 8_000

    in_time(check)


def test_json_whose_keys_are_data_is_refused(tmp_path):
    lines = (json.dumps({"text": "a", "likes": {f"user{n}": 1}}) for n in range(5_100))
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    with pytest.raises(InputError, match=r"line 5002: .* keys, such as 'likes\.user5001'"):
        read(tmp_path / "a.jsonl")


def test_a_far_stray_cell_is_named_before_the_sheet_is_loaded(monkeypatch):
    monkeypatch.delattr(workbook, "CalamineWorkbook")
    with pytest.raises(InputError, match="only 7 cells are filled, but they reach as far as Z1048"):
        read(ROOT / "tests" / "cases" / "files" / "stray-cell.xlsx")


def test_a_near_stray_cell_is_named_and_a_far_format_does_no_harm(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["a"])
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")["text"] == ["a"]
    book.active["F9"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"row 9: .* values to the right of the table"):
        read(tmp_path / "a.xlsx")

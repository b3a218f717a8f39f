"""Files as platforms, R and Hugging Face write them."""

import json
from compression import zstd
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, read

import corpusprep
from corpusprep.cli import main
from corpusprep.corpora import rows
from corpusprep.support.errors import InputError

CASES = ROOT / "tests" / "cases" / "files"
FERRY = "The ferry is not safe.\nTell everyone"
WATER = ["The tap water is brown", "Boil it first", "All clear now"]
RENTS = ["Rents doubled", "Rents rose"]


@pytest.mark.parametrize(
    ("name", "options", "column", "expected"),
    [
        ("telegram.json", {}, "text", ["", FERRY, FERRY, "Read the memo tonight"]),
        ("r-row-names.tsv", {}, "text", RENTS),
        ("r-row-names-empty-last.tsv", {}, "text", RENTS),
        ("r-backslash.tsv", {}, "text", ['He said "no" twice', "Rents rose"]),
        ("twarc2-pages.jsonl", {"records": "data"}, "text", WATER),
        ("one-page-errors.json", {"records": "data"}, "text", WATER[:2]),
        (
            "factcheck.json",
            {"label": "claimReview.0.textualRating"},
            "label",
            ["false", "true", "false"],
        ),
        (
            "extended-tweets.jsonl",
            {"text": ("extended_tweet.full_text|text",)},
            "text",
            ["Short one", "The first part of a long post and its awful ending"],
        ),
        (
            "tweets.js",
            {"text": ("tweet.full_text",)},
            "text",
            ["Salt &amp; grit ran out", "Roads are fine"],
        ),
        ("RC_2023-04.zst", {"text": ("body",)}, "id", ["k0x", "k1x", "k2x"]),
        ("by-class", {}, "label", ["fake", "fake", "real", "real"]),
        ("by-class", {}, "file", ["fake/1", "fake/2", "real/1", "real/2"]),
        ("class-labels", {}, "label", ["real", "fake"] * 25 + [None] * 10),
        (
            "zone-name.csv",
            {"text": ("Message",), "date": "Post Created"},
            "date",
            [datetime(2021, 4, 1, 7, 15, tzinfo=UTC)],
        ),
    ],
)
def test_the_cases(name, options, column, expected):
    cells = read(CASES / name, **options)[column]
    if name == "class-labels":
        cells.sort(key=lambda label: label is None)
    assert cells == expected


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("quote-and-short-row.tsv", {}, "line 5: 3 cells under 4"),
        ("twarc2-pages.jsonl", {}, "line 1: .*--records data,"),
        ("twarc2-pages.jsonl", {"text": ("data",)}, "line 1: 'data' holds a list.*--records data"),
        ("twarc2-pages.jsonl", {"records": "posts"}, "no records at 'posts'.*--records data,"),
        ("one-page-errors.json", {}, "--records data,"),
        ("factcheck.json", {"label": "claimReview"}, "record 1: .*claimReview.0.textualRating"),
        ("factcheck.json", {"label": "claimReview.0.ratng"}, "no column 'claimReview.0.ratng'"),
        ("factcheck.json", {"columns": ("text",)}, "names its own columns"),
        ("zone-name.csv", {"records": "data"}, "is not JSON"),
    ],
)
def test_what_cannot_be_read_gets_its_remedy(name, options, message):
    with pytest.raises(InputError, match=message):
        read(CASES / name, **options)


POSTS = [
    {"long": None, "short": "a", "reviews": [{"rating": "False", "by": "x"}], "key": 1},
    {"long": "b in full", "short": "b", "reviews": [], "key": 2},
    {"long": " ", "short": "[1]", "reviews": [{"rating": "True", "by": None}], "key": 3},
]


@pytest.fixture(params=["jsonl", "parquet", "folder", "arrow", "pandas", "pandas from arrow"])
def posts(request, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 2)
    table = pa.Table.from_pylist(POSTS)
    if request.param == "folder":
        (tmp_path / "a.jsonl").write_text(json.dumps(POSTS[0]))
        pq.write_table(table[1:], tmp_path / "b.parquet")
        return tmp_path
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, POSTS)))
    pq.write_table(table, tmp_path / "a.parquet")
    tables = {"arrow": table, "pandas": pd.DataFrame(POSTS), "pandas from arrow": table.to_pandas()}
    return tables.get(request.param, tmp_path / f"a.{request.param}")


def test_fallbacks_and_list_paths_serve_every_role(posts):
    roles = {"label": "reviews.0.rating", "speaker": "reviews.0.by|short", "id": "uuid|key"}
    result = pa.table(corpusprep.annotate(posts, text="long|short", emotion=False, **roles))
    assert result.select(["id", "text", "label", "speaker"]).to_pydict() == {
        "id": ["1", "2", "3"],
        "text": ["a", "b in full", "[1]"],
        "label": ["false", None, "true"],
        "speaker": ["x", "b", "[1]"],
    }


@pytest.mark.parametrize("roles", [{"text": "reviews"}, {"text": "short", "label": "reviews"}])
def test_a_list_is_no_text_and_no_label(posts, roles):
    with pytest.raises(InputError, match=r" 1: 'reviews' holds a list.* reviews\.0\.rating"):
        corpusprep.annotate(posts, emotion=False, **roles)


def test_a_column_with_a_bar_wins_and_an_absent_fallback_is_named(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("a,b,a|b\n1,2,3\n")
    assert read(tmp_path / "a.csv", text=("a|b",))["text"] == ["3"]
    assert read(tmp_path / "a.csv", text=("c|b",))["text"] == ["2"]
    assert "no row has 'c'" in capsys.readouterr().err


def test_records_within_lists_and_a_page_without_any(tmp_path, capsys):
    page = {"chats": [{"messages": [{"text": "a"}]}, {"messages": [{"text": "b"}]}]}
    (tmp_path / "a.jsonl").write_text(json.dumps(page) + '\n{"meta": 1}\n')
    assert read(tmp_path / "a.jsonl", records="chats.messages")["text"] == ["a", "b"]
    assert "1 of its lines have no records" in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [
        "text\tlabel\n1\ta\tfake\n\t\t\n2\tb\treal\n",
        '"text","label"\n"x","a","fake"\n \n"y","b","real"\n',
        '"text"\t"label"\t\n"1"\t"a"\t"fake"\n"2"\t"b"\t"real"\n',
        '"id","text"\n"1","a",""\n"2","b",""\n',
        '"text","label",\n"a","fake",\n"b","real",\n',
    ],
)
def test_row_names_unquoted_or_among_empty_cells(tmp_path, content):
    (tmp_path / "a.txt").write_text(content)
    assert read(tmp_path / "a.txt")["text"] == ["a", "b"]


def test_labels_that_map_the_numbers_still_do():
    labels = {"0": "kept", "1": "pulled", "-1": None}
    assert set(read(CASES / "class-labels", labels=labels)["label"]) == {"kept", "pulled", None}


def test_zstd_frames_are_joined_and_a_cut_file_is_refused(tmp_path):
    frames = b"".join(zstd.compress(b'{"text": "%d"}\n' % n) for n in range(2_000))
    (tmp_path / "a.zst").write_bytes(frames)
    assert read(tmp_path / "a.zst")["text"] == [str(n) for n in range(2_000)]
    (tmp_path / "a.zst").write_bytes(frames[:-18])
    with pytest.raises(InputError, match="Check that the file is whole"):
        read(tmp_path / "a.zst")


def test_a_zstd_window_may_have_2_gib(tmp_path):
    options = {zstd.CompressionParameter.window_log: 31}
    with zstd.open(tmp_path / "a.zst", "w", options=options) as file:
        file.write(b'{"text": "wide"}\n')
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.open(tmp_path / "a.zst").read()
    assert read(tmp_path / "a.zst")["text"] == ["wide"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", '1,"a, b"\n2,text\n'), ("a.csv", "1;a, b\n2;text\n"), ("a.tsv", "1\ta, b\n2\ttext")],
)
def test_a_file_without_a_header(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    result = corpusprep.annotate(tmp_path / name, columns="id,text", emotion=False)
    assert (list(result["id"]), list(result["text"])) == (["1", "2"], ["a, b", "text"])
    with pytest.raises(InputError, match="line 1: 2 cells under 3"):
        read(tmp_path / name, columns=("id", "text", "label"))


def test_a_text_on_each_line_and_a_sheet_without_a_header(tmp_path):
    texts = ['"No", he said', "b"]
    (tmp_path / "a.txt").write_text("\n\n".join(texts))
    book = openpyxl.Workbook()
    for text in texts:
        book.active.append([text])
    book.save(tmp_path / "a.xlsx")
    for name in ("a.txt", "a.xlsx"):
        assert read(tmp_path / name, columns=("text",))["text"] == texts


def test_the_flags_of_annotate(tmp_path):
    output = tmp_path / "out.parquet"
    arguments = [CASES / "twarc2-pages.jsonl", "--records", "data", "-o", output, "--no-emotion"]
    assert main(["annotate", *map(str, arguments)]) == 0
    assert pq.read_table(output)["text"].to_pylist() == WATER

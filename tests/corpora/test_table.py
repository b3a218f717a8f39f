import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import quick, read
from hypothesis import given
from hypothesis import strategies as st

from corpusprep.corpora import rows
from corpusprep.support.errors import InputError

HEADER = ["id", "text", "label", "split", "note"]
ROWS = [
    ["580320995266936832", "Café owners don’t agree; yet, “some” do", "fake", "train", "007"],
    ["0002", 'He said "no"\nand left', "real", "valid", ""],
    ["3", "NA", "fake", "test", "null"],
]


def delimited(table=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(table)
    return stream.getvalue()


def save(folder, content, name="posts.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def assert_clean(path):
    records = {name.lower(): column for name, column in read(path).items()}
    assert [[cell or "" for cell in records[name]] for name in HEADER] == [
        list(column) for column in zip(*ROWS, strict=True)
    ]


SLOPPY = [
    [" ID", "Text ", "LABEL", "Split", "note"],
    [ROWS[0][0], ROWS[0][1], " Fake", "Training", "007"],
    [" 0002 ", ROWS[1][1], "REAL. ", "dev", ""],
    ["3", "NA", "fake", "TEST", "null"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED_AS = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.tsv": delimited(delimiter="\t"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "crlf.csv": delimited(lineterminator="\r\n"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited(delimiter="\t").encode("utf-16"),
    "windows.csv": delimited().encode("cp1252"),
    "title.csv": "Posts, by text, for 2020\n\n" + delimited(),
    "sep.csv": "sep=;\n" + delimited(delimiter=";"),
    "empty-rows.csv": delimited([HEADER, [], ROWS[0], [""] * 5, *ROWS[1:], [], []]),
    "trailing-separator.csv": delimited([[*row, ""] for row in [HEADER, *ROWS]]),
    "concatenated.csv": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "sloppy.CSV": delimited(SLOPPY),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "packed.CSV.XZ": lzma.compress(delimited().encode()),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "pandas.json": pd.DataFrame(OBJECTS).to_json(),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "list.json": json.dumps(OBJECTS),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, name):
    assert_clean(save(tmp_path, SAVED_AS[name], name))


def test_parquet(tmp_path):
    pq.write_table(pa.Table.from_pylist(OBJECTS), tmp_path / "posts.parquet")
    assert_clean(tmp_path / "posts.parquet")


def test_a_workbook_with_notes_a_title_and_a_margin(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Collected in March"])
    sheet = workbook.create_sheet("posts")
    for row in [["Our posts"], [], HEADER, ROWS[0], [], ROWS[1], [3, *ROWS[2][1:]]]:
        sheet.append([None, *row])
    workbook.save(tmp_path / "posts.xlsx")
    assert_clean(tmp_path / "posts.xlsx")


@quick
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")), min_size=1, max_size=5
    ),
    st.sampled_from(",;|"),
)
def test_any_text_survives_a_csv(tmp_path_factory, texts, separator):
    table = [["id", "text"], *enumerate(texts)]
    content = delimited(table, delimiter=separator, lineterminator="\r\n")
    assert read(save(tmp_path_factory.getbasetemp(), content))["text"] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_line_breaks_large_cells_and_accents_past_the_first_block(tmp_path, encoding):
    texts = ["a b\nc " * 200] * 1_500 + ["x" * 2_000_000, "It felt like déjà vu"]
    content = delimited([["id", "text"], *enumerate(texts)]).encode(encoding)
    assert read(save(tmp_path, content))["text"] == texts


def test_emoji_are_never_taken_for_another_encoding(tmp_path):
    texts = ["😡😡😡™€", "Ã©"]
    assert read(save(tmp_path, delimited([["id", "text"], *enumerate(texts)])))["text"] == texts


def test_a_tsv_without_quoting_keeps_its_rows_apart(tmp_path):
    path = save(
        tmp_path, 'text\tlabel\n"Half a quote\tfake\nplain\treal\nthe rest"\tfake\n', "a.tsv"
    )
    assert read(path)["text"] == ['"Half a quote', "plain", 'the rest"']


def test_a_single_column_may_hold_commas(tmp_path):
    assert read(save(tmp_path, 'text\none, two\n""\nthree\n'))["text"] == ["one, two", "", "three"]


def test_json_keeps_long_ids_and_mends_half_an_emoji(tmp_path):
    lines = '{"id": 580320995266936833, "text": "cut \\ud83d", "label": true}\n'
    lines += '{"id": 2, "text": null, "label": 1.0, "user": {"name": "a desk"}}'
    records = read(save(tmp_path, lines, "a.jsonl"), speaker="user.name")
    assert records["id"] == ["580320995266936833", "2"]
    assert records["text"] == ["cut \ufffd", ""]
    assert (records["label"], records["speaker"]) == (["true", "1"], [None, "a desk"])


def test_text_columns_are_joined_and_a_clash_is_renamed(tmp_path):
    path = save(tmp_path, "title,body,text,label,verdict\nA,B,old,x,fake\n,C,older,y,\n")
    records = read(path, text=("title", "body"), label="verdict")
    assert (records["text"], records["label"]) == (["A\n\nB", "C"], ["fake", None])
    assert (records["source_text"], records["source_label"]) == (["old", "older"], ["x", "y"])


def test_derived_ids_are_unique_across_batches_and_survive_new_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 2)
    before = read(save(tmp_path, "text\na\nb\na\nc\na\n"))["id"]
    after = read(save(tmp_path, "text\nnew\na\nb\na\nc\na\n"))["id"]
    assert after[1:] == before
    assert [identifier[-1] for identifier in before] == list("11213")


def test_labels_are_mapped_and_merged(tmp_path):
    path = save(tmp_path, "text,label\na,Pants-Fire\nb,false\nc,true\nd,half\n")
    labels = {"pants-fire": "fake", "FALSE": "fake", "true": "real", "half": None}
    assert read(path, labels=labels)["label"] == ["fake", "fake", "real", None]
    with pytest.raises(InputError, match=r"line 3: the label 'false'"):
        read(path, labels={"pants-fire": "fake"})


def test_a_file_per_label_or_per_split(tmp_path):
    save(tmp_path, "title,text\nA,a\n", "Fake.csv")
    save(tmp_path, "Text;views\nb;7\n", "True.csv")
    records = read(tmp_path)
    assert (records["label"], records["text"]) == (["fake", "true"], ["a", "b"])
    assert (records["title"], records["views"]) == (["A", None], [None, "7"])
    save(tmp_path, '{"text": "c"}', "posts_dev.jsonl")
    save(tmp_path, '{"text": "d"}', "posts_train.jsonl")
    assert read(tmp_path / "posts_*.jsonl")["split"] == ["valid", "train"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\n1,ok\n2,"open\n3,swallowed\n', "a.csv, line 3: a quote is not closed"),
        ("a.csv", 'id,text\n1,"open\n2,"closed"\n', "a.csv, line 2: a quote is not closed"),
        ("a.csv", 'id,text\n1,"two\nlines"\n2,one, too many\n', "line 4: 3 cells under 2"),
        ("a.csv", "id,text,label\n1,short\n", "line 2: 2 cells under 3"),
        ("a.csv", "id,body\n1,a\n", "no column 'text'. Valid: id, body"),
        ("a.csv", "id,body,type\n1,a,text\n2,b,video\n", "no column 'text'.* id, body, type"),
        ("a.csv", 'id,text,label\nx,"Hi,fake\ny,b,real\nz,15",fake\n', "lines 2 to 4: a quote"),
        ("a.csv", 'id,text\n1,"Hi\n2,a screen of 15"\n', "lines 2 to 3: a quote"),
        ("a.csv.gz", "text\na\n", "cannot be read as .csv"),
        ("a.jsonl", '{"text": "a", "Text": "b"}', "two keys differ only in case"),
        ("a.jsonl", '{"text": "a", "id": 9007199254740993.0}', "has been rounded"),
        ("a.csv", "text,Text\na,b\n", "two columns called 'text'"),
        ("a.csv", "id,text\n1,a\n1,b\n", "line 3: the id '1' is repeated"),
        ("a.csv", "id,text\n,a\n", "line 2: the id is empty"),
        ("a.csv", "id,text\n5.80321E+17,a\n", "has been rounded"),
        ("a.csv", "text,split\na,fold1\n", "line 2: 'fold1' is not a split"),
        ("a.csv", "", "is empty"),
        ("a.csv", "id,text\n", "has no rows"),
        ("a.csv", f"id,text\n1,{'x' * 5_000_001}\n", "too long"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", '{"text": \n', "a.jsonl, line 1: not valid JSON"),
        ("a.json", '["a"]', "record 1: each record must be an object"),
        ("a.parquet", "text\na\n", "cannot be read as .parquet"),
        ("a.xlsx", "text\na\n", "cannot be read as .xlsx"),
        ("a.pdf", "text\na\n", "is not a table"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_bad_input_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, content, name))


def test_a_missing_file_lists_what_is_there(tmp_path):
    save(tmp_path, "text\na\n")
    with pytest.raises(InputError, match=r"Did you mean 'posts\.csv'"):
        read(tmp_path / "post.csv")


def test_a_value_that_reads_text_is_not_the_header(tmp_path):
    records = read(save(tmp_path, ",text,type\n0,a,video\n1,b,text\n2,c,text\n"))
    assert (records["text"], records["column_1"]) == (["a", "b", "c"], ["0", "1", "2"])


def test_a_header_with_a_line_break_in_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "posts.csv.zip", "w") as packed:
        packed.writestr("posts.csv", '"Post\nID",text\n7,a\n')
    assert read(tmp_path / "posts.csv.zip", id="post id")["id"] == ["7"]


def test_na_is_a_text_but_no_label_speaker_or_group(tmp_path):
    path = save(tmp_path, "text,label,speaker,group\nNA,NA,#N/A,NULL\n")
    records = read(path)
    assert [records[c] for c in ("text", "label", "speaker", "group")] == [["NA"], *[[None]] * 3]
    assert read(path, labels={"NA": "not applicable"})["label"] == ["not applicable"]


def test_nested_fields_of_parquet_and_of_a_lone_json_object(tmp_path):
    pq.write_table(pa.Table.from_pylist([{"post": {"body": "a"}}]), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", text=("post.body",))["text"] == ["a"]
    assert read(save(tmp_path, '{"text": "a", "media": [{"text": "b"}]}', "a.json"))["text"] == [
        "a"
    ]


@pytest.mark.parametrize(
    ("names", "column", "expected"),
    [
        ("FakeNews TrueNews", "label", ["fake", "true"]),
        ("fake/part real/part", "label", ["fake", "real"]),
        ("5/ClaimFake 5/ClaimReal 9/NewsFake 9/NewsReal", "label", ["fake", "real"] * 2),
        ("fake not_fake real", "label", [None] * 3),
        ("false mostly_false mostly_true true", "label", [None] * 4),
        ("eval testset trainset", "split", ["valid", "test", "train"]),
    ],
)
def test_what_file_names_tell(tmp_path, names, column, expected):
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(tmp_path, "text\na\n", f"{name}.csv")
    records = read(tmp_path / "**" / "*.csv")
    assert (records[column], records["file"]) == (expected, names.split())


@pytest.mark.parametrize(
    "names", ["ClaimReal NewsFake NewsReal", "Fake Real other", "fake not_fake", "AFake BReal"]
)
def test_labels_in_file_names_are_never_passed_over_in_silence(tmp_path, capsys, names):
    for name in names.split():
        save(tmp_path, "text\na\n", f"{name}.csv")
    assert set(read(tmp_path)["label"]) == {None}
    assert "the rows are unlabelled" in capsys.readouterr().err
    read(tmp_path)
    assert read(tmp_path, label="file")["label"] == names.lower().split()
    assert set(read(tmp_path, label="")["label"]) == {None}
    assert capsys.readouterr().err == ""


def test_a_text_that_looks_like_a_wider_header_is_a_text(tmp_path):
    records = read(save(tmp_path, "text,label\nfirst,fake\nphoto|text|video,real\n"))
    assert records["text"] == ["first", "photo|text|video"]
    assert read(save(tmp_path, "id,text,label\n1,a,x,\n2,b;text,y,\n"))["text"] == ["a", "b;text"]


def test_a_file_that_tells_no_split_among_files_that_do(tmp_path):
    for name in ("train.csv", "holdout.csv"):
        save(tmp_path, "text\na\n", name)
    with pytest.raises(InputError, match="but 'holdout' does not"):
        read(tmp_path)

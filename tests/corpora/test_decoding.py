import gzip

import pytest
from helpers import ROOT, quick, read
from hypothesis import given
from hypothesis import strategies as st

from corpusprep.cli import main
from corpusprep.support.errors import InputError

FILES = ROOT / "tests" / "cases" / "files"
WESTERN = "He didn’t say “great” – it’s a café hoax"


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("mac-roman.csv", WESTERN, "MacRoman"),
        ("utf16-no-bom.csv", "He said it is a hoax", "utf-16-le"),
    ],
)
def test_a_file_is_read_right_and_its_encoding_is_named(capsys, name, text, encoding):
    assert read(FILES / name)["text"][0] == text
    assert f"{name} as {encoding}" in capsys.readouterr().err


@pytest.mark.parametrize("rows_before", [0, 30_000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Rząd ogłosił że szczepionki są bezpieczne i skuteczne"),
        ("cp1251", "Правительство заявило что вакцины безопасны"),
        ("gbk", "政府表示疫苗是安全有效的，请不要相信谣言"),
        ("cp1252", WESTERN),
        ("utf-16-be", WESTERN + " 😡"),
    ],
)
def test_other_encodings_wherever_the_accents_start(tmp_path, capsys, encoding, text, rows_before):
    content = "text\n" + "A row in plain English and without any accent\n" * rows_before + text
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content.encode(encoding), 1))
    assert read(tmp_path / "a.csv.gz")["text"][-1] == text
    assert capsys.readouterr().err.count("--encoding") == 1


@pytest.mark.parametrize(
    "text", ["a +AGE- b c+AOk-", "~{<:Ky2;S{#,~}", "<meta charset=cp1251> é", "a\0b\0c\0d\0", "Ã©"]
)
def test_utf8_that_looks_like_something_else_is_utf8(tmp_path, capsys, text):
    (tmp_path / "a.csv").write_bytes(f"text\n{text}\n".encode())
    assert (read(tmp_path / "a.csv")["text"], capsys.readouterr().err) == ([text], "")


@quick
@given(st.text(st.characters(codec="utf-8", exclude_characters='"')))
def test_utf8_is_never_garbled(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "utf8.csv"
    path.write_bytes(f'id,text\n1,"{text}"\n'.encode())
    assert read(path)["text"] == [text]


def test_a_broken_byte_far_down_a_utf8_file_is_refused_at_its_line(tmp_path):
    (tmp_path / "a.csv").write_bytes(("text\n" + "It’s a café\n" * 30).encode() + b"d\xe9j\n")
    with pytest.raises(InputError, match="line 32: cannot be read as utf-8"):
        read(tmp_path / "a.csv")


def test_an_encoding_is_named_once_however_many_files_and_passes(tmp_path, capsys):
    (tmp_path / "posts").mkdir()
    for number in range(5):
        content = f"text\tdate\n{WESTERN}\t01/02/2020\nb\t25/02/2020\n"
        (tmp_path / "posts" / f"{number}.tsv").write_bytes(content.encode("cp1252"))
    assert main(["init", str(tmp_path / "posts"), "-o", str(tmp_path / "config.yaml")]) == 0
    said = capsys.readouterr().err
    assert said.count("as Windows-125") == 1
    assert "didn’t say “great”" in said


def test_a_given_encoding_is_taken_without_a_word(tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes("text\nκαλά\n".encode("cp737"))
    (tmp_path / "001fake.txt").write_bytes("καλά".encode("cp737"))
    assert read(tmp_path / "a.csv", encoding="cp737")["text"] == ["καλά"]
    assert read(tmp_path, "celeb", encoding="cp737")["text"] == ["καλά"]
    assert capsys.readouterr().err == ""


def test_a_named_corpus_is_decoded_like_a_table(tmp_path, capsys):
    for name in ("001fake.txt", "001legit.txt"):
        (tmp_path / name).write_bytes(WESTERN.encode("mac-roman"))
    assert read(tmp_path, "celeb")["text"] == [WESTERN, WESTERN]
    assert capsys.readouterr().err.count("MacRoman") == 1


@pytest.mark.parametrize(
    ("name", "part"),
    [("a.csv", '"text",n\na,1\n'), ("a.tsv", "text\tn\na\t1\n"), ("a.jsonl", '{"text": "a"}\n')],
)
def test_joined_files_each_with_a_byte_order_mark(tmp_path, name, part):
    (tmp_path / name).write_bytes(part.encode("utf-8-sig") * 2)
    assert read(tmp_path / name)["text"] == ["a", "a"]

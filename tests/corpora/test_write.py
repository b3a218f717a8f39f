import csv
import json

import pandas as pd
import pyarrow as pa
from helpers import ROOT, quick, read
from hypothesis import example, given
from hypothesis import strategies as st

from corpusprep.cli import main
from corpusprep.corpora.write import write_csv, write_output


def test_csv_is_safe_in_a_spreadsheet_and_json_lines_are_exact(tmp_path):
    texts = ["=HYPERLINK(1)", " @desk awful", "-1+1"]
    pd.DataFrame({"text": texts, "=note": "+x"}).to_csv(tmp_path / "in.csv", index=False)
    for name in ("out.csv", "out.jsonl"):
        main(["annotate", str(tmp_path / "in.csv"), "-o", str(tmp_path / name), "--no-emotion"])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        saved = list(csv.DictReader(stream))
    assert [row["text"] for row in saved] == [f"'{text}" for text in texts]
    assert (saved[1]["polarity"], saved[1]["'=note"]) == ("-1.0", "'+x")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts


def saved_cells(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_numbers_stay_numbers_and_the_corpus_reads_back_equal(tmp_path):
    source = ROOT / "tests" / "cases" / "files" / "negative-numbers.csv"
    main(["annotate", str(source), "-o", str(tmp_path / "out.csv"), "--no-emotion"])
    saved = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert list(saved[["id", "label", "lon", "speaker"]]) == [-101, -1, -73.98, "'@alice"]
    before, after = read(source), read(tmp_path / "out.csv")
    for column in ("id", "text", "label", "speaker", "lon"):
        assert after[column] == before[column]


def test_only_what_could_run_gets_an_apostrophe(tmp_path):
    numbers = ["-1", "+1", "-.5", "-1e-05", "-1,234.5", "-3%", "+2.6 (−0.4 to +5.1)", "'tis", "'-1"]
    formulas = ["-1+1", "-A1", "+2 (A1 to 3)", "-1|cmd", "\t=1", "\r@a", "-", "-1\n=1", "'=1"]
    write_csv([pa.table({"text": numbers + formulas})], tmp_path / "a.csv")
    expected = ["text", *numbers, *(f"'{formula}" for formula in formulas)]
    assert saved_cells(tmp_path / "a.csv") == [[cell] for cell in expected]


PIECES = [*"'=+-@1., \"\t\n;|\ufeffé", "\ra", "text", "\n2,", "bob"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@quick
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.text("'=+-@1", max_size=3))
@example([("a\n\ufeffb", "'@bob"), ("photo | text | video | link | poll", "")], "'=")
@example([("Dead:\r\n2,000 so far", "a\r\nb")], "")
def test_our_csv_reads_back_equal(tmp_path_factory, rows, prefix):
    texts, notes = map(list, zip(*rows, strict=True))
    ids = [str(number) for number in range(1, len(rows) + 1)]
    path = tmp_path_factory.getbasetemp() / "ours.csv"
    write_output([pa.table({"id": ids, f"{prefix}text": texts, f"{prefix}note": notes})], path, {})
    records = read(path, text=(f"{prefix}text",))
    assert (records["id"], records["text"], records[f"{prefix}note"]) == (ids, texts, notes)


def test_the_apostrophes_of_other_files_stay(tmp_path):
    texts = ["'Tis true", "'quoted'", "'", "''", "'007", "'-1"]
    (tmp_path / "a.csv").write_text("\n".join(["text", *texts]))
    assert read(tmp_path / "a.csv")["text"] == texts
    (tmp_path / "a.tsv").write_text("text\tlabel\n'@bob lies'\tfake\n")
    assert read(tmp_path / "a.tsv")["text"] == ["'@bob lies'"]

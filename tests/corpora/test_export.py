import csv
import json

import pandas as pd

from corpusprep.cli import main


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

"""Fuzz our own parsers, each for ten minutes. Not a part of the test suite.

    pip install atheris
    python tests/fuzz/fuzz.py [--seconds N] [delimited] [header] [dates] [normalization]

Any exception but InputError, a broken assertion or ten seconds on one input stops that parser's
run. The input is saved in the folder that the last line names: mend the fault, and add a test.
"""

import argparse
import csv
import io
import subprocess
import sys
import tempfile
import unicodedata
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["corpusprep", "dateutil"]):
    import pyarrow as pa

    from corpusprep.annotation.cleaning import clean
    from corpusprep.annotation.counts import count
    from corpusprep.annotation.normalize import normalize, normalize_text
    from corpusprep.annotation.sentiment import score_sentiment
    from corpusprep.corpora.dates import infer_day_first, parse_date
    from corpusprep.corpora.formulas import escape_formula, unescape_formula
    from corpusprep.corpora.source import fold_case
    from corpusprep.corpora.tables.delimited import read_delimited
    from corpusprep.corpora.tables.header import find_header
    from corpusprep.support.errors import InputError
    from corpusprep.support.nfkc import nfkc


def read_rows(content, column):
    rows = []
    for batch in read_delimited(lambda: io.StringIO(content, newline=""), "a.csv", column):
        assert len(batch.places) == len(batch.table)
        rows += zip(*(cells.to_pylist() for cells in batch.table.columns), strict=True)
    return rows


def delimited(text):
    """Anything is read or refused. Written as our CSV's cells, it is read back equal."""
    for column in ("text", None):
        with suppress(InputError):
            read_rows(text, column)
    rows = [(f"row-{number}", cell) for number, cell in enumerate(text.split("~"))]
    stream = io.StringIO()
    csv.writer(stream).writerows([("id", "text"), *((n, escape_formula(c)) for n, c in rows)])
    assert [(n, unescape_formula(c)) for n, c in read_rows(stream.getvalue(), "text")] == rows


def header(text):
    """The row that is found holds the column, and a column that some row holds is found."""
    readings = [[line.split(mark) for line in text.split("\n")[:50]] for mark in ",\t;|"]
    with suppress(InputError):
        reading, index = find_header(readings, "a.csv", None)
        assert any(cell.strip() for cell in readings[reading][index])
    try:
        reading, index = find_header(readings, "a.csv", "text")
    except InputError:
        assert all("text" not in map(fold_case, rows[0]) for rows in readings)
    else:
        assert "text" in map(fold_case, readings[reading][index])


def dates(text):
    """A date is in UTC, and is the same when written in ISO form and read again."""
    for order in (infer_day_first([text]), True, False):
        try:
            moment = parse_date(text.strip(), "a.csv, line 2", lambda order=order: order)
        except InputError:
            continue
        assert moment.utcoffset() == timedelta(0)
        assert parse_date(moment.isoformat(), "a.csv, line 2", lambda: None) == moment


def normalization(text):
    """Normalizing twice changes nothing, and a column gives what each text does alone."""
    once = normalize_text(text)
    assert normalize_text(once) == once
    docs = pa.table({"id": ["1"], "text": [text]})
    normalized = normalize(docs)
    assert normalized["text_norm"].to_pylist() == [once]
    assert count(normalized)["n_words"].to_pylist() == [len(once.split())]
    (scores,) = score_sentiment(docs).to_pylist()
    if scores["polarity"] is None:  # another language, or nothing to read
        assert scores["subjectivity"] is None
    else:
        assert -1 <= scores["polarity"] <= 1 and 0 <= scores["subjectivity"] <= 1
    assert clean(text) == clean(text).lower()
    assert nfkc(text[:20] * 30) == unicodedata.normalize("NFKC", text[:20] * 30)


TABLES = [
    'id,text,label\n1,"a ""b""\nc",fake\n2,d,real\n',
    'A title\n\nid; Text; label\r\n1; "a"; x\r\n\ufeffid; Text; label\r\n',
    'text\tlabel\n"half\tfake\nrest"\treal\n',
    "text\n'=1+1~@a~-1~+2.6 (-1 to 3)~'tis\n",
    ",text|type,\n0,a|text,\n",
]
DATES = ["2015-03-24T01:00:00+01:00", "Tue Mar 24 00:00:00 +0000 2015", "24. 3. 2015 01:00 CET"]
DATES += ["3/24/15 7:00 PM EST", "2015-03-24 02:00 GMT+2", "1427155200.5", "42087", "10h5m 2020"]
TEXTS = ["Isn't very good!!! :) (!) : (", "The U.S.'s WHO's can'not wouldn't've", "&amp;gt; &#39;"]
TEXTS += ["www.a.b https://t.co/x pic.twitter.com/Ab3", "İßΣǰŉ½™ﬁ\u200b\u0301\u0316 ｶﾞ 한 ㄱㅏ’´"]
PARSERS = {
    "delimited": (delimited, TABLES),
    "header": (header, TABLES),
    "dates": (dates, DATES),
    "normalization": (normalization, TEXTS),
}


def fuzz(name, seconds):
    check, seeds = PARSERS[name]
    folder = Path(tempfile.gettempdir(), "corpusprep-fuzz", name)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode())
    options = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=600", "-print_final_stats=1"]
    options += ["-verbosity=0", f"-artifact_prefix={folder}-", str(folder)]
    atheris.Setup([name, *options], lambda data: check(data.decode("utf-8", "ignore")))
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parsers", nargs="*", default=list(PARSERS), help=", ".join(PARSERS))
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()
    if len(args.parsers) == 1:
        fuzz(args.parsers[0], args.seconds)  # libFuzzer ends the process, so each has its own
    command = [sys.executable, __file__, f"--seconds={args.seconds}"]
    failed = [name for name in args.parsers if subprocess.run([*command, name]).returncode]
    if failed:
        sys.exit(f"Faults in {', '.join(failed)}. See {tempfile.gettempdir()}/corpusprep-fuzz.")


if __name__ == "__main__":
    main()

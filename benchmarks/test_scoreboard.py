import re

from benchmarks.scoreboard import PAGE, with_tables
from corpusprep.support.bundle import ROOT


def test_the_tables_are_those_of_the_committed_scores():
    page = PAGE.read_text("utf-8")
    emptied = re.sub(r"(?s)(<!-- \w+ -->\n).*?(<!-- end -->)", r"\1\2", page)
    assert with_tables(emptied) == page != emptied


def test_the_readmes_scores_are_the_pages():
    page = PAGE.read_text("utf-8")
    readme = (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| ([^|]+) \| (\.\d+) \| (\.\d+) \| (\.\d+) \|$", readme)
    assert rows
    for task, paper, published, strict in rows:
        cells = rf"\| {task} \| {paper} \|[^|]+\| {published}[^|]+\| {strict}"
        assert re.search(cells, page), task


def test_the_readmes_gain_from_emotion_is_the_pages():
    (gain,) = re.findall(r"\S+ points \(.+?\)", (ROOT / "README.md").read_text("utf-8"))
    assert re.search(rf"\| Emotion helps BERT \|.*{re.escape(gain)}", PAGE.read_text("utf-8"))

"""A user's pipeline and annotator, with pooled corpora and features, through the whole workflow."""

import re

import pandas as pd
import yaml
from helpers import corpusprep, posts

MINE = """
import pyarrow as pa, pyarrow.compute as pc
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

def bayes():
    return make_pipeline(TfidfVectorizer(), MultinomialNB(alpha=1))

def marks(docs):
    return pa.table({"id": docs["id"], "n_marks": pc.count_substring(docs["text"], "!")})
"""
CONFIG = {
    "corpora": {"a": {"path": "a.csv"}, "b": {"path": "b.csv"}},
    "tagger": False,
    "annotators": {"marks": "mine.py:marks"},
    "experiments": {
        "plain": {"train": "a+b", "model": ["svm", "mine.py:bayes"], "seeds": 1},
        "more": {"train": "a+b", "model": "svm", "features": ["n_marks", "views"], "seeds": 1},
    },
}


def test_they_enter_the_comparisons_and_the_report(tmp_path):
    for seed, name in enumerate("ab"):
        frame = posts(seed=seed).assign(id=range(120), views=range(120))
        marks = frame["label"].map({"fake": "!", "real": ""})
        frame["text"] = posts(seed=seed + 5)["text"] + marks
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    results = tmp_path / "elsewhere"
    corpusprep("run", tmp_path / "config.yaml", "--results", results)

    comparisons = pd.read_csv(results / "comparisons.csv").set_index("question")
    assert comparisons["n_test"].tolist() == [240, 240]
    assert comparisons.loc["features vs none", "macro_f1_low"] > 0.3
    assert comparisons.loc["own pipeline vs the rest", "treatment"] == "a+b-bayes-strict"
    report = (results / "report.html").read_text()
    assert "Does your pipeline beat the rest?" in report and "Did the columns help?" in report
    assert [path.name for path in results.glob("models/plain/[!.]*")] == ["a+b-svm-strict"]
    folds = pd.read_parquet(results / "folds" / "plain.parquet")
    assert (len(folds), set(folds["part"])) == (5 * 240, {"train", "valid", "test"})

    (detector,) = results.glob("models/more/[!.]*")
    arguments = ["predict", detector, tmp_path / "a.csv", "-o", tmp_path / "out.csv"]
    assert "has no column 'n_marks'" in corpusprep(*arguments, status=2)

    (tmp_path / "mine.py").write_text(MINE.replace("alpha=1", "alpha=9"))
    plan = corpusprep("run", tmp_path / "config.yaml", "--results", results, "--", "-n")
    jobs = set(re.findall(r"output: work/experiments/(\w+/baselines/\S+)\.json", plan))
    assert jobs == {"plain/baselines/a+b-pipelines-strict", "more/baselines/a+b-strict"}

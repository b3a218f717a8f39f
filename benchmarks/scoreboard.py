"""The tables of docs/results.md. Picks and verdicts are the workflow's, kept in docs/results."""

import re

import pandas as pd

from benchmarks import replication
from benchmarks.recorded import FOLDER, counted, figure, recorded
from corpusprep.emotion.training.card import markdown
from corpusprep.report.answers import difference, verdict
from corpusprep.report.names import task_name

PAGE = FOLDER.with_suffix(".md")
PROTOCOLS = ("published", "strict")


def with_tables(page):
    """Fill each pair of comments, <!-- NAME --> and <!-- end -->."""
    tasks = pd.read_csv(FOLDER / "targets.csv", dtype=str)
    best, scores = recorded("best", "best"), recorded("scores", "best")
    tables = {
        "answers": replication.answers(),
        "fine_tuned": replication.fine_tuned(),
        "capsules": replication.capsules(),
        "adversary": replication.adversary(),
        "networks": replication.small_networks(),
        "headline": (headline(task, best) for task in tasks.itertuples(index=False)),
        "baselines": within_corpora(scores),
        "transfer": across_corpora(scores),
        "standard": questions(recorded("pooled", "standard")),
        "best": questions(recorded("pooled", "best")),
    }
    return re.sub(
        r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{markdown(list(tables[found[2]]))}\n{found[3]}",
        page,
    )


def headline(task, best):
    rows = best[(best["train"] == task.train) & (best["test"] == task.test)].set_index("protocol")
    return {
        "Task": task.name,
        "Paper": task.paper,
        "Target": task.target,
        **{f"`{p}`": with_interval(rows.loc[p], task.measure) for p in PROTOCOLS},
        **{f"Macro-F1, `{p}`": with_interval(rows.loc[p], "macro_f1") for p in PROTOCOLS},
    }


def within_corpora(scores):
    rows = scores.query("train == test and protocol == 'strict' and features.isna()")
    for corpus, variants in rows.groupby("train"):
        auto, svm = (variants.set_index("model").loc[model] for model in ("auto", "svm"))
        yield {
            "Corpus": corpus,
            "`auto`": figure(auto["macro_f1"]),
            "SVM": figure(svm["macro_f1"]),
            "Calibration error of `auto`": figure(auto["calibration_error"]),
            "Of the SVM": figure(svm["calibration_error"]),
        }


def across_corpora(scores):
    rows = scores.query("train != test and protocol == 'strict'")
    kinds = {"SVM": ("svm", False), "`auto`": ("auto", False), "Adapted": ("auto", True)}
    for _, variants in rows.groupby(["test", "train"]):
        by_kind = variants.set_index(["model", "adapt"])["macro_f1"]
        cells = {heading: figure(by_kind[kind]) for heading, kind in kinds.items()}
        yield {"Task": task_name(variants.iloc[0]), **cells}


def questions(pooled):
    for question, rows in pooled.groupby("question", sort=False):
        cells = {
            f"`{row.protocol}`": f"{difference(row)}, {verdict(row)}; {counted(row)}"
            for row in rows.itertuples()
        }
        yield {"Question": question, **{f"`{p}`": "" for p in PROTOCOLS}, **cells}


def with_interval(row, measure):
    if f"{measure}_low" not in row:
        return figure(row[measure])
    low, high = (figure(row[f"{measure}_{end}"]) for end in ("low", "high"))
    return f"{figure(row[measure])} ({low}–{high})"

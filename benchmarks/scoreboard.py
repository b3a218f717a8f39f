"""The tables of docs/results.md, from the files in docs/results."""

import re

import pandas as pd

from corpusprep.detectors.registry import MODELS
from corpusprep.emotion.training.card import markdown
from corpusprep.experiments.comparisons import BEST, QUESTIONS
from corpusprep.report.results import setting_name
from corpusprep.support.bundle import ROOT

FOLDER, PAGE = ROOT / "docs" / "results", ROOT / "docs" / "results.md"
BASELINES = [name for name, entry in MODELS.items() if not entry.is_network]
ON_TERMS = [name for name in BASELINES if MODELS[name].featurizers]
PROTOCOLS = ("published", "strict")


def with_tables(page):
    """Fill each pair of comments, <!-- NAME --> and <!-- end -->."""
    tasks = pd.read_csv(FOLDER / "targets.csv", dtype=str)
    scores = pd.read_csv(FOLDER / "scores.csv").sort_values(["valid", "variant"], ascending=False)
    each = [
        (task, scores[(scores["train"] == task.train) & (scores["test"] == task.test)])
        for task in tasks.itertuples(index=False)
    ]
    tables = {
        "headline": [headline(*pair) for pair in each],
        "baselines": [baselines(*pair) for pair in each],
        "picks": [picks(*pair) for pair in each],
        "questions": list(questions(pd.read_csv(FOLDER / "comparisons.csv"))),
    }
    return re.sub(
        r"(?s)(<!-- (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{markdown(tables[found[2]])}\n{found[3]}",
        page,
    )


def eligible(rows):
    """Any variant within a corpus; across corpora, only the method that other pairs chose."""
    return (rows["train"] == rows["test"]) | (rows["adapt"] & (rows["aux"] == "none"))


def pick(rows, protocol):
    """Validation's favourite in `best`."""
    rows = rows[(rows["preset"] == "best") & (rows["protocol"] == protocol)]
    rows = rows[~rows["model"].isin(BASELINES) & (rows["aux"] != "shuffled")]
    return rows[eligible(rows)].iloc[0]


def headline(task, rows):
    ours = {protocol: pick(rows, protocol) for protocol in PROTOCOLS}
    return {
        "Task": task.name,
        "Paper": task.paper,
        "Target": task.target,
        **{f"`{p}`": with_interval(row, task.measure) for p, row in ours.items()},
        **{f"Macro-F1, `{p}`": with_interval(row, "macro_f1") for p, row in ours.items()},
    }


def baselines(task, rows):
    linear, normalized = rows["model"].isin(ON_TERMS), rows["input"] == "normalized"
    detectors = ~rows["model"].isin(BASELINES) & ~rows["aux"].isin(["shuffled", "clusters"])
    detectors &= eligible(rows)
    masked = rows["input"] == "masked"

    def both(kind, measure=task.measure):
        found = [rows[kind & (rows["protocol"] == protocol)] for protocol in PROTOCOLS]
        return " / ".join(figure(part[measure].iloc[0]) for part in found if len(part))

    return {
        "Task": task.name,
        "Majority's accuracy": both(normalized, "majority_accuracy"),
        "TF-IDF, normalized": both(linear & normalized),
        "TF-IDF, masked": both(linear & masked),
        "`standard`, normalized": both(detectors & normalized),
        "`best`, masked": both(detectors & masked),
    }


def picks(task, rows):
    ours = {protocol: pick(rows, protocol) for protocol in PROTOCOLS}

    def choices(row):
        name = setting_name(row["variant"], row)
        chosen = re.findall(r"ekman|input=raw|(?:dropout|blend)=[\d.]+", name)
        return ", ".join([f"`{row['experiment']}`", *chosen, f"seeds={row['seeds']}"])

    return {"Task": task.name, **{f"`{p}`": choices(row) for p, row in ours.items()}}


def questions(comparisons):
    primary = comparisons[comparisons["primary"]]
    for question in [*QUESTIONS, BEST]:
        asked = primary[primary["question"] == question]
        for preset, rows in asked.groupby("preset", sort=False):
            yield {
                "Question": question,
                "Preset": f"`{preset}`",
                **{f"`{p}`": tally(rows[rows["protocol"] == p]) for p in PROTOCOLS},
            }


def tally(rows):
    better, worse = (rows["macro_f1_low"] > 0).sum(), (rows["macro_f1_high"] < 0).sum()
    gain = f"{rows['macro_f1_gain'].mean():+.3f}".replace("0.", ".")
    return f"{better} / {len(rows) - better - worse} / {worse}, {gain}"


def with_interval(row, measure):
    if f"{measure}_low" not in row:
        return figure(row[measure])
    low, high = (figure(row[f"{measure}_{end}"]) for end in ("low", "high"))
    return f"{figure(row[measure])} ({low}–{high})"


def figure(value):
    return f"{value:.3f}".removeprefix("0")

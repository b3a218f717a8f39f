"""The experiments' tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from corpusprep.experiments.best import NO_ADAPTATION, TASK
from corpusprep.experiments.comparisons import NO_AUX
from corpusprep.experiments.results import SETTINGS
from corpusprep.report import exhibits
from corpusprep.report.answers import verdict
from corpusprep.report.exhibits import Table
from corpusprep.report.names import folder_name, task_name
from corpusprep.report.results import Outcomes, SavedCorpus

HEADINGS = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro-F1",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "calibration_error": "Calibration error",
}
EXAMPLES = 3  # of each way in which three models can disagree


def best_table(outcomes: Outcomes) -> Table:
    rows = [
        {
            "Task": task_name(row),
            "Protocol": row.protocol,
            "Detector": outcomes.names[row.variant],
            **_interval("Accuracy", row.accuracy, row.accuracy_low, row.accuracy_high),
            **_interval("Macro-F1", row.macro_f1, row.macro_f1_low, row.macro_f1_high),
            "Baseline's macro-F1": row.baseline_macro_f1,
            "Chance's macro-F1": row.chance_macro_f1,
            "Test rows": row.n_test,
            exhibits.SETTINGS: row.variant,
        }
        for row in outcomes.best.itertuples()
    ]
    note = "Test scores of the detector that each fold's validation chose, with 95% intervals."
    return Table("best", "The best detectors", pd.DataFrame(rows), note)


def results_by_task(outcomes: Outcomes) -> Iterator[Table]:
    for _, variants in outcomes.variants.groupby(TASK):
        rows = []
        for row in variants.itertuples():
            cells = {"Detector": outcomes.names[row.variant], "Validation": row.valid}
            for score, heading in HEADINGS.items():
                cells |= _spread(heading, row, score)
            cells |= {"Majority": row.majority_accuracy, "Test rows": row.n_test}
            rows.append(cells | {"Seeds": row.seeds, exhibits.SETTINGS: row.variant})
        first = variants.iloc[0]
        of = "macro averages" if first.positive == "macro" else f"of {first.positive}"
        note = (
            "Validation macro-F1, then test scores as mean ± standard deviation over seeds. "
            f"Precision, recall, F1 and the two ranking scores are {of}."
        )
        name = "-".join(["results", *dict.fromkeys([first.train, first.test]), first.protocol])
        yield Table(name, f"{task_name(first)}, {first.protocol}", pd.DataFrame(rows), note)


def _spread(heading: str, row: Any, score: str) -> dict[str, float]:
    return {heading: getattr(row, score), f"{heading} SD": getattr(row, f"{score}_sd")}


def _interval(heading: str, middle: float, low: float, high: float) -> dict[str, float]:
    return {heading: middle, f"{heading} low": low, f"{heading} high": high}


def _gain(heading: str, row: Any, score: str) -> dict[str, float]:
    return _interval(
        heading, *(100 * getattr(row, f"{score}_{p}") for p in ("gain", "low", "high"))
    )


def ablations(outcomes: Outcomes) -> Iterator[Table]:
    """Each table lays one key's values side by side, with all else equal."""
    variants = outcomes.variants.assign(
        kind=lambda v: v["adapt"].map({False: "", True: "DA "}) + v["aux"].replace("none", "STL")
    )
    across = variants["train"] != variants["test"]
    tasks = (*NO_AUX, *NO_ADAPTATION)
    for name, title, rows, key, free in (
        ("multitask", "Single task and multi-task", variants[~across], "kind", tasks),
        (
            "adaptation",
            "Across corpora, with and without adaptation",
            variants[across],
            "kind",
            tasks,
        ),
        ("backbones", "Backbones", variants, "backbone", ("backbone",)),
        ("branches", "X-CapsNet's branches", variants, "branches", ("branches",)),
    ):
        lines = []
        fixed = [setting for setting in SETTINGS if setting not in free]
        for _, alike in rows.dropna(subset=key).groupby(fixed, dropna=False):
            if alike[key].nunique() > 1:
                first = alike.loc[alike["variant"].str.len().idxmin()]
                cells = {"Task": task_name(first), "Protocol": first.protocol}
                cells["Model"] = first.model if key == "backbone" else outcomes.names[first.variant]
                values = {getattr(row, key): row for row in alike[::-1].itertuples()}
                for value in sorted(values, key=_stl_first):
                    cells |= _spread(value, values[value], "macro_f1")
                lines.append(cells)
        if lines:
            note = "Test macro-F1. Where several variants fit a cell, validation's favourite."
            yield Table(name, title, pd.DataFrame(lines), note)


def _stl_first(kind: str) -> tuple[bool, bool, str]:
    return kind.startswith("DA "), not kind.endswith("STL"), kind


def comparisons(outcomes: Outcomes) -> Iterator[Table]:
    pooled = [
        {
            "Question": row.question.capitalize(),
            "Protocol": row.protocol,
            "Tasks": row.tasks,
            **_gain("Macro-F1 gain", row, "macro_f1"),
            "Verdict": verdict(row),
        }
        for row in outcomes.pooled.itertuples()
    ]
    if pooled:
        note = "The mean of the tasks' primary gains, in points, with its 95% interval."
        yield Table("pooled", "Pooled over tasks", pd.DataFrame(pooled), note, decimals=1)
    for question, pairs in outcomes.comparisons.groupby("question", sort=False):
        rows = [
            {
                "Task": task_name(row),
                "Protocol": row.protocol,
                "Treatment": outcomes.names[row.treatment],
                "Control": outcomes.names[row.control],
                **_gain("Macro-F1 gain", row, "macro_f1"),
                **_gain("Accuracy gain", row, "accuracy"),
                "p, %": 100 * row.macro_f1_p_holm,
                "Verdict": verdict(row),
                "Primary": "yes" if row.primary else "",
                exhibits.SETTINGS: f"{row.treatment} against {row.control}",
            }
            for row in pairs.itertuples()
        ]
        note = "In points, with 95% intervals. The p of all but the primary ones is Holm's."
        name, frame = f"compare-{question.replace(' ', '-')}", pd.DataFrame(rows)
        yield Table(name, question.capitalize(), frame, note, decimals=1)


def disagreements(corpora: Sequence[SavedCorpus], outcomes: Outcomes) -> Iterator[Table]:
    """For each task, the best model that was trained as STL and with both sets of emotions."""
    paths, done = {corpus.name: corpus.path for corpus in corpora}, set()
    fixed = [setting for setting in SETTINGS if setting != "aux"]
    for _, alike in outcomes.variants.groupby(fixed, dropna=False, sort=False):
        models = {row.aux: row for row in alike.itertuples()}
        single = models.get("none")
        if (
            single is None
            or single.test not in paths  # several corpora, whose ids may clash
            or not {"ekman", "plutchik"} <= set(models)
            or (single.train, single.test, single.protocol) in done
        ):
            continue
        done.add((single.train, single.test, single.protocol))
        guesses = {}
        for aux, heading in {
            "none": "STL",
            "ekman": "MTL Ekman",
            "plutchik": "MTL Plutchik",
        }.items():
            rows = outcomes.rows(models[aux])
            rows = rows[rows["seed"] == rows["seed"].min()]
            guesses[heading] = pd.Series(rows["predicted"].to_numpy(str), rows["id"].to_numpy(str))
        table = pd.DataFrame(guesses).dropna()
        split = table[table.nunique(axis=1) > 1]
        if len(shown := split.groupby(list(guesses)).head(EXAMPLES).head(8 * EXAMPLES)):
            columns = ["id", "text", "label", "ekman", "plutchik"]
            texts = pq.read_table(
                paths[single.test], columns=columns, filters=[("id", "in", list(shown.index))]
            ).to_pandas()
            texts["text"] = texts["text"].str.slice(0, 240)
            frame = texts.rename(columns=str.capitalize).join(shown, on="Id").drop(columns="Id")
            model = outcomes.names[single.variant]
            note = f"{model}, first seed: they differ on {len(split):,} of {len(table):,} texts."
            yield Table(
                f"disagreements-{folder_name(single)}-{single.protocol}",
                f"{task_name(single)}, {single.protocol}",
                frame,
                note,
            )

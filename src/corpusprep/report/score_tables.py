"""The experiments' tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from corpusprep.curation.design import FEW_GROUPS
from corpusprep.experiments.comparisons import NO_ADAPTATION, NO_AUX, TASK
from corpusprep.experiments.results import SETTINGS
from corpusprep.report.answers import difference, verdict
from corpusprep.report.exhibits import Table
from corpusprep.report.results import Outcomes, SavedCorpus, setting_name, task_name

HEADINGS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "macro_f1": "Macro-F1",
}
EXAMPLES = 3  # of each way in which three models can disagree


def spread(row: Any, score: str) -> str:
    deviation = getattr(row, f"{score}_sd")
    return f"{getattr(row, score):.3f}" + ("" if pd.isna(deviation) else f" ± {deviation:.3f}")


def results_by_task(outcomes: Outcomes) -> Iterator[Table]:
    for (train, test, protocol), variants in outcomes.variants.groupby(TASK):
        rows = [
            {
                "Setting": setting_name(row.variant, row),
                "Validation": row.valid,
                **{heading: spread(row, score) for score, heading in HEADINGS.items()},
                "Majority": row.majority_accuracy,
                "Test rows": row.n_test,
                "Seeds": row.seeds,
            }
            for row in variants.itertuples()
        ]
        first = variants.iloc[0]
        of = "macro averages" if first.positive == "macro" else f"of {first.positive}"
        note = (
            "Validation macro-F1, then test scores as mean ± standard deviation over seeds. "
            f"Precision, recall and F1 are {of}."
        )
        name = "-".join(["results", *dict.fromkeys([train, test]), protocol])
        yield Table(name, f"{task_name(first)}, {protocol}", pd.DataFrame(rows), note)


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
                cells = {
                    getattr(r, key): spread(r, "macro_f1")
                    for r in alike.drop_duplicates(key).itertuples()
                }
                model = first.model if key == "backbone" else setting_name(first.variant, first)
                lines.append(
                    {
                        "Task": task_name(first),
                        "Protocol": first.protocol,
                        "Model": model,
                        **dict(sorted(cells.items(), key=_stl_first)),
                    }
                )
        if lines:
            note = (
                "Test macro-F1. Where several variants fit a cell, the first of those under Scores."
            )
            yield Table(name, title, pd.DataFrame(lines), note)


def _stl_first(cell: tuple[str, str]) -> tuple[bool, bool, str]:
    return cell[0].startswith("DA "), not cell[0].endswith("STL"), cell[0]


def comparisons(outcomes: Outcomes) -> Iterator[Table]:
    for question, pairs in outcomes.comparisons.groupby("question", sort=False):
        rows = [
            {
                "Task": task_name(row),
                "Protocol": row.protocol,
                "Treatment": setting_name(row.treatment, row),
                "Control": setting_name(row.control, row),
                "Macro-F1 gain": difference(row),
                "Accuracy gain": difference(row, "accuracy"),
                "p": row.macro_f1_p_holm,
                "Reading": f"{verdict(row)}, primary" if row.primary else verdict(row),
            }
            for row in pairs.itertuples()
        ]
        note = "In points, with 95% intervals. All but the primary ones are read by Holm's p."
        yield Table(
            f"compare-{question.replace(' ', '-')}", question.capitalize(), pd.DataFrame(rows), note
        )


def by_group(outcomes: Outcomes) -> Iterator[Table]:
    for pick in outcomes.picks.itertuples():
        rows = outcomes.rows(pick)
        if 2 <= rows["group"].nunique() <= FEW_GROUPS:
            lines = [
                {
                    "Group": group,
                    "Rows": len(part) // pick.seeds,
                    "Accuracy": (part["label"].astype(str) == part["predicted"].astype(str)).mean(),
                    "Its commonest label's share": part["label"].value_counts(normalize=True).max(),
                }
                for group, part in rows.groupby("group", observed=True)
            ]
            title = f"{task_name(pick)}, {pick.protocol}, group by group"
            yield Table(
                f"groups-{pick.variant}",
                title,
                pd.DataFrame(lines),
                setting_name(pick.variant, pick),
            )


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
            model = setting_name(single.variant, single)
            note = f"{model}, first seed: they differ on {len(split):,} of {len(table):,} texts."
            yield Table(
                f"disagreements-{single.variant}",
                f"{task_name(single)}, {single.protocol}",
                frame,
                note,
            )

"""How far a task's best score can be trusted, for the report and for a run's closing summary."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.corpora.source import fold_case
from corpusprep.experiments.verdicts import is_near

SOUND, WITH_CARE, NO_SKILL = "Holds up", "With care", "No better than chance"


@dataclass(frozen=True)
class Trust:
    level: str
    reasons: list[str]
    shortcut: dict[str, Any] | None  # the strongest of the audit's cues


def read_audit(results: Path, corpus: str) -> dict[str, Any]:
    return dict(json.loads((results / "audits" / f"{corpus}.json").read_text("utf-8")))


def judge_best(best: Any, results: Path) -> Trust:
    """`best` is a row of best.csv."""
    shortcut = _strongest_shortcut(best, results)
    if not best.beats_chance:
        return Trust(NO_SKILL, ["Its guesses, dealt at random, would score as well."], shortcut)
    reasons, majority = [], best.majority_accuracy
    if shortcut and _is_close(shortcut, best):
        reasons.append(
            f"A shortcut, {cue_name(shortcut)}, alone scores {shortcut['accuracy']:.0%}."
        )
    if best.accuracy_low <= majority:
        reasons.append(f"One constant answer scores {majority:.0%}.")
    if best.is_control:
        reasons.append("It is a control, and the task has nothing else.")
    if best.protocol == "published":
        reasons.append("The published protocol allows leaks.")
    return Trust(WITH_CARE if reasons else SOUND, reasons, shortcut)


def cue_name(cue: dict[str, Any]) -> str:
    name = cue["name"] if len(cue["name"]) <= 40 else f"{cue['name'][:40]}…"
    return {"token": f'"{name}"', "column": f"column {name}", "length": "length"}.get(
        cue["kind"], name
    )


def _is_close(shortcut: dict[str, Any], best: Any) -> bool:
    if shortcut["accuracy"] >= best.accuracy:
        return True
    return shortcut["flagged"] and is_near(
        shortcut["accuracy"], best.accuracy, best.majority_accuracy
    )


def _strongest_shortcut(best: Any, results: Path) -> dict[str, Any] | None:
    """Within any of the tested corpora. A column counts only if the detector reads it."""
    features = set(map(fold_case, best.features.split("+"))) if pd.notna(best.features) else set()
    cues = [
        cue
        for corpus in best.test.split("+")
        for cue in read_audit(results, corpus)["shortcuts"]["cues"]
        if cue["kind"] != "column" or features & _columns_of(cue)
    ]
    return max(cues, key=lambda cue: cue["accuracy"], default=None)


def _columns_of(cue: dict[str, Any]) -> set[str]:
    names = cue["name"].removeprefix("the largest of ").removesuffix(" (its site)")
    return set(map(fold_case, names.split(", ")))

"""How far a task's best score can be trusted, for the report and for a run's closing summary."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.experiments.verdicts import is_near

SOUND, WITH_CARE, AT_CHANCE = "Holds up", "With care", "No better than chance"


@dataclass(frozen=True)
class Trust:
    level: str
    reasons: list[str]
    shortcut: dict[str, Any] | None  # the strongest of the audit's cues


def read_audit(results: Path, corpus: str) -> dict[str, Any] | None:
    path = results / "audits" / f"{corpus}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else None


def judge_best(best: Any, results: Path) -> Trust:
    """`best` is a row of best.csv."""
    shortcut = _strongest_shortcut(best, results)
    if not best.beats_chance:
        return Trust(AT_CHANCE, ["Its guesses, dealt at random, would score as well."], shortcut)
    reasons, majority = [], best.majority_accuracy
    if shortcut and shortcut["flagged"] and is_near(shortcut["accuracy"], best.accuracy, majority):
        name = shortcut["name"] if len(shortcut["name"]) <= 40 else f"{shortcut['name'][:40]}…"
        reasons.append(f'A shortcut, "{name}", alone scores {shortcut["accuracy"]:.0%}.')
    if best.accuracy_low <= majority:
        reasons.append(f"One constant answer scores {majority:.0%}.")
    if best.protocol == "published":
        reasons.append("The published protocol allows leaks.")
    return Trust(WITH_CARE if reasons else SOUND, reasons, shortcut)


def _strongest_shortcut(best: Any, results: Path) -> dict[str, Any] | None:
    """The audit learns its cues within one corpus. A column counts if the detector reads it."""
    audit = read_audit(results, best.test) if best.train == best.test else None
    features = best.features.split("+") if pd.notna(best.features) else []
    for cue in audit["shortcuts"]["cues"] if audit else []:
        if cue["kind"] != "column" or any(name in cue["name"] for name in features):
            return dict(cue)
    return None

"""The report's first screen: each research question, answered in sentences from the results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from corpusprep.experiments.comparisons import BEST, FEATURES, PIPELINE, TASK
from corpusprep.report.results import Outcomes, SavedCorpus, setting_name, task_name

CONTROLS = {
    "emotion vs single task": "Against the single task",
    "emotion vs shuffled": "Against shuffled labels",
    "emotion vs clusters": "Against cluster labels",
}
ADAPTATION = {
    "adaptation vs none": "Against no adaptation",
    "emotion on top of adaptation": "With emotion, against adaptation alone",
}
CAPSULES = {
    "capsules vs plain backbone": "Against the plain backbone",
    "capsules vs none": "Against the other branch alone",
}


@dataclass(frozen=True)
class Answer:
    question: str
    summary: str
    details: Sequence[tuple[str, str]] = ()  # a subject, and a sentence about it


def verdict(row: Any) -> str:
    """In words, and for `unclear` with the reason or with what could have been seen."""
    if row.verdict != "unclear":
        return str(row.verdict)
    if pd.notna(row.caveat):
        return f"unclear ({row.caveat})"
    return f"unclear (could show {100 * row.macro_f1_detectable:.1f} points)"


def difference(row: Any, metric: str = "macro_f1") -> str:
    gain, low, high = (100 * getattr(row, f"{metric}_{part}") for part in ("gain", "low", "high"))
    return f"{gain:+.1f} ({low:+.1f} to {high:+.1f})".replace("-", "−")


def answers(corpora: Sequence[SavedCorpus], outcomes: Outcomes | None) -> Iterator[Answer]:
    if outcomes:
        primary = outcomes.comparisons[outcomes.comparisons["primary"].astype(bool)]
        yield _best(_strict_first(outcomes.picks), primary[primary["question"] == BEST])
        primary = _strict_first(primary, "question")
        yield _against("Did emotion help?", primary, CONTROLS, "aux: [none, ekman, shuffled]")
        yield _against("Did adaptation help?", primary, ADAPTATION, "adapt: [false, true]")
        if primary["question"].isin(CAPSULES).any():
            yield _against("Did capsules help?", primary, CAPSULES, "")
        if (primary["question"] == FEATURES).any():
            yield _against(
                "Did the features help?", primary, {FEATURES: "Against the text alone"}, ""
            )
        if (primary["question"] == PIPELINE).any():
            yield _against(
                "How did your pipeline do?", primary, {PIPELINE: "Against the best other"}, ""
            )
    yield _audits(corpora)


def _strict_first(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """Keep a `published` row only where `strict` was not run; corpora first, then pairs of them."""
    preferred = rows.sort_values("protocol", ascending=False, kind="stable")
    kept = preferred.drop_duplicates(["train", "test", *keys]).sort_index()
    across = kept["train"] != kept["test"]
    return kept.assign(across=across).sort_values(["across", "train", "test"], kind="stable")


def _subject(row: Any) -> str:
    return f"{task_name(row)} (published)" if row.protocol == "published" else task_name(row)


def _best(picks: pd.DataFrame, best: pd.DataFrame) -> Answer:
    best = best.merge(picks[TASK])
    compared = {(row.train, row.test): row for row in best.itertuples()}
    details = []
    for pick in picks.itertuples():
        sentence = (
            f"{setting_name(pick.variant, pick)}. Test macro-F1 {pick.macro_f1:.3f}, "
            f"accuracy {pick.accuracy:.3f} (majority class {pick.majority_accuracy:.3f})."
        )
        if row := compared.get((pick.train, pick.test)):
            own = row.treatment == pick.variant
            lead = (
                "Against"
                if own
                else f"The best neural one, {setting_name(row.treatment, row)}, against"
            )
            sentence += f" {lead} {setting_name(row.control, row)}: {_reading(row)}."
        details.append((_subject(pick), sentence))
    summary = f"Best neural detector against best baseline: {_tally(best)}." if len(best) else ""
    return Answer("Which detector does validation pick?", summary, details)


def _against(question: str, primary: pd.DataFrame, controls: dict[str, str], remedy: str) -> Answer:
    asked = primary[primary["question"].isin(controls)]
    if asked.empty:
        return Answer(question, f"Not tested. An experiment with {remedy} would tell.")
    tallies = [
        f"{lead}: {_tally(rows)}."
        for name, lead in controls.items()
        if len(rows := asked[asked["question"] == name])
    ]
    if controls is CONTROLS:
        tallies += [
            f"{CONTROLS[name]}: not run." for name in CONTROLS if name not in {*asked["question"]}
        ]
    details = []
    for _, rows in asked.groupby([*TASK, "treatment"], sort=False):
        first = rows.iloc[0]
        readings = [f"{controls[row.question]}: {_reading(row)}." for row in rows.itertuples()]
        details.append(
            (_subject(first), " ".join([f"{setting_name(first.treatment, first)}.", *readings]))
        )
    return Answer(question, " ".join(tallies), details)


def _reading(row: Any) -> str:
    return f"{verdict(row)}, {difference(row)}"


def _tally(rows: pd.DataFrame) -> str:
    verdicts = rows["verdict"].tolist()
    if len(rows) == 1:
        return _reading(rows.iloc[0])
    kinds = ("better", "worse", "same", "unclear")
    counts = [f"{kind} on {verdicts.count(kind)}" for kind in kinds if kind in verdicts]
    return f"{', '.join(counts)} of {len(rows)} tasks"


def _audits(corpora: Sequence[SavedCorpus]) -> Answer:
    def count(what: str, found: list[bool]) -> str:
        return f"{what} in {sum(found)} of {len(found)}"

    audits = [corpus.audit for corpus in corpora]
    cues = [any(cue["flagged"] for cue in audit["shortcuts"]["cues"]) for audit in audits]
    repeats = [
        a["own_splits"] and any(ids["exact_or_near"] for ids in a["repeats_of_training"].values())
        for a in audits
    ]
    summary = (
        f"{count('A shallow cue beats the majority class', cues)} corpora, "
        f"{count('the given splits share texts', repeats)}, "
        f"{count('and there is boilerplate', [bool(audit['boilerplate']) for audit in audits])}."
    )
    details = [(c.name, " ".join(c.audit["findings"][:2]) or "Nothing found.") for c in corpora]
    return Answer("What did the audit find?", summary, details)

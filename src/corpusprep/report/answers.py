"""The report's first screen: each research question, answered in sentences from the results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from corpusprep.detectors.settings import BASELINES
from corpusprep.evaluation.comparisons import BEST, TASK
from corpusprep.report.results import Corpus, Outcomes, setting_name, task_name

CONTROLS = {
    "emotion vs single task": "the single task",
    "emotion vs shuffled": "shuffled labels",
    "emotion vs clusters": "cluster labels",
}
ADAPTATION = {
    "adaptation vs none": "no adaptation",
    "emotion on top of adaptation": "adaptation alone",
}
CAPSULES = {
    "capsules vs plain backbone": "the plain backbone",
    "capsules vs none": "the other branch alone",
}


@dataclass(frozen=True)
class Answer:
    question: str
    summary: str
    details: Sequence[tuple[str, str]] = ()  # a subject, and a sentence about it


def verdict(row: Any) -> str:
    """An interval that spans zero is no clear difference, whatever its middle."""
    return (
        "better"
        if row.macro_f1_low > 0
        else "worse"
        if row.macro_f1_high < 0
        else "no clear difference"
    )


def difference(row: Any, metric: str = "macro_f1") -> str:
    gain, low, high = (100 * getattr(row, f"{metric}_{part}") for part in ("gain", "low", "high"))
    return f"{gain:+.1f} ({low:+.1f} to {high:+.1f})".replace("-", "−")


def answers(corpora: Sequence[Corpus], outcomes: Outcomes | None) -> Iterator[Answer]:
    if outcomes:
        protocol = headline_protocol(outcomes)
        table = outcomes.comparisons
        primary = table[(table["protocol"] == protocol) & table["primary"].astype(bool)]
        yield _best(outcomes, primary, protocol)
        yield _against("Did emotion help?", primary, CONTROLS, "`aux: [none, ekman, shuffled]`")
        yield _against("Did adaptation help?", primary, ADAPTATION, "`adapt: [false, true]`")
        if primary["question"].isin(CAPSULES).any():
            yield _against("Did capsules help?", primary, CAPSULES, "")
    yield _audits(corpora)


def headline_protocol(outcomes: Outcomes) -> str:
    return "strict" if (outcomes.variants["protocol"] == "strict").any() else "published"


def _best(outcomes: Outcomes, primary: pd.DataFrame, protocol: str) -> Answer:
    best = primary[primary["question"] == BEST]
    compared = {(row.train, row.test): row for row in best.itertuples()}
    picks = outcomes.picks[outcomes.picks["protocol"] == protocol]
    details = []
    for pick in sorted(picks.itertuples(), key=lambda pick: pick.train != pick.test):
        sentence = (
            f"{setting_name(pick.variant, pick)}. Test macro-F1 {pick.macro_f1:.3f}, "
            f"accuracy {pick.accuracy:.3f} (majority class {pick.majority_accuracy:.3f})."
        )
        if row := compared.get((pick.train, pick.test)):
            subject = (
                f"{setting_name(row.treatment, row)} against it"
                if pick.model in BASELINES
                else f"Against {setting_name(row.control, row)}, the best baseline"
            )
            sentence += f" {subject}: {verdict(row)}, {difference(row)}."
        details.append((task_name(pick), sentence))
    summary = f"Best neural detector against best baseline: {_tally(best)}." if len(best) else ""
    return Answer("Which detector does validation pick?", summary, details)


def _against(question: str, primary: pd.DataFrame, controls: dict[str, str], remedy: str) -> Answer:
    asked = primary[primary["question"].isin(controls)]
    if asked.empty:
        return Answer(question, f"Not tested. An experiment with {remedy} would tell.")

    def lead(name: str) -> str:
        return f"{'With emotion, against' if 'on top' in name else 'Against'} {controls[name]}"

    tallies = [
        f"{lead(name)}: {_tally(rows)}." for name, rows in asked.groupby("question", sort=False)
    ]
    details = [
        (
            task_name(rows.iloc[0]),
            " ".join(
                f"{lead(r.question)}: {verdict(r)}, {difference(r)}." for r in rows.itertuples()
            ),
        )
        for _, rows in asked.groupby(TASK)
    ]
    return Answer(question, " ".join(tallies), details)


def _tally(rows: pd.DataFrame) -> str:
    verdicts = [verdict(row) for row in rows.itertuples()]
    if len(rows) == 1:
        return f"{verdicts[0]}, {difference(rows.iloc[0])}"
    kinds = ("better", "worse", "no clear difference")
    counts = [f"{kind} on {verdicts.count(kind)}" for kind in kinds if kind in verdicts]
    return f"{', '.join(counts)} of {len(rows)} tasks"


def _audits(corpora: Sequence[Corpus]) -> Answer:
    def count(what: str, found: list[bool]) -> str:
        return f"{what} in {sum(found)} of {len(found)}"

    audits = [corpus.audit for corpus in corpora]
    cues = [any(cue["flagged"] for cue in audit["shortcuts"]["cues"]) for audit in audits]
    repeats = [
        any(ids["exact_or_near"] for ids in a["repeats_of_training"].values()) for a in audits
    ]
    summary = (
        f"{count('A shallow cue beats the majority class', cues)} corpora, "
        f"{count('held-out rows repeat training rows', repeats)}, "
        f"{count('and there is boilerplate', [bool(audit['boilerplate']) for audit in audits])}."
    )
    details = [(c.name, " ".join(c.audit["findings"][:2]) or "Nothing found.") for c in corpora]
    return Answer("What did the audit find?", summary, details)

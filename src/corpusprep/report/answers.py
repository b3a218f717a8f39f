"""The report's first screen: which detector to use, whether to trust it, and what helped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.experiments.best import strict_first
from corpusprep.experiments.comparisons import BEST, FEATURES, PIPELINE
from corpusprep.report.answer_figures import forest_plot, score_bars
from corpusprep.report.exhibits import Picture, clipped
from corpusprep.report.names import MODELS, folder_name, task_name
from corpusprep.report.results import Outcomes, SavedCorpus
from corpusprep.report.trust import NO_SKILL, SOUND, WITH_CARE, Trust, judge_best

EMOTION, ON_ADAPTATION = "emotion vs single task", "emotion on top of adaptation"
# Each question's title, and what its gain is over.
TITLES = {
    EMOTION: ("Did emotion help?", "the single task"),
    "adaptation vs none": ("Did adaptation help?", "not adapting"),
    ON_ADAPTATION: ("Did emotion add to adaptation?", "adapting alone"),
    "capsules vs none": ("Did capsules help?", "the other branch alone"),
    "capsules vs plain backbone": ("Do capsules beat their backbone?", "the plain backbone"),
    "second branch vs none": ("Did the second branch help?", "capsules alone"),
    "domain vs single task": ("Did domains help as a second task?", "the single task"),
    FEATURES: ("Did the columns help?", "the text alone"),
    PIPELINE: ("Does your pipeline beat the rest?", "the best other"),
    BEST: ("Is the baseline beaten?", "the best baseline"),
    "emotion vs shuffled": ("Does emotion beat its shuffled control?", "shuffled labels"),
    "emotion vs clusters": ("Does emotion beat its cluster control?", "cluster labels"),
    "plutchik vs ekman": ("Do Plutchik's emotions beat Ekman's?", "Ekman's"),
}
CONTROLS = ("emotion vs shuffled", "emotion vs clusters")
HEADLINES = {"better": "Yes", "worse": "No, it did worse", "same": "No", "unclear": "Unclear"}
WORST_FINDINGS = 4


@dataclass(frozen=True)
class Winner:
    task: str
    name: str
    variant: str
    folder: str | None  # of the detector on all rows
    sentence: str
    trust: Trust
    picture: Picture


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    sentence: str
    details: str = ""
    picture: Picture | None = None


def verdict(row: Any) -> str:
    """In words, and for `unclear` with the reason or with what could have been seen."""
    if row.verdict != "unclear":
        return str(row.verdict)
    if pd.notna(row.caveat):
        return f"unclear ({row.caveat})"
    return f"unclear (could show {100 * row.macro_f1_detectable:.1f} points)"


def difference(row: Any) -> str:
    gain, low, high = (100 * getattr(row, f"macro_f1_{part}") for part in ("gain", "low", "high"))
    return f"{gain:+.1f} points ({low:+.1f} to {high:+.1f})".replace("-", "−")


def winners(outcomes: Outcomes, results: Path) -> Iterator[Winner]:
    for best in strict_first(outcomes.best).itertuples():
        trust, name = judge_best(best, results), outcomes.names[best.variant]
        sentence = (
            f"Right on {best.accuracy:.1%} of {best.n_test:,} held-out texts, "
            f"macro-F1 {best.macro_f1:.3f}. {outcomes.chosen_fits(best)['split_by'].iloc[0]}"
        )
        if best.picked_share < 1:
            sentence += " Some folds chose another detector, and that counts in the score."
        sentence += _against_baseline(best, outcomes)
        folder = f"best/{folder_name(best)}"
        saved = folder if (results / folder).is_dir() else None
        picture = score_bars(best, outcomes.names, trust.shortcut)
        yield Winner(task_name(best), name, best.variant, saved, sentence, trust, picture)


def at_a_glance(found: Sequence[Winner], emotion: Answer) -> list[Answer]:
    if len(found) == 1:
        (winner,) = found
        use = winner.name, f"It is saved in {winner.folder}." if winner.folder else ""
        reasons = " ".join(winner.trust.reasons)
        trust = (
            winner.trust.level,
            reasons or "It beats chance, and no shortcut that we try comes near.",
        )
    else:
        name, wins = Counter(w.name.removesuffix(", adapted") for w in found).most_common(1)[0]
        saved = "Each is saved in best/." if all(winner.folder for winner in found) else ""
        use = "One for each task", f"They are below. {saved}"
        if 2 * wins > len(found):
            use = name, f"It is best on {wins} of {len(found)} tasks. {saved}"
        levels = Counter(winner.trust.level for winner in found)
        doubts = [f"{level}: {levels[level]}." for level in (WITH_CARE, NO_SKILL) if levels[level]]
        reasons = " ".join([*doubts, "Each task's card says why."]) if doubts else ""
        trust = f"{levels[SOUND]} of {len(found)} hold up", reasons
    if use[0].startswith(MODELS["auto"]):
        use = use[0], f"A linear model on a pretrained transformer's layers and the words. {use[1]}"
    return [Answer("Which detector?", *use), Answer("Can you trust it?", *trust), emotion]


def answers(outcomes: Outcomes) -> list[Answer]:
    """Each question that was asked, under `strict` if it was there. The first is about emotion."""
    pooled = outcomes.pooled.sort_values("protocol", ascending=False, kind="stable")
    estimates = {row.question: row for row in pooled.drop_duplicates("question").itertuples()}
    first = ON_ADAPTATION if EMOTION not in estimates else EMOTION
    asked = [question for question in dict.fromkeys([first, *TITLES]) if question in estimates]
    found = [_answer(outcomes, estimates[question]) for question in asked]
    if first in estimates:
        return found
    remedy = "An experiment with aux: [none, ekman, shuffled] would tell."
    return [Answer(TITLES[EMOTION][0], "Not tested", remedy), *found]


def _answer(outcomes: Outcomes, estimate: Any) -> Answer:
    (title, control), rows = TITLES[estimate.question], _primary(outcomes, estimate)
    sentence = f"Against {control}{_scope(estimate)}: {difference(estimate)}."
    if pd.notna(estimate.caveat):
        sentence += f" There is no verdict: {estimate.caveat}."
    elif estimate.verdict == "unclear":
        sentence += f" A gain of {100 * estimate.macro_f1_detectable:.1f} would likely have shown."
    tested = list(dict.fromkeys(outcomes.names[variant] for variant in rows["treatment"]))
    headline, details = HEADLINES[estimate.verdict], clipped(f"Tested: {'; '.join(tested)}.", 100)
    if estimate.question == BEST and len(tested) == 1:
        title, details = f"Does {tested[0]} beat the baseline?", ""
    if estimate.question == EMOTION:
        pooled = outcomes.pooled[outcomes.pooled["protocol"] == estimate.protocol]
        run = pooled[pooled["question"].isin(CONTROLS)].set_index("question")["verdict"]
        for question in CONTROLS:
            details += f" Against {TITLES[question][1]}: {run.get(question, 'not run')}."
        if estimate.verdict == "better" and set(run) != {"better"}:
            headline = "Yes, but any second task might"
    return Answer(title, headline, sentence, details, forest_plot(rows, estimate))


def worst_findings(corpora: Sequence[SavedCorpus]) -> list[tuple[str, dict[str, Any]]]:
    """Those that could inflate a score most, with their corpora. Each corpus's worst goes first."""
    found = [
        (place > 0, -finding["inflation"], corpus.name, finding)
        for corpus in corpora
        for place, finding in enumerate(corpus.audit["ranked"])
    ]
    return [entry[2:] for entry in sorted(found, key=lambda entry: entry[:2])[:WORST_FINDINGS]]


def _primary(outcomes: Outcomes, estimate: Any) -> pd.DataFrame:
    rows = outcomes.comparisons
    rows = rows[(rows["question"] == estimate.question) & (rows["protocol"] == estimate.protocol)]
    return strict_first(rows[rows["primary"]])


def _scope(estimate: Any) -> str:
    scope = f", over {estimate.tasks} tasks" if estimate.tasks > 1 else ""
    if estimate.left_out:
        scope = f", on {estimate.tasks} of {estimate.tasks + estimate.left_out} tasks"
    return f"{scope}, under the published protocol" if estimate.protocol == "published" else scope


def _against_baseline(best: Any, outcomes: Outcomes) -> str:
    if pd.isna(best.baseline):
        return " No baseline read the same input."
    compared = outcomes.comparisons
    rows = compared[(compared["treatment"] == best.variant) & (compared["question"] == BEST)]
    return "".join(
        f" Against {outcomes.names[r.control]}: {verdict(r)}." for r in rows.itertuples()
    )

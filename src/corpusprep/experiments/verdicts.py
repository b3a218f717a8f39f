"""What a comparison shows. Every table and sentence takes its verdict from here."""

from typing import Any

LEAST_SEEDS = 3
SAME = 0.01  # of macro-F1: an interval within this of zero shows that there is no difference
LEVEL = 0.05
NEAR = 2 / 3  # of a detector's lead over the majority class
FEW_SEEDS, AT_CHANCE, OTHER_INPUT = "too few seeds", "at chance", "another input"
UNLEARNT = "source not learnt"


def judge(row: Any) -> tuple[str, str | None]:
    """Return `better`, `worse`, `same` or `unclear`; and what, if anything, bars a verdict.

    Macro-F1 rewards guessing the rare class, so a winner must also beat chance.
    """
    if row.macro_f1_gain > 0:
        leader_has_skill = row.treatment_beats_chance
    else:
        leader_has_skill = row.control_beats_chance
    if not row.learnt:
        return "unclear", UNLEARNT
    if not leader_has_skill:
        return "unclear", AT_CHANCE
    if row.seeds_matter and row.seeds < LEAST_SEEDS:
        return "unclear", FEW_SEEDS
    if not row.same_text:
        return "unclear", OTHER_INPUT
    bounds = row.macro_f1_low, row.macro_f1_high
    return read_difference(row.macro_f1_gain, *bounds, row.macro_f1_p_holm), None


def has_learnt(valid_macro_f1: float, valid_rows: float, classes: int) -> bool:
    """Two standard errors above chance, of which picking the best epoch gives about one."""
    return bool(valid_macro_f1 > 1 / classes + 1 / valid_rows**0.5)


def read_difference(gain: float, low: float, high: float, p: float) -> str:
    if p < LEVEL:
        return "better" if gain > 0 else "worse"
    return "same" if low > -SAME and high < SAME else "unclear"


def is_near(shortcut: float, detector: float, majority: float) -> bool:
    """By their accuracies: does a shallow cue explain most of what the detector achieves?"""
    return shortcut - majority >= NEAR * (detector - majority)

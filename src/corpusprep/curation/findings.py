"""The audit's findings in words, each with a remedy, the one that inflates a score most first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

IMBALANCE = 0.6  # the majority's share above which accuracy flatters
STORY_GAP = 0.05  # in macro-F1
OTHER_LANGUAGES = 0.02  # a smaller share may be the detector's own mistakes
EXPORT = "`strict` and `corpusprep export`"
SHORTCUT_REMEDIES = {
    "column": "Keep it out of `features`, and make it the `group` if it marks the source.",
    "length": "Cut the texts to one length, or report this score beside yours.",
    "layout": "Train on normalized text, or report this score beside yours.",
    "token": "Remove it from the texts if it marks the source, or report this score beside yours.",
}


@dataclass(frozen=True)
class Finding:
    finding: str
    remedy: str
    inflation: float = 0.0  # roughly how much it could add to a score, from 0 to 1
    unquoted: str = ""  # the finding without words from the texts, for a card that is shared


def list_findings(audit: dict[str, Any]) -> list[Finding]:
    found = [*_shortcuts(audit), *_leaks(audit), *_contents(audit)]
    found = [replace(one, unquoted=one.unquoted or one.finding) for one in found]
    return sorted(found, key=lambda finding: -finding.inflation)


def _shortcuts(audit: dict[str, Any]) -> Iterator[Finding]:
    majority, kinds = audit["shortcuts"]["majority_accuracy"], set()
    for cue in audit["shortcuts"]["cues"]:
        if cue["flagged"] and cue["kind"] not in kinds:
            kinds.add(cue["kind"])
            against = f"against {majority:.1%} for the majority class"
            score = f"alone scores {cue['accuracy']:.1%}, {against}."
            yield Finding(
                f'Shortcut ({cue["kind"]}): "{cue["name"]}" {score}',
                SHORTCUT_REMEDIES[cue["kind"]],
                cue["accuracy"] - majority,
                f"Shortcut: one word or mark {score}" if cue["kind"] == "token" else "",
            )
    labels = audit["labels"]
    if (share := _majority(audit)) > IMBALANCE:
        finding = f'Always answering "{next(iter(labels))}" scores {share:.1%}.'
        yield Finding(finding, "Read macro-F1, not accuracy.")


def _leaks(audit: dict[str, Any]) -> Iterator[Finding]:
    """A leaked row is answered right, where a guess would have been wrong this often."""
    missed, rows = 1 - _majority(audit), audit["rows_audited"]
    if (stories := audit["stories"]) and stories["known"] - stories["new"] > STORY_GAP:
        yield Finding(
            f"A linear model's macro-F1 is {stories['known']:.2f} on known stories or groups, and "
            f"{stories['new']:.2f} on new ones.",
            "Add `folds: 5`, since the corpus's own splits do not keep them whole."
            if audit["own_splits"]
            else "Report `strict`, which tests on new ones.",
            stories["known"] - stories["new"],
        )
    for split, ids in audit["repeats_of_training"].items():
        # Only a corpus without labels can have made splits that share texts, and no fit uses them.
        if (count := len(ids["exact_or_near"])) and audit["own_splits"]:
            size = sum(audit["labels_by_split"].get(split, {}).values()) or rows
            yield Finding(
                f"Rows of the {split} split that repeat a training row: {len(ids['exact']):,} "
                f"exactly, {count:,} with near duplicates.",
                f"{EXPORT} leave those training rows out.",
                missed * count / size,
            )
    if sets := audit["boilerplate"]:
        counted = f"Rows of repeated boilerplate: {_rows(sets):,}"
        finding = f'{counted}, such as "{sets[0]["excerpt"][:70]}".'
        inflation = missed * _rows(sets) / rows
        yield Finding(finding, f"{EXPORT} leave them out.", inflation, f"{counted}.")
    for kind in ("exact", "near"):
        if sets := audit[f"{kind}_duplicates"]:
            finding = f"Rows in sets of {kind} duplicates: {_rows(sets):,}."
            remedy = "`strict` keeps each set in one split, and `corpusprep export` one of each."
            yield Finding(finding, remedy, missed * (_rows(sets) - len(sets)) / rows)
    for name, sets in audit["shared_with"].items():
        if sets:
            remedy = "`strict` leaves them out of training for that corpus."
            yield Finding(
                f"Rows that duplicate {name}: {_rows(sets):,}.", remedy, missed * _rows(sets) / rows
            )
    if (groups := audit["straddling_groups"]) and audit["own_splits"]:
        remedy = f"{EXPORT} leave their training rows out."
        yield Finding(f"Groups that straddle splits: {len(groups):,}.", remedy)


def _contents(audit: dict[str, Any]) -> Iterator[Finding]:
    if count := len(audit["two_labels"]):
        yield Finding(f"Texts under two labels: {count:,}.", f"Mend them; {EXPORT} drop them.")
    if count := len(audit["label_errors"]):
        yield Finding(f"Likely label errors: {count:,}.", "Check the rows under `label_errors`.")
    if count := audit["without_split"]:
        yield Finding(f"Rows without a split: {count:,}.", "Give them one, or they are left out.")
    if count := len(audit["blank"]):
        yield Finding(f"Blank texts: {count:,}.", f"Check the `text` column; {EXPORT} drop them.")
    languages = audit["other_languages"]
    if (share := sum(languages.values())) > OTHER_LANGUAGES:
        finding = (
            f"Texts in other languages: {share:.1%}, such as {', '.join(list(languages)[:3])}."
        )
        yield Finding(finding, "Remove or translate them: emotions and sentiment are for English.")
    if (audited := audit["rows_audited"]) < audit["rows"]:
        finding = f"These counts are from a sample of {audited:,} of the {audit['rows']:,} rows."
        yield Finding(finding, "`corpusprep export` accounts for all of them.", -1)


def _majority(audit: dict[str, Any]) -> float:
    counts = audit["labels"].values()
    return max(counts) / sum(counts) if counts else 0.5


def _rows(sets: list[dict[str, Any]]) -> int:
    return sum(len(found["ids"]) for found in sets)

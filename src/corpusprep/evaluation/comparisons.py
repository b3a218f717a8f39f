"""The research questions, each as pairs of variants that differ in just what it asks about."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from corpusprep.detectors.settings import BASELINES
from corpusprep.evaluation.bootstrap import holm, paired_bootstrap
from corpusprep.evaluation.results import SETTINGS

Row = dict[Any, Any]

TASK = ["train", "test", "protocol"]
EMOTIONS = ("ekman", "plutchik")
NO_AUX = ("aux", "soft_targets", "cluster_backbone")
NO_ADAPTATION = ("adapt", "adversary_weight")
# For each question: is this pair (treatment, control) one of its kind, and which keys may differ?
QUESTIONS: dict[str, tuple[Callable[[Row, Row], bool], tuple[str, ...]]] = {
    "emotion vs single task": (
        lambda t, c: t["aux"] in EMOTIONS and c["aux"] == "none" and not t["adapt"],
        NO_AUX,
    ),
    "emotion vs shuffled": (lambda t, c: t["aux"] in EMOTIONS and c["aux"] == "shuffled", NO_AUX),
    "emotion vs clusters": (lambda t, c: t["aux"] in EMOTIONS and c["aux"] == "clusters", NO_AUX),
    "plutchik vs ekman": (lambda t, c: (c["aux"], t["aux"]) == EMOTIONS, ("aux",)),
    "domain vs single task": (lambda t, c: t["aux"] == "domain" and c["aux"] == "none", NO_AUX),
    "adaptation vs none": (lambda t, c: t["adapt"] and not c["adapt"], NO_ADAPTATION),
    "emotion on top of adaptation": (
        lambda t, c: t["aux"] in EMOTIONS and c["aux"] == "none" and t["adapt"],
        NO_AUX,
    ),
    "capsules vs none": (
        lambda t, c: (t["branches"], c["branches"]) == ("both", "no_capsules"),
        ("branches",),
    ),
    "second branch vs none": (
        lambda t, c: (t["branches"], c["branches"]) == ("both", "capsules"),
        ("branches",),
    ),
    "capsules vs plain backbone": (
        lambda t, c: t["branches"] == "both" and c["model"] == "transformer",
        ("model", "branches"),
    ),
}
BEST = "best vs baseline"
MEASURES = [
    f"{m}_{part}" for m in ("macro_f1", "accuracy") for part in ("gain", "low", "high", "p")
]
COLUMNS = ["question", *TASK, "treatment", "control", "primary", "seeds", "n_test", *MEASURES]


def rank_variants(metrics: pd.DataFrame) -> pd.DataFrame:
    """A row per variant, best validation macro-F1 first. Test scores play no part in the order."""
    keys = ["experiment", "variant"]
    ranked = metrics.drop_duplicates(keys).set_index(keys)[SETTINGS]
    ranked["valid"] = metrics.groupby(keys)["valid_macro_f1"].mean()
    # A variant that stands in two experiments counts once, as it first appears.
    ranked = ranked.reset_index().drop_duplicates("variant")
    return ranked.sort_values("valid", ascending=False, kind="stable")


def compare_all(predictions: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """Per task and question, validation's favourite is primary, and Holm corrects the rest."""
    rows_of = predictions.groupby(["experiment", "variant"], observed=True).indices
    found = []
    for task, variants in rank_variants(metrics).groupby(TASK):
        ranked = variants.astype(object).where(variants.notna(), None).to_dict("records")
        for question, *pair in _pairs(ranked):
            treated, control = (
                predictions.iloc[rows_of[v["experiment"], v["variant"]]] for v in pair
            )
            if result := paired_bootstrap(treated, control):
                names = {"treatment": pair[0]["variant"], "control": pair[1]["variant"]}
                found.append(
                    {"question": question, **dict(zip(TASK, task, strict=True)), **names, **result}
                )
    table = pd.DataFrame(found, columns=COLUMNS)
    family = ["question", *TASK]
    table["primary"] = ~table.duplicated(family)
    p_values = table.groupby([*family, "primary"])["macro_f1_p"]
    table["macro_f1_p_holm"] = p_values.transform(lambda p: holm(p.to_numpy()))
    return table


def _pairs(ranked: list[Row]) -> Iterator[tuple[str, Row, Row]]:
    def comparable(first: Row, second: Row, free: tuple[str, ...]) -> bool:
        return all(first[key] == second[key] for key in SETTINGS if key not in free)

    detectors = [variant for variant in ranked if variant["model"] not in BASELINES]
    baselines = [variant for variant in ranked if variant["model"] in BASELINES]
    alike = [(d, b) for d in detectors for b in baselines if d["folds"] == b["folds"]]
    yield from ((BEST, *pair) for pair in alike[:1])
    for question, (asks, free) in QUESTIONS.items():
        for treatment in detectors:
            for control in detectors:
                if asks(treatment, control) and comparable(treatment, control, free):
                    yield question, treatment, control

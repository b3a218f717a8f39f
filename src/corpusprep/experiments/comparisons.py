"""The research questions, each as pairs of variants that differ in just what it asks about."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import pandas as pd

from corpusprep.detectors.registry import MEAN, find_model
from corpusprep.detectors.variant import Variant
from corpusprep.experiments.bootstrap import holm, paired_bootstrap
from corpusprep.experiments.results import SETTINGS
from corpusprep.experiments.verdicts import judge

Row = dict[Any, Any]

TASK = ["train", "test", "protocol"]
CONTROL_TASKS = ("shuffled", "clusters")
EMOTIONS = ("ekman", "plutchik")
NO_AUX = ("aux", "soft_targets", "cluster_backbone")
NO_ADAPTATION = ("adapt", "adversary_weight", "self_training")
# For each question: is this pair (treatment, control) one of its kind, and which keys may differ?
QUESTIONS: dict[str, tuple[Callable[[Row, Row], bool], tuple[str, ...]]] = {
    "emotion vs single task": (
        lambda t, c: t["aux"] in EMOTIONS and c["aux"] == "none" and not t["adapt"],
        NO_AUX,
    ),
    "emotion vs shuffled": (lambda t, c: t["aux"] in EMOTIONS and c["aux"] == "shuffled", ("aux",)),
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
        lambda t, c: t["branches"] == "capsules" and find_model(c["model"]).encoders == (MEAN,),
        ("model", "branches"),
    ),
}
ON_EMOTION = ("emotion vs single task", "emotion vs shuffled", "emotion vs clusters")
BEST = "best vs baseline"
FEATURES = "features vs none"
PIPELINE = "own pipeline vs the rest"
MEASURES = [
    f"{m}_{part}" for m in ("macro_f1", "accuracy") for part in ("gain", "low", "high", "p")
]
COLUMNS = ["question", *TASK, "treatment", "control", "primary", "seeds", "n_test", *MEASURES]
BEHIND_VERDICT = ["treatment_beats_chance", "control_beats_chance", "macro_f1_detectable"]


def rank_variants(metrics: pd.DataFrame) -> pd.DataFrame:
    """A row per variant, best validation macro-F1 first, and controls last.

    Test scores play no part in the order.
    """
    keys = ["experiment", "variant"]
    ranked = metrics.drop_duplicates(keys).set_index(keys)[SETTINGS]
    ranked["valid"] = metrics.groupby(keys)["valid_macro_f1"].mean()
    # Source validation favours the weakest adversary, so it gets no say in that weight: the one
    # nearest to the default goes first.
    distance = (ranked["adversary_weight"].astype(float) - Variant.adversary_weight).abs()
    ranked["further"] = distance > distance.groupby([ranked[key] for key in TASK]).transform("min")
    ranked["control"] = ranked["aux"].isin(CONTROL_TASKS) | (ranked["input"] == "emotions")
    ranked = ranked.reset_index().sort_values(
        ["control", "further", "valid"], ascending=[True, True, False]
    )
    # In two experiments, one variant is one variant with a wider sweep.
    return ranked.drop_duplicates("variant").drop(columns=["control", "further"])


def compare_all(predictions: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """Per task and question, validation's favourite is primary, and Holm corrects the rest."""
    rows_of = predictions.groupby(["experiment", "variant"], observed=True).indices
    found, seeds_matter = [], []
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
                seeds_matter.append(any(find_model(v["model"]).seed_matters for v in pair))
    table = pd.DataFrame(found, columns=[*COLUMNS, *BEHIND_VERDICT])
    family = ["question", *TASK]
    table["primary"] = ~table.duplicated(family)
    p_values = table.groupby([*family, "primary"])["macro_f1_p"]
    table["macro_f1_p_holm"] = p_values.transform(lambda p: holm(p.to_numpy()))
    judged = pd.DataFrame(
        map(judge, table.itertuples(), seeds_matter), columns=["verdict", "caveat"]
    )
    return table[[*COLUMNS, "macro_f1_p_holm", *BEHIND_VERDICT]].join(judged.astype("str"))


def _pairs(ranked: list[Row]) -> list[tuple[str, Row, Row]]:
    """Each question's pairs, its primary one first."""
    detectors = [variant for variant in ranked if find_model(variant["model"]).is_network]
    baselines = [variant for variant in ranked if _is_baseline(variant)]
    # A baseline that reads nothing would flatter, and so stands in only for want of any other.
    baselines = [v for v in baselines if find_model(v["model"]).featurizers] or baselines
    best = [
        (BEST, detector, baseline)
        for detector in detectors
        for baseline in baselines
        if detector["aux"] not in CONTROL_TASKS and _is_fair(baseline, detector)
    ]
    pairs = [
        (question, treatment, control)
        for question, (asks, free) in QUESTIONS.items()
        for treatment in detectors
        for control in detectors
        if asks(treatment, control) and _alike(treatment, control, free)
    ]
    # Emotion's three questions are best answered by one treatment that has every control.
    controls = Counter(t["variant"] for question, t, _ in pairs if question in ON_EMOTION)
    order = list(QUESTIONS)

    def place(pair: tuple[str, Row, Row]) -> tuple[int, int]:
        question, treatment, _ = pair
        controlled = controls[treatment["variant"]] if question in ON_EMOTION else 0
        return order.index(question), -controlled

    return [*best[:1], *sorted(pairs, key=place), *_feature_pairs(ranked), *_pipeline_pairs(ranked)]


def _feature_pairs(ranked: list[Row]) -> list[tuple[str, Row, Row]]:
    return [
        (FEATURES, treatment, control)
        for treatment in ranked
        if treatment["features"]
        for control in ranked
        if not control["features"] and _alike(treatment, control, ("features",))
    ]


def _pipeline_pairs(ranked: list[Row]) -> list[tuple[str, Row, Row]]:
    """Each of a user's pipelines against our best of each kind, and against those below it."""
    pairs = []
    for place, own in enumerate(ranked):
        if find_model(own["model"]).is_pipeline:
            rivals: dict[str, Row] = {}
            for other_place, other in enumerate(ranked):
                entry = find_model(other["model"])
                if other["folds"] == own["folds"] and (
                    other_place > place or not entry.is_pipeline
                ):
                    rivals.setdefault(
                        other["variant"] if entry.is_pipeline else entry.estimator, other
                    )
            pairs += [(PIPELINE, own, rival) for rival in rivals.values()]
    return pairs


def _alike(first: Row, second: Row, free: tuple[str, ...]) -> bool:
    return all(first[key] == second[key] for key in SETTINGS if key not in free)


def _is_fair(baseline: Row, detector: Row) -> bool:
    """It has the same folds, and reads what the detector reads, or nothing at all."""
    reads = ("input", "features") if find_model(baseline["model"]).featurizers else ()
    return all(detector[key] == baseline[key] for key in ("folds", *reads))


def _is_baseline(variant: Row) -> bool:
    return find_model(variant["model"]).estimator == "baseline"

"""The research questions, each as pairs of variants that differ in just what it asks about."""

from collections import Counter
from collections.abc import Callable

import pandas as pd

from corpusprep.detectors.registry import MEAN, find_model
from corpusprep.detectors.variant import Variant
from corpusprep.experiments.best import (
    NO_ADAPTATION,
    TASK,
    pick_within_folds,
    rank_variants,
)
from corpusprep.experiments.bootstrap import holm, paired_bootstrap
from corpusprep.experiments.results import SETTINGS, Predictions, Row, as_rows, class_shares
from corpusprep.experiments.verdicts import has_learnt, judge

EMOTIONS = ("ekman", "plutchik")
NO_AUX = ("aux", "soft_targets", "cluster_backbone")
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
ON_ADAPTING = ("adaptation vs none", "emotion on top of adaptation")
BEST = "best vs baseline"
FEATURES = "features vs none"
PIPELINE = "own pipeline vs the rest"
MEASURES = [
    f"{m}_{part}" for m in ("macro_f1", "accuracy") for part in ("gain", "low", "high", "p")
]
COLUMNS = ["question", *TASK, "treatment", "control", "primary", "seeds", "n_test", *MEASURES]
BEHIND_VERDICT = ["treatment_beats_chance", "control_beats_chance", "macro_f1_detectable"]
BEHIND_VERDICT += ["macro_f1_error", "macro_f1_freedom"]
FOR_JUDGING = ["seeds_matter", "same_text", "learnt"]


def compare_all(predictions: Predictions, fits: pd.DataFrame) -> pd.DataFrame:
    """Per task and question, validation's favourite is primary, and Holm corrects the rest."""
    found = []
    for task, variants in rank_variants(fits).groupby(TASK):
        ranked = as_rows(variants)
        contests = [(question, [t], [c]) for question, t, c in _pairs(ranked)]
        for question, *sides in [*_best_of_each_kind(ranked), *contests]:
            treated, control = (pick_within_folds(side, fits, predictions) for side in sides)
            varies = [_seed_matters(rows, ranked) for rows in (treated, control)]
            if ranked[0]["protocol"] == "strict" and any(varies):  # every seed has the same folds
                treated = treated if varies[0] else _for_seeds_of(control, treated)
                control = control if varies[1] else _for_seeds_of(treated, control)
            if result := paired_bootstrap(treated, control):
                names = {"treatment": sides[0][0]["variant"], "control": sides[1][0]["variant"]}
                row = {"question": question, **dict(zip(TASK, task, strict=True)), **names}
                row["seeds_matter"] = any(varies)
                row["same_text"] = _read_alike(sides[0][0], sides[1][0])
                row["learnt"] = question not in ON_ADAPTING or _learnt_source(sides, fits, treated)
                found.append(row | result)
    table = pd.DataFrame(found, columns=[*COLUMNS, *BEHIND_VERDICT, *FOR_JUDGING])
    family = ["question", *TASK]
    table["primary"] = ~table.duplicated(family)
    p_values = table.groupby([*family, "primary"])["macro_f1_p"]
    table["macro_f1_p_holm"] = p_values.transform(lambda p: holm(p.to_numpy()))
    judged = pd.DataFrame(map(judge, table.itertuples()), columns=["verdict", "caveat"])
    return table[[*COLUMNS, "macro_f1_p_holm", *BEHIND_VERDICT]].join(judged.astype("str"))


def _seed_matters(predictions: pd.DataFrame, ranked: list[Row]) -> bool:
    used = set(predictions["variant"].unique())
    return any(find_model(v["model"]).seed_matters for v in ranked if v["variant"] in used)


def _learnt_source(sides: list[list[Row]], fits: pd.DataFrame, predictions: pd.DataFrame) -> bool:
    """If neither side has, there was nothing to carry over, and adapting was not put to a test."""
    leader = max((side[0] for side in sides), key=lambda variant: variant["valid"])
    rows = fits["n_valid"][fits["variant"] == leader["variant"]].mean()
    return has_learnt(leader["valid"], rows, class_shares(predictions).shape[1])


def _for_seeds_of(other: pd.DataFrame, seedless: pd.DataFrame) -> pd.DataFrame:
    once = seedless[seedless["seed"] == seedless["seed"].min()]
    return pd.concat([once.assign(seed=seed) for seed in other["seed"].unique()])


def _read_alike(first: Row, second: Row) -> bool:
    if not all(find_model(variant["model"]).featurizers for variant in (first, second)):
        return True
    return (
        len({Variant(input=v["input"], protocol=v["protocol"]).reading for v in (first, second)})
        == 1
    )


def fair_baselines(ranked: list[Row], detector: Row) -> list[Row]:
    """Those that have the detector's folds and read what it reads; or else nothing at all."""
    baselines = [v for v in ranked if find_model(v["model"]).is_baseline]
    baselines = [v for v in baselines if v["folds"] == detector["folds"]]
    readers = [v for v in baselines if find_model(v["model"]).featurizers]
    fair = [v for v in readers if all(v[key] == detector[key] for key in ("input", "features"))]
    # A baseline that reads nothing would flatter, and so stands in only for want of any other.
    return fair if readers else baselines


def _detectors(ranked: list[Row]) -> list[Row]:
    return [variant for variant in ranked if find_model(variant["model"]).is_neural]


def _best_of_each_kind(ranked: list[Row]) -> list[tuple[str, list[Row], list[Row]]]:
    """The best detector that has fair baselines, with its rivals that have the same."""
    detectors = [variant for variant in _detectors(ranked) if not variant["is_control"]]
    for detector in detectors:
        if baselines := fair_baselines(ranked, detector):
            rivals = [v for v in detectors if fair_baselines(ranked, v) == baselines]
            return [(BEST, rivals, baselines)]
    return []


def _pairs(ranked: list[Row]) -> list[tuple[str, Row, Row]]:
    """Each question's pairs, its primary one first."""
    detectors = _detectors(ranked)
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

    return [*sorted(pairs, key=place), *_feature_pairs(ranked), *_pipeline_pairs(ranked)]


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
                is_rival = other["folds"] == own["folds"] and not other["is_control"]
                if is_rival and (other_place > place or not entry.is_pipeline):
                    rivals.setdefault(
                        other["variant"] if entry.is_pipeline else entry.estimator, other
                    )
            pairs += [(PIPELINE, own, rival) for rival in rivals.values()]
    return pairs


def _alike(first: Row, second: Row, free: tuple[str, ...]) -> bool:
    return all(first[key] == second[key] for key in SETTINGS if key not in free)

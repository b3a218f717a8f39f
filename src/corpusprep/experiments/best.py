"""Which variant is a task's best. The report, the summary, `results/best` and the docs ask here."""

from collections.abc import Sequence

import pandas as pd

from corpusprep.detectors.registry import find_model
from corpusprep.detectors.variant import Variant
from corpusprep.experiments.results import SETTINGS, Predictions, Row

TASK = ["train", "test", "protocol"]
KEYS = ["experiment", "variant"]
CONTROL_TASKS = ("shuffled", "clusters")
FOLDS = ("date", "groups", "default")
NO_ADAPTATION = ("adapt", "adversary_weight", "self_training")


def rank_variants(fits: pd.DataFrame) -> pd.DataFrame:
    """A row per variant, best validation macro-F1 first. Test scores play no part in the order.

    Those that cannot be the best come last, and are not `eligible`.
    """
    ranked = fits.drop_duplicates(KEYS).set_index(KEYS)[SETTINGS]
    scores = fits.assign(valid=fits["valid_macro_f1"], merit=_merit(fits))
    ranked = ranked.join(scores.groupby(KEYS)[["valid", "merit"]].mean())
    ranked["is_control"] = ranked["aux"].isin(CONTROL_TASKS) | (ranked["input"] == "emotions")
    ranked["eligible"] = ~(
        ranked["is_control"] | _has_stand_in(ranked) | _is_split_otherwise(ranked)
    )
    ranked = ranked.reset_index().sort_values(
        ["is_control", "eligible", "merit"], ascending=[True, False, False], kind="stable"
    )
    # In two experiments, one variant is one variant with a wider sweep.
    return ranked.drop_duplicates("variant")


def _merit(fits: pd.DataFrame) -> "pd.Series[float]":
    """`auto` leads by one standard error, so that a few lucky validation rows do not unseat it."""
    is_auto = fits["model"].map(lambda name: find_model(name).is_ridge).astype(bool)
    head_start = 0.5 / fits["n_valid"] ** 0.5 if is_auto.any() else 0.0
    return fits["valid_macro_f1"] + is_auto * head_start


def _has_stand_in(variants: pd.DataFrame) -> "pd.Series[bool]":
    """Validation rows are the source's: they hide what adapting gains, and favour a weak adversary.

    So of twins that differ only in adapting, those nearest to the default weight stand for all.
    """
    twins = [variants[key] for key in SETTINGS if key not in NO_ADAPTATION]
    adapts = variants["adapt"].astype(bool)
    distance = (variants["adversary_weight"].astype(float) - Variant.adversary_weight).abs()
    is_further = distance > distance.groupby(twins, dropna=False).transform("min")
    has_adapted_twin = adapts.groupby(twins, dropna=False).transform("any")
    return is_further | (has_adapted_twin & ~adapts & (variants["train"] != variants["test"]))


def _is_split_otherwise(variants: pd.DataFrame) -> "pd.Series[bool]":
    """Or the easiest folds would win. A task's first kind in FOLDS counts, else its most folds."""
    folds = variants["folds"].astype(object).fillna("default")
    order = folds.map(
        lambda kind: FOLDS.index(kind) if kind in FOLDS else len(FOLDS) + 1 / float(kind)
    )
    tasks = [variants[key] for key in TASK]
    return order > order.mask(variants["is_control"]).groupby(tasks).transform("min")


def pick_within_folds(
    ranked: Sequence[Row], fits: pd.DataFrame, predictions: Predictions
) -> pd.DataFrame:
    """Each fold's test predictions, from the variant that this fold's validation rows prefer.

    One fold's validation rows are another's test rows, so the first of `ranked` has been chosen on
    them. The score of these predictions is that of choosing, and is not flattered.
    """
    first = ranked[0]
    rivals = [v for v in ranked if v["eligible"] and v["folds"] == first["folds"]]
    if len(rivals) < 2 or first["test"] not in (first["train"], *first["train"].split("+")):
        return predictions.of(first)  # no row of a target ever validates
    listed = pd.DataFrame(rivals)[KEYS].assign(rank=range(len(rivals)))
    scores = fits.assign(merit=_merit(fits)).merge(listed, on=KEYS)
    scores = scores[scores["seed"].isin(scores["seed"][scores["rank"] == 0])]
    same_rows = ["fold"] if first["protocol"] == "strict" else ["fold", "seed"]
    scores["merit"] = scores.groupby(["rank", *same_rows])["merit"].transform("mean")
    picks = scores.sort_values(["merit", "rank"], ascending=[False, True])
    picks = picks.drop_duplicates(["seed", "fold"])
    parts = [
        predictions.of(rivals[rank]).merge(places[["seed", "fold"]])
        for rank, places in picks.groupby("rank")
    ]
    return pd.concat(parts, ignore_index=True)


def strict_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep a `published` row only where `strict` was not run; corpora first, then pairs of them."""
    preferred = rows.sort_values("protocol", ascending=False, kind="stable")
    kept = preferred.drop_duplicates(["train", "test"]).sort_index()
    kept = kept.assign(across=kept["train"] != kept["test"])
    return kept.sort_values(["across", "train", "test"], kind="stable").drop(columns="across")

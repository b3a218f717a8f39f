import numpy as np
import pandas as pd
import pytest
from helpers import quick
from hypothesis import given
from hypothesis import strategies as st
from simulated import random_labels, skilled, verdict_shares
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from corpusprep.corpora.label_names import positive_class
from corpusprep.detectors.variant import resolve
from corpusprep.experiments.best import pick_within_folds, rank_variants
from corpusprep.experiments.bootstrap import holm, paired_bootstrap, score_intervals, tally_scores
from corpusprep.experiments.comparisons import compare_all
from corpusprep.experiments.pooling import pool
from corpusprep.experiments.results import Predictions, as_rows
from corpusprep.experiments.scores import label_scores, probability_scores

LABELS = np.resize(["fake", "real"], 400)


def predictions(wrong, seeds=(0,), unit=1):
    """`wrong` selects the rows that get the other label."""
    guesses = LABELS.copy()
    guesses[wrong] = np.roll(LABELS, 1)[wrong]
    rows = {"id": range(400), "unit": np.arange(400) // unit, "label": LABELS, "predicted": guesses}
    return pd.concat(pd.DataFrame(rows).assign(seed=seed, corpus="a") for seed in seeds)


def test_precision_and_recall_are_of_the_fake_class():
    rows = pd.DataFrame(
        {"label": ["fake"] * 2 + ["real"] * 2, "predicted": ["fake"] + ["real"] * 3}
    )
    result = label_scores(rows.assign(corpus="a"), "fake")
    assert (result["precision"], result["recall"], result["accuracy"]) == (1, 0.5, 0.75)
    assert positive_class({"rumour", "non-rumour"}, None) == "rumour"
    assert positive_class({"0", "1"}, None) is None
    assert positive_class({"fake", "real", "satire"}, None) is None
    assert positive_class({"0", "1"}, "1") == "1"


@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_the_bootstraps_scores_are_scikit_learns(pairs):
    truth, guesses = zip(*pairs, strict=True)
    matrix = confusion_matrix(truth, guesses, labels=range(4))
    ours = tally_scores(np.array([matrix.sum(axis=1), matrix.sum(axis=0), matrix.diagonal()]))
    assert ours["macro_f1"] == pytest.approx(f1_score(truth, guesses, average="macro"))
    assert ours["accuracy"] == pytest.approx(accuracy_score(truth, guesses))


def test_the_interval_is_paired_and_as_wide_as_theory_says():
    result = paired_bootstrap(predictions(slice(0, 100)), predictions(slice(0, 140)))
    half_width = 1.96 * (0.1 * 0.9 / 400) ** 0.5
    assert result["accuracy_gain"] == pytest.approx(0.1)
    assert result["accuracy_high"] - result["accuracy_low"] == pytest.approx(
        2 * half_width, rel=0.1
    )


def test_twins_and_unsteady_seeds_widen_it():
    def width(treated, control):
        result = paired_bootstrap(treated, control)
        return result["accuracy_high"] - result["accuracy_low"]

    alone = width(predictions([]), predictions(slice(0, 80)))
    assert width(predictions([], unit=4), predictions(slice(0, 80))) > 1.7 * alone
    unsteady = pd.concat([predictions([], [0]), predictions(slice(0, 160), [1])])
    result = paired_bootstrap(unsteady, predictions(slice(0, 80), [0, 1]))
    assert result["accuracy_low"] < -0.15 < 0.15 < result["accuracy_high"]


def test_chance_is_the_same_predictions_dealt_at_random():
    result = paired_bootstrap(predictions(slice(0, 160)), predictions(slice(0, 196)))
    assert (result["treatment_beats_chance"], result["control_beats_chance"]) == (True, False)


def test_knowing_which_of_two_pooled_corpora_a_text_is_from_is_no_skill():
    labels = np.repeat(["fake", "real", "fake", "real"], [160, 40, 40, 160])
    rows = predictions([]).assign(label=labels, predicted=np.repeat(["fake", "real"], 200))
    pooled = rows.assign(corpus=np.repeat(["a", "b"], 200))
    assert [score_intervals(part)["beats_chance"] for part in (rows, pooled)] == [True, False]
    assert label_scores(pooled, "fake")["majority_accuracy"] == 0.8


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def compared(runs, seeds=(0, 1, 2)):
    """Each run is its settings, its validation score and its count of wrong rows."""
    metrics, predicted = [], []
    for settings, valid, errors in runs:
        columns = {"experiment": "e", **resolve({"train": "a", **settings}).columns()}
        own = seeds[:1] if settings.get("model") == "svm" else seeds
        metrics += [{**columns, "valid_macro_f1": valid, "seed": s, "fold": 0} for s in own]
        rows = predictions(slice(0, errors), own).assign(fold=0, p_fake=0.5, p_real=0.5)
        predicted.append(rows.assign(experiment="e", variant=columns["variant"]))
    return compare_all(Predictions(pd.concat(predicted)), pd.DataFrame(metrics).assign(n_valid=100))


def test_validation_and_never_the_test_score_picks_the_primary_comparison():
    runs = [({}, 0.5, 80), ({"aux": "ekman"}, 0.9, 120), ({"aux": "plutchik"}, 0.6, 0)]
    table = compared([*runs, ({"model": "cnn"}, 0.4, 0), ({"model": "svm"}, 0.3, 40)])
    assert table[["question", "treatment", "control", "primary"]].to_numpy().tolist() == [
        ["best vs baseline", "a-lstm-ekman-strict", "a-svm-strict", True],
        ["emotion vs single task", "a-lstm-ekman-strict", "a-lstm-strict", True],
        ["emotion vs single task", "a-lstm-plutchik-strict", "a-lstm-strict", False],
        ["plutchik vs ekman", "a-lstm-plutchik-strict", "a-lstm-ekman-strict", True],
    ]
    assert list(table["accuracy_gain"]) == pytest.approx([-0.2, -0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    ("errors", "control_errors", "seeds", "expected"),
    [
        (40, 80, 3, ["better", ""]),
        (80, 40, 3, ["worse", ""]),
        (40, 41, 3, ["same", ""]),
        (40, 43, 3, ["unclear", ""]),
        (40, 80, 2, ["unclear", "too few seeds"]),
        (196, 300, 3, ["unclear", "at chance"]),
        (200, 200, 3, ["unclear", "at chance"]),
    ],
)
def test_verdicts(errors, control_errors, seeds, expected):
    table = compared([({"aux": "ekman"}, 0.5, errors), ({}, 0.5, control_errors)], range(seeds))
    assert table[["verdict", "caveat"]].fillna("").to_numpy().tolist() == [expected]


@pytest.mark.parametrize(
    ("valid", "expected"), [(0.58, ["unclear", "source not learnt"]), (0.62, ["better", ""])]
)
def test_adaptation_is_judged_only_on_a_network_that_has_learnt_its_source(valid, expected):
    table = compared([({"test": "b", "adapt": True}, 0.5, 40), ({"test": "b"}, valid, 80)])
    assert table[["verdict", "caveat"]].fillna("").to_numpy().tolist() == [expected]


def test_one_seed_is_enough_where_seeds_do_not_matter():
    runs = [({"model": "svm", "features": ["shares"]}, 0.5, 40), ({"model": "svm"}, 0.5, 80)]
    assert compared(runs, [0])["verdict"].tolist() == ["better"]


def test_the_best_is_no_control_and_meets_a_baseline_on_its_own_input():
    runs = [({"input": "masked"}, 0.7, 0), ({"input": "masked", "aux": "shuffled"}, 0.9, 0)]
    runs += [({"model": "svm"}, 0.8, 0), ({"model": "svm", "input": "masked"}, 0.6, 0)]
    runs += [({"model": "majority"}, 0.65, 200)]
    (best,) = compared(runs).itertuples()
    assert best.treatment == "a-lstm-input=masked-strict"
    assert best.control == "a-svm-input=masked-strict"


@pytest.mark.parametrize("case", [(random_labels, 400, 0.1), (skilled, 400, 0, 0.04)])
def test_no_effect_is_seldom_called_one(case):
    assert verdict_shares(50, *case)[["better", "worse"]].sum() <= 0.08


def test_a_planted_effect_is_found():
    assert verdict_shares(15, skilled, 4_000, 0.03, 0.005)["better"] >= 0.8


def test_source_validation_has_no_say_in_the_adversarys_weight():
    pair = {"train": "a", "test": "b", "adapt": True}
    metrics = [
        {
            "experiment": "e",
            **resolve({**pair, "adversary_weight": w}).columns(),
            "valid_macro_f1": 1 - w,
        }
        for w in (0.1, 0.2, 0.3)
    ]
    assert list(rank_variants(pd.DataFrame(metrics))["adversary_weight"]) == [0.2, 0.1, 0.3]


def test_across_corpora_an_adapted_variant_stands_in_for_its_twin():
    runs = [({"model": "auto"}, 0.9), ({"model": "auto", "adapt": True}, 0.8), ({}, 0.85)]
    fits = [
        {"experiment": "e", **resolve({"test": "b", **run}).columns(), "valid_macro_f1": valid}
        for run, valid in runs
    ]
    for rows, expected in ((2_500, [0.85, 0.8]), (50, [0.8, 0.85])):  # few rows leave auto ahead
        ranked = rank_variants(pd.DataFrame(fits).assign(n_valid=rows))
        assert list(ranked["valid"][ranked["eligible"]]) == expected


@pytest.mark.parametrize(
    "runs",
    [
        [({"folds": "date"}, 0.4), ({"folds": 5}, 0.9), ({}, 0.8)],
        [
            ({"test": "b", "adapt": True, "adversary_weight": 0.5}, 0.9),
            ({"test": "b", "adapt": True, "model": "cnn"}, 0.5),
        ],
    ],
)
def test_the_best_is_not_the_easiest_split_nor_a_weak_model_with_the_default_adversary(runs):
    fits = [{"experiment": "e", **resolve(r).columns(), "valid_macro_f1": v} for r, v in runs]
    assert rank_variants(pd.DataFrame(fits))["variant"].iloc[0] == fits[0]["variant"]


def test_a_pipeline_gets_a_verdict_only_against_a_rival_on_the_same_text():
    for text, expected in (
        ("masked", ["better", ""]),
        ("normalized", ["unclear", "another input"]),
    ):
        table = compared(
            [({"model": "a:mine"}, 0.5, 0), ({"model": "svm", "input": text}, 0.5, 80)]
        )
        assert table[["verdict", "caveat"]].fillna("").to_numpy().tolist() == [expected]


def test_among_useless_variants_the_pick_scores_chance():
    """Each of two folds validates on the other's test rows, so the mean over folds has seen all."""
    rng, picked, favourite = np.random.default_rng(0), [], []
    names = [{"experiment": "e", **resolve({"epochs": n}).columns()} for n in range(11, 23)]
    for _ in range(12):
        right = rng.random((len(names), 2, 30)) < 0.5
        fits = pd.DataFrame(
            {**name, "seed": 0, "fold": fold, "valid_macro_f1": hits[1 - fold].mean()}
            for name, hits in zip(names, right, strict=True)
            for fold in (0, 1)
        )
        rows = fits[["experiment", "variant", "seed", "fold"]].iloc[fits.index.repeat(30)]
        saved, ranked = Predictions(rows.assign(right=right.ravel())), as_rows(rank_variants(fits))
        picked.append(pick_within_folds(ranked, fits, saved)["right"].mean())
        favourite.append(saved.of(ranked[0])["right"].mean())
    assert abs(np.mean(picked) - 0.5) < 0.04 and np.mean(favourite) > 0.58


def test_pooling_finds_what_no_task_shows_alone_unless_the_tasks_share_their_rows():
    task = compared([({"aux": "ekman"}, 0.5, 40), ({}, 0.5, 43)])
    apart = pd.concat(task.assign(test=name) for name in "abcd")
    assert [*task["verdict"], *pool(task)["verdict"]] == ["unclear", "unclear"]
    assert pool(task)["macro_f1_low"].item() == pytest.approx(task["macro_f1_low"].item())
    assert pool(apart)["verdict"].item() == "better"
    assert pool(apart.assign(test="a"))["verdict"].item() == "unclear"
    lucky = task.assign(caveat="at chance", macro_f1_gain=0.5)
    (pooled,) = pool(pd.concat([task, lucky])).itertuples()
    assert (pooled.tasks, pooled.left_out, pooled.verdict) == (1, 1, "unclear")


def test_the_calibration_error_is_the_gap_between_confidence_and_accuracy():
    rows = pd.DataFrame({"label": ["fake"] * 6 + ["real"] * 4, "p_fake": [0.95] * 7 + [0.25] * 3})
    scores = probability_scores(rows.assign(p_real=1 - rows["p_fake"]), "fake")
    assert scores["calibration_error"] == pytest.approx(0.7 * (0.95 - 6 / 7) + 0.3 * 0.25)
    assert (scores["roc_auc"], scores["average_precision"]) == pytest.approx((0.875, 6 / 7))

import numpy as np
import pandas as pd
import pytest
from helpers import quick
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from corpusprep.detectors.variant import resolve
from corpusprep.experiments.bootstrap import holm, paired_bootstrap, tally_scores
from corpusprep.experiments.comparisons import compare_all, rank_variants
from corpusprep.experiments.metrics import positive_class, scores

LABELS = np.resize(["fake", "real"], 400)


def predictions(wrong, seeds=(0,), unit=1):
    """`wrong` selects the rows that get the other label."""
    guesses = LABELS.copy()
    guesses[wrong] = np.roll(LABELS, 1)[wrong]
    rows = {"id": range(400), "unit": np.arange(400) // unit, "label": LABELS, "predicted": guesses}
    return pd.concat(pd.DataFrame(rows).assign(seed=seed) for seed in seeds)


def test_precision_and_recall_are_of_the_fake_class():
    result = scores(["fake", "fake", "real", "real"], ["fake", "real", "real", "real"], "fake")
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


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_validation_and_never_the_test_score_picks_the_primary_comparison():
    runs = {
        ("lstm", "none"): (0.5, 80),
        ("lstm", "ekman"): (0.9, 120),
        ("lstm", "plutchik"): (0.6, 0),
    }
    runs |= {("cnn", "none"): (0.4, 0), ("svm", "none"): (0.3, 40)}
    metrics, predicted = [], []
    for (model, aux), (valid, errors) in runs.items():
        columns = {
            "experiment": "e",
            **resolve({"train": "a", "model": model, "aux": aux}).columns(),
        }
        metrics.append({**columns, "valid_macro_f1": valid})
        predicted.append(predictions(slice(0, errors)).assign(**columns))
    table = compare_all(pd.concat(predicted, ignore_index=True), pd.DataFrame(metrics))
    assert table[["question", "treatment", "control", "primary"]].to_numpy().tolist() == [
        ["best vs baseline", "a-lstm-ekman-strict", "a-svm-strict", True],
        ["emotion vs single task", "a-lstm-ekman-strict", "a-lstm-strict", True],
        ["emotion vs single task", "a-lstm-plutchik-strict", "a-lstm-strict", False],
        ["plutchik vs ekman", "a-lstm-plutchik-strict", "a-lstm-ekman-strict", True],
    ]
    assert list(table["accuracy_gain"]) == pytest.approx([-0.2, -0.1, 0.2, 0.3])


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

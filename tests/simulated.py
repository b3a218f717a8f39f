"""Simulated predictions with a known true effect, and the verdicts that they get."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from corpusprep.detectors.variant import resolve
from corpusprep.experiments.comparisons import compare_all
from corpusprep.experiments.results import Predictions

SEEDS, STORY_ROWS = 3, 4
# Shares of the variance in whether a row is got right. Both detectors have the first two in common.
OF_STORY, OF_ROW, OF_FIT = 0.4, 0.4, 0.2


def random_labels(rng, rows, rare_share):
    """The treatment guesses the rare class more often, which macro-F1 rewards."""
    labels = rng.random(rows) < rare_share
    return labels, rng.random((SEEDS, rows)) < 0.4, rng.random((SEEDS, rows)) < rare_share / 2


def skilled(rng, rows, gain, seed_spread):
    """The control is right on 80% of the rows. A seed moves a fit's accuracy by `seed_spread`."""
    labels = rng.random(rows) < 0.5
    shared = OF_STORY**0.5 * rng.normal(size=rows // STORY_ROWS).repeat(STORY_ROWS)
    shared += OF_ROW**0.5 * rng.normal(size=rows)

    def guesses(accuracy):
        hardness = shared + OF_FIT**0.5 * rng.normal(size=(SEEDS, rows))
        return labels ^ (hardness > ndtri(rng.normal(accuracy, seed_spread, (SEEDS, 1))))

    return labels, guesses(0.8 + gain), guesses(0.8)


def verdict(labels, treated, control):
    metrics, predictions = [], []
    for aux, guesses in {"ekman": treated, "none": control}.items():
        names = {"experiment": "e", **resolve({"aux": aux}).columns()}
        metrics.append({**names, "valid_macro_f1": 0.5})
        ids = np.tile(np.arange(len(labels)), SEEDS)
        rows = {"id": ids, "unit": ids // STORY_ROWS, "seed": np.arange(SEEDS).repeat(len(labels))}
        rows |= {"label": labels[ids], "predicted": guesses.ravel()}
        predictions.append(
            pd.DataFrame(rows).assign(corpus="a", experiment="e", variant=names["variant"])
        )
    return compare_all(Predictions(pd.concat(predictions)), pd.DataFrame(metrics))["verdict"].item()


def verdict_shares(draws, simulate, *settings):
    rng = np.random.default_rng(0)
    verdicts = pd.Series([verdict(*simulate(rng, *settings)) for _ in range(draws)])
    shares = verdicts.value_counts(normalize=True)
    return shares.reindex(["better", "worse", "same", "unclear"], fill_value=0)

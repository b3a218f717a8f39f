"""A paired bootstrap of the difference between two variants, over seeds and test rows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]

DRAWS = 2_000
CELLS_AT_A_TIME = 4_000_000


def paired_bootstrap(treated: pd.DataFrame, control: pd.DataFrame) -> dict[str, Any] | None:
    """Compare on the seeds and rows that both have; rows of one `unit` are drawn together."""
    pairs = treated.merge(
        control[["seed", "id", "predicted"]], on=["seed", "id"], suffixes=("", "_control")
    )
    if pairs.empty:
        return None
    words = [pairs[name].astype(str) for name in ("label", "predicted", "predicted_control")]
    codes, classes = pd.factorize(pd.concat(words))
    truth, *guesses = np.split(codes, 3)
    units, seeds = pd.factorize(pairs["unit"])[0], pd.factorize(pairs["seed"])[0]
    n_units, shape = units.max() + 1, (2, seeds.max() + 1, len(classes), len(classes))
    cells = [np.ravel_multi_index((side, seeds, truth, g), shape) for side, g in enumerate(guesses)]
    places = (np.concatenate(cells), np.tile(units, 2))
    counts = csr_array((np.ones(2 * len(pairs)), places), shape=(np.prod(shape), n_units))

    rng = np.random.default_rng(0)
    step = max(1, CELLS_AT_A_TIME // n_units)
    confusions = [counts @ np.ones((n_units, 1))]  # the first is the sample itself
    for start in range(0, DRAWS, step):
        size = min(step, DRAWS - start)
        picks = rng.integers(n_units, size=(n_units, size)) * size + np.arange(size)
        weights = np.bincount(picks.ravel(), minlength=n_units * size).reshape(n_units, size)
        confusions.append(counts @ weights)
    drawn_seeds = rng.integers(shape[1], size=(DRAWS, shape[1]))

    result: dict[str, Any] = {"seeds": shape[1], "n_test": len(pairs) // shape[1]}
    for metric, values in confusion_scores(np.hstack(confusions).T.reshape(-1, *shape)).items():
        gains = values[:, 0] - values[:, 1]  # (draws, seeds)
        draws = np.take_along_axis(gains[1:], drawn_seeds, axis=1).mean(axis=1)
        low, high = np.quantile(draws, [0.025, 0.975])
        tail = min((draws <= 0).sum(), (draws >= 0).sum())
        result |= {f"{metric}_gain": gains[0].mean(), f"{metric}_low": low, f"{metric}_high": high}
        result[f"{metric}_p"] = min(1.0, 2 * (tail + 1) / (DRAWS + 1))
    return result


def confusion_scores(confusions: Floats) -> dict[str, Floats]:
    """scikit-learn's accuracy and macro-F1, for many confusion matrices (..., k, k) at once."""
    hits = np.diagonal(confusions, axis1=-2, axis2=-1)
    mentions = confusions.sum(axis=-1) + confusions.sum(axis=-2)
    f1 = 2 * hits / mentions.clip(min=1)
    return {
        "macro_f1": f1.sum(axis=-1) / (mentions > 0).sum(axis=-1).clip(min=1),
        "accuracy": 2 * hits.sum(axis=-1) / mentions.sum(axis=-1).clip(min=1),
    }


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1)[np.argsort(order)])

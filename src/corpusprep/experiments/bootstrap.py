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
    keys = [key for key in ("seed", "corpus", "id") if key in treated]
    pairs = treated.merge(control[[*keys, "predicted"]], on=keys, suffixes=("", "_control"))
    if pairs.empty:
        return None
    words = [pairs[name].astype(str) for name in ("label", "predicted", "predicted_control")]
    codes, classes = pd.factorize(pd.concat(words))
    truth, *guesses = np.split(codes, 3)
    units, seeds = pd.factorize(pairs["unit"])[0], pd.factorize(pairs["seed"])[0]
    # For each side, seed and class: the rows that have it, that are given it, and both.
    n_units, shape = units.max() + 1, (2, seeds.max() + 1, 3, len(classes))
    counts = csr_array((np.prod(shape), n_units))
    for side, guess in enumerate(guesses):
        for kind, (label, weight) in enumerate([(truth, 1), (guess, 1), (truth, truth == guess)]):
            cells = np.ravel_multi_index((side, seeds, kind, label), shape)
            counts += csr_array((np.ones(len(pairs)) * weight, (cells, units)), shape=counts.shape)

    rng = np.random.default_rng(0)
    step = max(1, CELLS_AT_A_TIME // n_units)
    tallies = [counts @ np.ones((n_units, 1))]  # the first is the sample itself
    for start in range(0, DRAWS, step):
        size = min(step, DRAWS - start)
        picks = rng.integers(n_units, size=(n_units, size)) * size + np.arange(size)
        weights = np.bincount(picks.ravel(), minlength=n_units * size).reshape(n_units, size)
        tallies.append(counts @ weights)
    drawn_seeds = rng.integers(shape[1], size=(DRAWS, shape[1]))

    result: dict[str, Any] = {"seeds": shape[1], "n_test": len(pairs) // shape[1]}
    drawn = np.hstack(tallies).T.reshape(-1, *shape)
    scores = tally_scores(drawn)
    skill = scores["macro_f1"] - tally_scores(_by_chance(drawn))["macro_f1"]
    for side, name in enumerate(("treatment", "control")):
        draws = np.take_along_axis(skill[1:, side], drawn_seeds, axis=1).mean(axis=1)
        result[f"{name}_beats_chance"] = bool(np.quantile(draws, 0.025) > 1e-9)
    for metric, values in scores.items():
        gains = values[:, 0] - values[:, 1]  # (draws, seeds)
        draws = np.take_along_axis(gains[1:], drawn_seeds, axis=1).mean(axis=1)
        low, high = np.quantile(draws, [0.025, 0.975])
        tail = min((draws <= 0).sum(), (draws >= 0).sum())
        result |= {f"{metric}_gain": gains[0].mean(), f"{metric}_low": low, f"{metric}_high": high}
        result[f"{metric}_p"] = min(1.0, 2 * (tail + 1) / (DRAWS + 1))
    return result


def tally_scores(tallies: Floats) -> dict[str, Floats]:
    """scikit-learn's accuracy and macro-F1, for many tallies (..., 3, classes) at once."""
    mentions, hits = tallies[..., 0, :] + tallies[..., 1, :], tallies[..., 2, :]
    f1 = 2 * hits / mentions.clip(min=1)
    return {
        "macro_f1": f1.sum(axis=-1) / (mentions > 0).sum(axis=-1).clip(min=1),
        "accuracy": 2 * hits.sum(axis=-1) / mentions.sum(axis=-1).clip(min=1),
    }


def _by_chance(tallies: Floats) -> Floats:
    """What is expected of the same predictions, dealt to the rows at random."""
    truths, guesses = tallies[..., 0, :], tallies[..., 1, :]
    hits = truths * guesses / truths.sum(axis=-1, keepdims=True).clip(min=1)
    return np.stack([truths, guesses, hits], axis=-2)


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1)[np.argsort(order)])

"""The paired difference between two variants, with an interval over seeds and test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

Floats = NDArray[np.float64]

DRAWS = 1_000
POWER = 0.8
CORPORA = -3  # their axis in the tallies
CELLS_AT_A_TIME = 4_000_000


@dataclass(frozen=True)
class Estimate:
    """A mean over seeds, with Student's t for its error."""

    mean: float
    error: float
    freedom: float

    @classmethod
    def of(cls, values: Floats, units: int) -> "Estimate":
        """`values` is (1 + draws, seeds): the sample itself, then its rows drawn anew.

        Drawing seeds too would understate their spread, of which three show little. So its
        variance is added, and each of the two sets the degrees of freedom by its share. With the
        shares squared, as Welch has them, three seeds claim up to 7% false effects.
        """
        sample, seeds = values[0], values.shape[1]
        of_rows = values[1:].mean(axis=1).var()
        of_seeds = sample.var(ddof=1) / seeds if seeds > 1 else 0.0
        variance = of_rows + of_seeds
        if variance < 1e-18:
            return cls(sample.mean(), 0.0, 1.0)
        doubt = of_rows / max(units - 1, 1) + of_seeds / max(seeds - 1, 1)
        return cls(sample.mean(), variance**0.5, variance / doubt)

    @property
    def margin(self) -> float:
        return float(stdtrit(self.freedom, 0.975) * self.error)

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin

    @property
    def detectable(self) -> float:
        """The true difference that this test would find four times in five."""
        return self.margin + float(stdtrit(self.freedom, POWER) * self.error)

    @property
    def p(self) -> float:
        if not self.error:
            return float(abs(self.mean) < 1e-9)
        return float(2 * stdtr(self.freedom, -abs(self.mean) / self.error))

    def columns(self, metric: str) -> dict[str, float]:
        parts = ("low", "high", "p", "detectable", "error", "freedom")
        return {f"{metric}_gain": self.mean} | {f"{metric}_{p}": getattr(self, p) for p in parts}


def paired_bootstrap(treated: pd.DataFrame, control: pd.DataFrame) -> dict[str, Any] | None:
    """Compare on the seeds and rows that both have; rows of one `unit` are drawn together."""
    keys = ["seed", "corpus", "id"]
    pairs = treated.merge(control[[*keys, "predicted"]], on=keys, suffixes=("", "_control"))
    if pairs.empty:
        return None
    drawn, units = _draw_tallies(pairs, ["predicted", "predicted_control"])
    result: dict[str, Any] = {"seeds": drawn.shape[2], "n_test": len(pairs) // drawn.shape[2]}
    for side, name in enumerate(("treatment", "control")):
        result[f"{name}_beats_chance"] = _beats_chance(drawn[:, side], units)
    for metric, values in tally_scores(drawn.sum(axis=CORPORA)).items():
        result |= Estimate.of(values[:, 0] - values[:, 1], units).columns(metric)
    return result


def score_intervals(predictions: pd.DataFrame) -> dict[str, Any]:
    """One set of predictions' scores with their intervals, and what chance would have scored."""
    drawn, units = _draw_tallies(predictions, ["predicted"])
    drawn, seeds = drawn[:, 0], drawn.shape[2]
    result: dict[str, Any] = {"seeds": seeds, "n_test": len(predictions) // seeds}
    for metric, values in tally_scores(drawn.sum(axis=CORPORA)).items():
        score = Estimate.of(values, units)
        result[metric] = score.mean
        result |= {f"{metric}_low": max(score.low, 0.0), f"{metric}_high": min(score.high, 1.0)}
    result["chance_macro_f1"] = tally_scores(_by_chance(drawn[0]))["macro_f1"].mean()
    return result | {"beats_chance": _beats_chance(drawn, units)}


def _draw_tallies(pairs: pd.DataFrame, sides: list[str]) -> tuple[Floats, int]:
    """Return the shape (1 + draws, sides, seeds, corpora, 3, classes), and the number of units."""
    codes, classes = pd.factorize(pd.concat(pairs[name].astype(str) for name in ["label", *sides]))
    truth, *guesses = np.split(codes, 1 + len(sides))
    units, seeds = pd.factorize(pairs["unit"])[0], pd.factorize(pairs["seed"])[0]
    corpora = pd.factorize(pairs["corpus"])[0]
    # For each side, seed, corpus and class: the rows that have it, that are given it, and both.
    n_units, shape = (
        units.max() + 1,
        (len(sides), seeds.max() + 1, corpora.max() + 1, 3, len(classes)),
    )
    counts = csr_array((np.prod(shape), n_units))
    for side, guess in enumerate(guesses):
        for kind, (label, weight) in enumerate([(truth, 1), (guess, 1), (truth, truth == guess)]):
            cells = np.ravel_multi_index((side, seeds, corpora, kind, label), shape)
            counts += csr_array((np.ones(len(pairs)) * weight, (cells, units)), shape=counts.shape)

    rng = np.random.default_rng(0)
    step = max(1, CELLS_AT_A_TIME // n_units)
    tallies = [counts @ np.ones((n_units, 1))]  # the first is the sample itself
    for start in range(0, DRAWS, step):
        size = min(step, DRAWS - start)
        picks = rng.integers(n_units, size=(n_units, size)) * size + np.arange(size)
        weights = np.bincount(picks.ravel(), minlength=n_units * size).reshape(n_units, size)
        tallies.append(counts @ weights)
    return np.hstack(tallies).T.reshape(-1, *shape), n_units


def _beats_chance(drawn: Floats, units: int) -> bool:
    achieved, expected = drawn.sum(axis=CORPORA), _by_chance(drawn)
    skill = tally_scores(achieved)["macro_f1"] - tally_scores(expected)["macro_f1"]
    return bool(Estimate.of(skill, units).low > 1e-9)


def tally_scores(tallies: Floats) -> dict[str, Floats]:
    """scikit-learn's accuracy and macro-F1, for many tallies (..., 3, classes) at once."""
    mentions, hits = tallies[..., 0, :] + tallies[..., 1, :], tallies[..., 2, :]
    f1 = 2 * hits / mentions.clip(min=1)
    return {
        "macro_f1": f1.sum(axis=-1) / (mentions > 0).sum(axis=-1).clip(min=1),
        "accuracy": 2 * hits.sum(axis=-1) / mentions.sum(axis=-1).clip(min=1),
    }


def _by_chance(tallies: Floats) -> Floats:
    """What is expected of the same predictions, dealt at random within each corpus."""
    truths, guesses = tallies[..., 0, :], tallies[..., 1, :]
    hits = truths * guesses / truths.sum(axis=-1, keepdims=True).clip(min=1)
    return np.stack([truths, guesses, hits], axis=-2).sum(axis=CORPORA)


def holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(adjusted.clip(max=1)[np.argsort(order)])

"""Making a probability of .8 come true eight times in ten, by held-out rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

Floats = NDArray[Any]

LEAST_SHARE = 1e-12
SLOPES = (1e-3, 1e3)  # never negative, which would turn a detector upside down


def fit_slope(
    scores: Floats, labels: NDArray[np.int64], weights: Floats | None = None, biased: bool = False
) -> tuple[float, Floats]:
    """Return the slope and biases under which softmax(slope * scores + bias) fits the labels best.

    Without biases this is temperature scaling, which changes no row's likeliest class.
    """
    from scipy.optimize import minimize

    rows, classes = scores.shape
    # As Platt does, so that a few rows that are all right do not promise certainty.
    targets = (np.eye(classes)[labels] * rows + 1) / (rows + classes)
    row_weights = (np.ones(rows) if weights is None else weights / weights.mean())[:, None] / rows

    def cost(values: Floats) -> tuple[float, Floats]:
        slope = np.exp(values[0])
        logs = log_softmax(slope * scores + values[1:], axis=1)
        errors = (np.exp(logs) - targets) * row_weights
        gradient = np.append(slope * (errors * scores).sum(), errors.sum(axis=0))
        return -float((targets * logs * row_weights).sum()), gradient

    bounds = [np.log(SLOPES), *[(None, None) if biased else (0, 0)] * classes]
    best = minimize(cost, np.zeros(1 + classes), jac=True, bounds=bounds).x
    return float(np.exp(best[0])), best[1:]


def fit_temperature(shares: Floats, labels: NDArray[np.int64]) -> float:
    """A label that training never saw is -1, and tells nothing."""
    known = labels >= 0
    return 1 / fit_slope(_logits(shares[known]), labels[known])[0] if known.any() else 1.0


def tempered(shares: Floats, temperature: float) -> NDArray[np.float32]:
    if temperature == 1:
        return shares
    return np.asarray(softmax(_logits(shares) / temperature, axis=1), np.float32)


def _logits(shares: Floats) -> Floats:
    return np.log(shares.astype(float).clip(min=LEAST_SHARE))

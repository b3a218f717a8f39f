"""What can be told about a target corpus without its labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from corpusprep.support.batching import sample_rows

MAX_ROWS = 2_000  # of each corpus
LEAST_ROWS = 100  # in fewer, clusters appear by chance
LEAST_SHARE, LEAST_PRIOR = 0.2, 0.4  # of an equal share
PRIOR_WEIGHT, MIXTURE_STEPS = 0.3, 30

Floats = NDArray[Any]


def target_shares(scores: Floats, refined: Floats | None = None) -> Floats:
    """The classes' shares in a target, from an unadapted detector's scores (rows, classes).

    A shift of style can pass for a shift of shares, so the detector's guesses are believed. They
    are overruled only where the scores, or `refined` ones, fall into clusters of more even sizes.
    """
    counts = np.bincount(scores.argmax(axis=1), minlength=scores.shape[1])
    if len(scores) < LEAST_ROWS:
        return counts / counts.sum()
    members = _memberships(scores if refined is None else refined, _floored(counts, LEAST_PRIOR))
    mixture = np.bincount(members.argmax(axis=1), minlength=len(counts)) / len(members)
    # A class that is hardly ever guessed is lost in the shift, unless its cluster is small too.
    is_rare = members.mean(axis=0).min() < LEAST_SHARE / len(counts)
    guessed = counts / counts.sum() if is_rare else guessed_shares(scores)
    return mixture if mixture.std() < guessed.std() else guessed


def guessed_shares(scores: Floats) -> Floats:
    return _floored(np.bincount(scores.argmax(axis=1), minlength=scores.shape[1]), LEAST_SHARE)


def biases_for(scores: Floats, shares: Floats) -> Floats:
    """Those under which each class is the likeliest for about its share of the rows."""
    biases = np.zeros(len(shares))
    for label in np.tile(np.arange(len(shares)), 10):
        lead = scores[:, label] - np.delete(scores + biases, label, axis=1).max(axis=1)
        biases[label] = -np.quantile(lead, 1 - shares[label])
    return biases


def _floored(counts: Floats, least: float) -> Floats:
    """Raise the small shares at the cost of the others."""
    floor = least / len(counts)
    above = (counts / counts.sum() - floor).clip(min=0)
    return np.asarray(floor + (1 - least) * above / above.sum())


def _memberships(scores: Floats, prior: Floats) -> Floats:
    """By EM, for Gaussians of one covariance. Without clusters, they follow the prior."""
    classes, points = len(prior), (scores[:, 1:] - scores[:, :1]).astype(float)
    members = np.eye(classes)[(scores + biases_for(scores, prior)).argmax(axis=1)]
    for _ in range(MIXTURE_STEPS):
        sizes = members.sum(axis=0).clip(min=1e-9)
        means = members.T @ points / sizes[:, None]
        covariance = (points.T @ points - means.T * sizes @ means) / len(points)
        weights = np.linalg.pinv(covariance) @ means.T
        shares = (1 - PRIOR_WEIGHT) * sizes / len(points) + PRIOR_WEIGHT * prior
        logits = points @ weights - np.diag(means @ weights) / 2 + np.log(shares)
        members = softmax(logits, axis=1)
    return members


def probe_scores(source: Floats, labels: NDArray[Any], target: Floats) -> Floats:
    """A quick linear detector's scores for the target's rows, one for each class."""
    margins = _linear_probe(source, labels).decision_function(target)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def _linear_probe(states: Floats, labels: NDArray[Any], **options: Any) -> Any:
    """Its penalty is on the scale of the states."""
    from sklearn.linear_model import RidgeClassifier

    states = states.astype(np.float32)
    penalty = max(float(states.var(axis=0).sum()), 1e-6)
    return RidgeClassifier(penalty, **options).fit(states, labels)


def fit_boundary(source: Floats, target: Floats) -> list[float]:
    """Weights and then a bias, whose score is positive for texts like the target's."""
    parts = [states[sample_rows(len(states), MAX_ROWS)] for states in (source, target)]
    sides = np.repeat([0, 1], [len(part) for part in parts])
    probe = _linear_probe(np.vstack(parts), sides, class_weight="balanced")
    return np.append(probe.coef_, probe.intercept_).astype(float).tolist()


def in_target(states: Floats, boundary: list[float]) -> NDArray[np.bool_]:
    return np.asarray(states @ np.array(boundary[:-1], np.float32) + boundary[-1] > 0)

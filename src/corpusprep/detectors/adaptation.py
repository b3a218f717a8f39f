"""How `auto` adapts: texts that are alike in the target come to share their guesses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from corpusprep.detectors import kernels
from corpusprep.detectors.kernels import Floats
from corpusprep.features.shift import biases_for, target_shares

ROUNDS, PENALTY = 2, 3.0


def adapt(states: Floats, logits: NDArray[Any]) -> tuple[Floats, NDArray[np.float64]]:
    """Return weights (dims, classes) and biases, which are added to half of the source's logits.

    `states` (rows, dims) and `logits` (rows, classes) are those of the target's unlabelled texts.
    """
    rows, classes = logits.shape
    shares, mean = target_shares(logits), states.mean(axis=0)
    centred = states - mean
    kernel = kernels.gram(centred)
    penalties = np.full(rows, PENALTY * max(float(np.diag(kernel).mean()), 1e-9), np.float32)
    scores = logits / 2
    for _ in range(ROUNDS):
        guesses = (scores + biases_for(scores, shares)).argmax(axis=1)
        targets = np.eye(classes, dtype=np.float32)[guesses]
        targets -= targets.mean(axis=0)
        # What the other texts' guesses say of each text. It gets as much say as the source.
        of_others = targets - kernels.left_out_errors(kernel.copy(), targets, penalties, None)
        scale = _spread(logits) / max(_spread(of_others), 1e-9) / 2
        scores = logits / 2 + scale * of_others
    duals = linalg.solve(kernel + np.diag(penalties), targets, assume_a="pos")
    weights = np.asarray(scale * centred.T @ duals, np.float32)
    return weights, biases_for(scores, target_shares(logits, scores)) - mean @ weights


def _spread(scores: NDArray[Any]) -> float:
    return float((scores - scores.mean(axis=1, keepdims=True)).std(axis=0).mean())

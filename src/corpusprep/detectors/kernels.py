"""Ridge regression on blocks of columns, each with a weight. Rows are in the first dimension."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator, lsqr

Floats = NDArray[np.float32]

TOLERANCE, MAX_STEPS = 3e-4, 200
JITTER = 1e-2  # keeps equal landmarks from making their kernel singular


def gram(block: Any) -> Floats:
    product = block @ block.T
    return np.asarray(product.toarray() if issparse(product) else product, np.float32)


def nearness(points: Floats, landmarks: Floats) -> Floats:
    """A Gaussian kernel, for points of a length near 1. Shape (points, landmarks)."""
    exponents = points @ (2 * landmarks.T)
    exponents -= np.square(points).sum(axis=1, keepdims=True)
    exponents -= np.square(landmarks).sum(axis=1)
    return np.exp(exponents, out=exponents)


def left_out_errors(kernel: Floats, targets: Floats, penalties: Floats, units: Any) -> Floats:
    """Each row's error under the ridge regression that is fitted without its unit, in closed form.

    Shapes: kernel (rows, rows), which is overwritten; targets (rows, classes); the rest (rows).
    Without `units`, each row is its own.
    """
    kernel[np.diag_indices_from(kernel)] += penalties
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    duals = linalg.cho_solve((factor, True), targets, check_finite=False)
    # Only the lower triangle of the inverse is filled in.
    inverse = linalg.lapack.spotri(factor, lower=True, overwrite_c=True)[0]
    errors = duals / np.diag(inverse)[:, None]
    for rows in [] if units is None else pd.Series(units).groupby(units).indices.values():
        if len(rows) > 1:
            block = np.tril(inverse[np.ix_(rows, rows)])
            errors[rows] = np.linalg.solve(block + np.tril(block, -1).T, duals[rows])
    return np.asarray(errors)


def whiten(block: Floats, landmarks: Floats) -> tuple[Floats, Floats]:
    """Turn nearness to the landmarks into Nyström's features, and return them with the factor."""
    kernel = nearness(landmarks, landmarks)
    kernel[np.diag_indices_from(kernel)] += JITTER
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    features = linalg.solve_triangular(factor, block.T, lower=True, overwrite_b=True)
    return features.T, factor


def unwhiten(coefficients: Floats, factor: Floats) -> Floats:
    return np.asarray(linalg.solve_triangular(factor, coefficients, lower=True, trans="T"))


def solve(
    blocks: Mapping[str, Any], weights: Mapping[str, float], targets: Floats, penalties: Floats
) -> dict[str, Floats]:
    """Each block's coefficients (columns, classes), in time that is linear in the rows."""
    classes, row_scales = targets.shape[1], penalties[:, None] ** -0.5
    scales = {name: np.float32(weights[name] ** 0.5) for name in blocks}
    ends = np.cumsum([block.shape[1] * classes for block in blocks.values()])

    def by_block(flat: NDArray[Any]) -> dict[str, Floats]:
        parts = np.split(flat.astype(np.float32), ends[:-1])
        return {n: p.reshape(-1, classes) * scales[n] for n, p in zip(blocks, parts, strict=True)}

    def forward(flat: NDArray[Any]) -> NDArray[Any]:
        scores = sum(blocks[name] @ part for name, part in by_block(flat).items())
        return np.ravel(scores * row_scales)

    def backward(flat: NDArray[Any]) -> NDArray[Any]:
        errors = (flat.reshape(-1, classes) * row_scales).astype(np.float32)
        return np.concatenate([(errors.T @ blocks[n]).T.ravel() * scales[n] for n in blocks])

    operator = LinearOperator((targets.size, ends[-1]), forward, backward, dtype=float)
    wanted = np.ravel(targets * row_scales).astype(float)
    return by_block(lsqr(operator, wanted, 1, TOLERANCE, TOLERANCE, iter_lim=MAX_STEPS)[0])

"""`auto`: ridge regression on a frozen backbone's layers, TF-IDF and any columns.

Each block of its input has a weight. The weights, the penalty and the calibration all come from
leaving each group or story of the training rows out in turn, which ridge regression does at once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from corpusprep.detectors import kernels
from corpusprep.detectors.adaptation import adapt
from corpusprep.detectors.calibration import fit_slope
from corpusprep.detectors.estimators import Estimator, Probabilities, TrainingData
from corpusprep.detectors.kernels import Floats
from corpusprep.features.inputs import Inputs
from corpusprep.features.shift import fit_boundary, in_target
from corpusprep.support.batching import Rows, sample_rows

Solver = Callable[[float], dict[str, Floats]]  # from a penalty to each block's coefficients

TUNING_ROWS = 3_000  # tuning takes the cube of these
MAX_LANDMARKS, MAX_NEARNESSES = 5_000, 60_000_000  # the second is rows times landmarks
SLICE_ROWS = 2_048
# Words tell a known story's label, and mislead on a new one, or where its twin has the other.
MIXES = (
    {"states": 1 / 3, "near_states": 1 / 3, "terms": 1 / 3},
    {"states": 1.0},
    {"states": 0.5, "near_states": 0.5},
    {"states": 0.15, "near_states": 0.15, "terms": 0.7},
)
CHOICES: dict[str, Any] = {"penalty": (0.1, 0.3, 1.0, 3.0, 10.0), "mix": range(len(MIXES))}
FEATURE_WEIGHTS = (0.03, 0.3, 3.0)


@dataclass(frozen=True)
class Tuning:
    penalty: float = 1.0
    mix: int = 0
    feature_weight: float = 0.0

    @property
    def weights(self) -> dict[str, float]:
        features = dict.fromkeys(["features", "near_features"], self.feature_weight)
        weights = {"constant": 1.0, **MIXES[self.mix], **features}
        return {name: weight for name, weight in weights.items() if weight}


class RidgeEstimator(Estimator):
    calibrates_itself = True
    tuning: Tuning
    slope: float
    bias: NDArray[np.float64]
    landmarks: dict[str, Floats]  # for each block of nearness
    coefficients: dict[str, Floats]  # for each block that has a weight
    adaptation: dict[str, Floats]  # empty, or weights, biases and the boundary of the target

    def fit(self, data: TrainingData, seed: int, checkpoint: Path | None) -> None:
        from sklearn.utils.class_weight import compute_sample_weight

        balance = "balanced" if self.variant.class_weights else None
        row_weights = compute_sample_weight(balance, data.train_labels).astype(np.float32)
        targets = np.eye(len(data.classes), dtype=np.float32)[data.train_labels]
        if isinstance(trial := data.trial, RidgeEstimator):
            self.tuning, self.slope, self.bias = trial.tuning, trial.slope, trial.bias
            self.coefficients = self._solver(data, targets, row_weights)(self.tuning.penalty)
        else:
            sample = sample_rows(len(data.train), TUNING_ROWS)
            left_out = self._tune(data, sample, targets[sample], row_weights[sample])
            solve, known = self._solver(data, targets, row_weights), data.valid_labels >= 0
            valid, valid_labels = data.valid[known], data.valid_labels[known]
            self.coefficients = solve(self.tuning.penalty)
            if len(sample) < len(data.train) and len(valid):
                self._raise_penalty(solve, data.inputs, valid, valid_labels)
            scores = np.vstack([left_out(self.tuning), self._scores(data.inputs, valid)])
            labels = np.append(data.train_labels[sample], valid_labels)
            weights = compute_sample_weight(balance, labels)
            self.slope, self.bias = fit_slope(scores, labels, weights, biased=True)
        self.adaptation = self._adapt(data) if len(data.unlabelled) else {}

    def predict(self, inputs: Inputs, rows: Rows) -> Probabilities:
        logits = self._logits(inputs, rows)
        if self.adaptation:
            for part in _slices(len(rows)):
                states, plain = _columns(inputs, rows[part], "states"), logits[part]
                adapted = plain / 2 + states @ self.adaptation["weights"]
                adapted += self.adaptation["biases"]
                is_target = in_target(states, self.adaptation["boundary"].tolist())
                logits[part] = np.where(is_target.reshape(-1, 1), adapted, plain)
        return np.asarray(softmax(logits, axis=1), np.float32)

    def save(self, folder: Path) -> None:
        arrays = {"slope": np.array([self.slope]), "bias": self.bias}
        arrays |= {f"landmarks.{n}": v.astype(np.float16) for n, v in self.landmarks.items()}
        for kind in ("coefficients", "adaptation"):
            arrays |= {f"{kind}.{n}": v.copy(order="C") for n, v in getattr(self, kind).items()}
        save_file(arrays, folder / "model.safetensors")

    def load(self, folder: Path, shape: dict[str, int] | None) -> None:
        arrays = load_file(folder / "model.safetensors")
        self.slope, self.bias = arrays.pop("slope").item(), arrays.pop("bias")
        self.landmarks, self.coefficients, self.adaptation = {}, {}, {}
        for key, array in arrays.items():
            kind, _, name = key.partition(".")
            getattr(self, kind)[name] = array.astype(np.float32)

    def _tune(
        self, data: TrainingData, sample: Rows, targets: Floats, weights: Floats
    ) -> Callable[[Tuning], Floats]:
        """Change one value at a time while that helps. Return a way to left-out scores."""
        rows, has_features = data.train[sample], data.inputs.features is not None
        units = None if data.units is None else data.units[rows]

        @cache
        def kernel(name: str) -> Floats:
            columns = _columns(data.inputs, rows, name)
            return kernels.nearness(columns, columns) if _is_near(name) else kernels.gram(columns)

        @cache
        def errors(tuning: Tuning) -> Floats:
            mixed = np.zeros((len(rows), len(rows)), np.float32)
            for name, weight in tuning.weights.items():
                mixed += weight * kernel(name)
            return kernels.left_out_errors(mixed, targets, tuning.penalty / weights, units)

        def cost(tuning: Tuning) -> float:
            return float(np.square(errors(tuning)).sum(axis=1) @ weights)

        choices: dict[str, Any] = {"feature_weight": FEATURE_WEIGHTS} if has_features else {}
        best, previous = Tuning(feature_weight=FEATURE_WEIGHTS[0] if has_features else 0.0), None
        while best != previous:
            previous = best
            for key, values in (choices | CHOICES).items():
                best = min([best, *(replace(best, **{key: value}) for value in values)], key=cost)
        self.tuning = best
        return lambda tuning: targets - errors(tuning)

    def _raise_penalty(self, solve: Solver, inputs: Inputs, rows: Rows, labels: Rows) -> None:
        """A sample has few of the near copies under two labels that all the rows have."""

        def cost() -> float:
            scores = self._scores(inputs, rows)
            return float(np.square(scores - np.eye(scores.shape[1])[labels]).sum())

        for penalty in (value for value in CHOICES["penalty"] if value > self.tuning.penalty):
            kept, before = self.coefficients, cost()
            self.coefficients = solve(penalty)
            if cost() >= before:
                self.coefficients = kept
                break
            self.tuning = replace(self.tuning, penalty=penalty)

    def _solver(self, data: TrainingData, targets: Floats, row_weights: Floats) -> Solver:
        """Choose the landmarks, and prepare the blocks once for any penalty."""
        inputs, rows = data.inputs, data.train
        weights, factors, self.landmarks = self.tuning.weights, {}, {}
        chosen = sample_rows(len(rows), min(MAX_LANDMARKS, MAX_NEARNESSES // len(rows)))
        blocks = {name: _columns(inputs, rows, name) for name in weights}
        for name in filter(_is_near, weights):
            # As they are saved, so that a detector's folder predicts the same.
            landmarks = blocks[name][chosen].astype(np.float16).astype(np.float32)
            near = kernels.nearness(blocks[name], landmarks)
            blocks[name], factors[name] = kernels.whiten(near, landmarks)
            self.landmarks[name] = landmarks

        def solve(penalty: float) -> dict[str, Floats]:
            solved = kernels.solve(blocks, weights, targets, penalty / row_weights)
            return solved | {n: kernels.unwhiten(solved[n], f) for n, f in factors.items()}

        return solve

    def _adapt(self, data: TrainingData) -> dict[str, Floats]:
        source_rows, target_rows = (
            rows[sample_rows(len(rows), TUNING_ROWS)] for rows in (data.train, data.unlabelled)
        )
        source, target = (_columns(data.inputs, r, "states") for r in (source_rows, target_rows))
        weights, biases = adapt(target, self._logits(data.inputs, target_rows))
        learnt = {"weights": weights, "biases": biases, "boundary": fit_boundary(source, target)}
        return {name: np.asarray(values, np.float32) for name, values in learnt.items()}

    def _logits(self, inputs: Inputs, rows: Rows) -> NDArray[np.float64]:
        return self.slope * self._scores(inputs, rows) + self.bias

    def _scores(self, inputs: Inputs, rows: Rows) -> NDArray[np.float64]:
        scores = np.zeros((len(rows), self.coefficients["constant"].shape[1]))
        for part in _slices(len(rows)):
            for name, coefficients in sorted(self.coefficients.items()):
                columns = _columns(inputs, rows[part], name)
                if _is_near(name):
                    columns = kernels.nearness(columns, self.landmarks[name])
                scores[part] += columns @ coefficients
        return scores


def _slices(rows: int) -> list[slice]:
    return [slice(start, start + SLICE_ROWS) for start in range(0, rows, SLICE_ROWS)]


def _is_near(block: str) -> bool:
    """Such a block holds a row's nearness to some training rows, and so can bend the boundary."""
    return block.startswith("near_")


def _columns(inputs: Inputs, rows: Rows, block: str) -> Any:
    """A row has a length of about 1 in each, so that the weights mean the same in every corpus."""
    if block == "constant":
        return np.ones((len(rows), 1), np.float32)
    if block == "terms":
        return inputs.terms[rows]
    if block in ("features", "near_features"):
        features = np.asarray(inputs.features)
        return features[rows] / np.float32(min(features.shape[1], 10) ** 0.5)
    states = np.asarray(inputs.layer_means)[rows]
    if block == "states":
        return states.reshape(len(rows), -1).astype(np.float32)
    means = states.mean(axis=1, dtype=np.float32)
    return means / np.linalg.norm(means, axis=1, keepdims=True).clip(min=1e-6)

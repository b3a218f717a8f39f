"""A trained detector, neural or baseline: fitting it and asking it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from corpusprep.curation.splits import Fold
from corpusprep.detectors.baselines import Baseline, fit_baseline
from corpusprep.detectors.settings import BASELINES
from corpusprep.experiments.recipe import Recipe
from corpusprep.support.batching import Rows


@dataclass(frozen=True)
class Fitted:
    """A detector, a scikit-learn baseline, or with `blend` both."""

    recipe: Recipe
    detector: Any = None
    baseline: Baseline | None = None
    epochs: tuple[int, int] | None = None  # how many ran, and which was kept

    def probabilities(self, inputs: Any, rows: Rows) -> NDArray[np.float32]:
        if self.baseline is None:
            return np.asarray(self.detector.probabilities(inputs, rows))
        if self.detector is None:
            return self.baseline.probabilities(inputs[rows])
        blend = self.recipe.variant.blend or 0.0
        neural = self.detector.probabilities(inputs, rows).clip(min=1e-9)
        linear = self.baseline.probabilities(inputs.terms[rows]).clip(min=1e-9)
        shares = neural ** (1 - blend) * linear**blend
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def predict(self, inputs: Any, rows: Rows) -> dict[str, pa.Array]:
        """The columns `predicted` and `p_<label>`."""
        shares, classes = self.probabilities(inputs, rows), self.recipe.classes
        columns = {f"p_{label}": pa.array(shares[:, i]) for i, label in enumerate(classes)}
        return {"predicted": pa.array(classes).take(shares.argmax(axis=1)), **columns}


def fit(
    recipe: Recipe,
    inputs: Any,
    labels: "pd.Series[str]",
    fold: Fold,
    aux: NDArray[np.float32] | None,
    seed: int,
    device: str,
    checkpoint: Path | None = None,
) -> Fitted:
    classes = pd.Index(recipe.classes)
    train_labels, valid_labels = (
        classes.get_indexer(labels.iloc[r]) for r in (fold.train, fold.valid)
    )
    variant, baseline = recipe.variant, None
    if variant.model in BASELINES or variant.blend:
        kind = replace(variant, model="logreg") if variant.blend else variant
        features = inputs.terms if variant.blend else inputs
        baseline = fit_baseline(kind, features[fold.train], train_labels, seed)
    if variant.model in BASELINES:
        return Fitted(recipe, None, baseline)

    import torch

    from corpusprep.detectors.network import Network, Shape
    from corpusprep.detectors.trainer import Task, train

    torch.manual_seed(seed)
    aux_classes = 0 if aux is None else aux.shape[1]
    shape = Shape(len(classes), len(recipe.vocabulary), len(recipe.mean), aux_classes)
    detector = Network(variant, shape).to(device)
    task = Task(inputs, fold.train, train_labels, fold.valid, valid_labels, fold.unlabelled, aux)
    progress = train(detector, task, seed, checkpoint)
    return Fitted(recipe, detector, baseline, (progress.epochs, progress.best_epoch))

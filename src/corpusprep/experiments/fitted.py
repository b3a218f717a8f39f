"""A trained detector, neural or baseline: fitting it, asking it, and its folder on disk."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from corpusprep.batching import Rows
from corpusprep.detectors.settings import BASELINES
from corpusprep.errors import InputError
from corpusprep.experiments.folds import Fold
from corpusprep.experiments.recipe import Recipe
from corpusprep.experiments.variants import Variant
from corpusprep.files import atomic, write_json
from corpusprep.pretrained import MODEL_FILES

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Fitted:
    """A detector, a scikit-learn baseline, or with `blend` both."""

    recipe: Recipe
    detector: Any = None
    baseline: Any = None
    epochs: tuple[int, int] | None = None  # how many ran, and which was kept

    def probabilities(self, inputs: Any, rows: Rows) -> NDArray[np.float32]:
        if self.baseline is None:
            return np.asarray(self.detector.probabilities(inputs, rows))
        from corpusprep.detectors.baselines import baseline_probabilities

        if self.detector is None:
            return baseline_probabilities(self.baseline, inputs[rows])
        blend = self.recipe.variant.blend or 0.0
        neural = self.detector.probabilities(inputs, rows).clip(min=1e-9)
        linear = baseline_probabilities(self.baseline, inputs.terms[rows]).clip(min=1e-9)
        shares = neural ** (1 - blend) * linear**blend
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def predict(self, inputs: Any, rows: Rows) -> dict[str, pa.Array]:
        """The columns `predicted` and `p_<label>`."""
        shares, classes = self.probabilities(inputs, rows), self.recipe.classes
        columns = {f"p_{label}": pa.array(shares[:, i]) for i, label in enumerate(classes)}
        return {"predicted": pa.array(classes).take(shares.argmax(axis=1)), **columns}

    def save(self, path: Path, tagger: dict[str, Any] | None) -> None:
        variant = self.recipe.variant
        described = {
            "format_version": FORMAT_VERSION,
            "tagger": tagger,
            "recipe": asdict(self.recipe),
        }
        with atomic(path) as folder:
            folder.mkdir()
            if self.baseline is not None:
                from corpusprep.detectors.baselines import save_baseline

                save_baseline(self.baseline, folder / "model.skops")
            if self.detector is not None:
                from safetensors.torch import save_file

                from corpusprep.checkpoints import trained_weights

                save_file(trained_weights(self.detector), folder / "model.safetensors")
                described["shape"] = asdict(self.detector.shape)
            _carry(variant.backbone, folder / "backbone")
            _carry(tagger["model"] if tagger else None, folder / "tagger")
            write_json(described, folder / "detector.json")


def _carry(model: str | None, copy: Path) -> None:
    """A model from the hub can be had by its name; one from a folder travels along."""
    if model and Path(model).is_dir():
        copy.mkdir()
        for file in Path(model).iterdir():
            if file.suffix in MODEL_FILES:
                shutil.copyfile(file, copy / file.name)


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
        from corpusprep.detectors.baselines import fit_baseline

        kind = replace(variant, model="logreg") if variant.blend else variant
        features = inputs.terms if variant.blend else inputs
        baseline = fit_baseline(kind, features[fold.train], train_labels, seed)
    if variant.model in BASELINES:
        return Fitted(recipe, None, baseline)

    import torch

    from corpusprep.detectors.detector import Detector, Shape
    from corpusprep.detectors.trainer import Task, train

    torch.manual_seed(seed)
    aux_classes = 0 if aux is None else aux.shape[1]
    shape = Shape(len(classes), len(recipe.vocabulary), len(recipe.mean), aux_classes)
    detector = Detector(variant, shape).to(device)
    task = Task(inputs, fold.train, train_labels, fold.valid, valid_labels, fold.unlabelled, aux)
    progress = train(detector, task, seed, checkpoint)
    return Fitted(recipe, detector, baseline, (progress.epochs, progress.best_epoch))


def read_description(folder: Path) -> dict[str, Any]:
    try:
        described: dict[str, Any] = json.loads((folder / "detector.json").read_text("utf-8"))
    except (OSError, ValueError) as error:
        inside = sorted(str(path.parent) for path in folder.glob("*/detector.json"))
        raise InputError(
            f"{folder} holds no readable detector.json. Give a folder such as "
            f"{inside[0] if inside else 'results/models/EXPERIMENT/VARIANT'}."
        ) from error
    if described.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {described.get('format_version')}, and this corpusprep opens "
            f"format {FORMAT_VERSION}. Upgrade, or train the detector again."
        )
    return described


def load(folder: Path, device: str) -> Fitted:
    described = read_description(folder)
    variant = Variant(**described["recipe"]["variant"])
    if (folder / "backbone").is_dir():
        variant = replace(variant, backbone=str(folder / "backbone"))
    recipe = Recipe(**{**described["recipe"], "variant": variant})
    baseline = None
    if variant.model in BASELINES or variant.blend:
        from corpusprep.detectors.baselines import load_baseline

        baseline = load_baseline(folder / "model.skops")
    if variant.model in BASELINES:
        return Fitted(recipe, None, baseline)

    from corpusprep.detectors.detector import Detector, Shape

    detector = Detector(variant, Shape(**described["shape"]))
    detector.load_trained(folder / "model.safetensors")
    return Fitted(recipe, detector.to(device), baseline)

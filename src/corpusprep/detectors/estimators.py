"""What turns a fold's inputs into a model: a baseline, a network, or a blend of the two."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.sparse import hstack

from corpusprep.detectors import baselines
from corpusprep.detectors.format3 import read_classifier
from corpusprep.detectors.registry import BLENDED, Model
from corpusprep.detectors.variant import Variant
from corpusprep.features.inputs import Inputs
from corpusprep.support.batching import Rows
from corpusprep.support.code import load_function
from corpusprep.support.threads import one_blas_thread

Probabilities = NDArray[np.float32]  # (rows, classes)


@dataclass(frozen=True)
class TrainingData:
    """What a fit may see. It holds no test row's label, and none of the target corpus's."""

    inputs: Inputs
    classes: list[str]
    train: Rows
    train_labels: NDArray[np.int64]
    valid: Rows
    valid_labels: NDArray[np.int64]
    unlabelled: Rows = field(default_factory=lambda: np.zeros(0, np.intp))
    aux: NDArray[np.float32] | None = None  # (all rows, aux classes); zeros where unknown
    corpora: NDArray[np.intp] | None = None  # (all rows): each one's place in the design's corpora
    units: NDArray[np.intp] | None = None  # (all rows): those of one are held out together
    # In place of validation rows: the same estimator, fitted with some, whose choices are kept.
    trial: "Estimator | None" = None


class Estimator:
    calibrates_itself = False
    epochs_run: int | None = None
    best_epoch: int | None = None

    def __init__(self, variant: Variant, device: str) -> None:
        self.variant, self.device = variant, device

    def fit(self, data: TrainingData, seed: int, checkpoint: Path | None) -> None:
        raise NotImplementedError

    def predict(self, inputs: Inputs, rows: Rows) -> Probabilities:
        raise NotImplementedError

    def choose(self, inputs: Inputs, rows: Rows, shares: Probabilities) -> NDArray[np.intp]:
        """Each row's class, given what `predict` returned."""
        return shares.argmax(axis=1)

    def save(self, folder: Path) -> dict[str, int] | None:
        """Write the weights, and return the shape that `load` needs to be given."""
        raise NotImplementedError

    def load(self, folder: Path, shape: dict[str, int] | None) -> None:
        raise NotImplementedError


class BaselineEstimator(Estimator):
    def __init__(self, variant: Variant, device: str, entry: Model | None = None) -> None:
        super().__init__(variant, device)
        self.entry = entry or variant.entry
        self.as_arrays = baselines.AS_ARRAYS[self.entry.as_arrays]

    def fit(self, data: TrainingData, seed: int, checkpoint: Path | None) -> None:
        from sklearn.utils.class_weight import compute_sample_weight

        classifier = seeded(load_function(self.entry.classifier)(**self.entry.options), seed)
        labels = data.train_labels
        weights = compute_sample_weight("balanced", labels) if self.variant.class_weights else None
        with one_blas_thread():
            classifier.fit(_matrix(data.inputs, data.train), labels, sample_weight=weights)
        self.arrays = self.as_arrays(classifier)

    def predict(self, inputs: Inputs, rows: Rows) -> Probabilities:
        return self.arrays.probabilities(_matrix(inputs, rows))

    def save(self, folder: Path) -> None:
        save_file(asdict(self.arrays), folder / "baseline.safetensors")

    def load(self, folder: Path, shape: dict[str, int] | None) -> None:
        if (folder / "model.skops").exists():
            self.arrays = self.as_arrays(read_classifier(folder / "model.skops"))
        else:
            self.arrays = baselines.from_arrays(load_file(folder / "baseline.safetensors"))


class NetworkEstimator(Estimator):
    """It imports torch only when it is used, so that a job of baselines never does."""

    def fit(self, data: TrainingData, seed: int, checkpoint: Path | None) -> None:
        import torch

        from corpusprep.detectors.network import Network, Shape
        from corpusprep.detectors.trainer import train

        features = 0 if data.inputs.features is None else data.inputs.features.shape[1]
        aux_classes = 0 if data.aux is None else data.aux.shape[1]
        torch.manual_seed(seed)
        vocabulary = data.inputs.vocabulary
        shape = Shape(len(data.classes), len(vocabulary), features, aux_classes)
        self.network = Network(self.variant, shape)
        if vocabulary:
            self.network.embedder.start_from_pretrained(vocabulary)
        self.network.to(self.device)
        threads = torch.get_num_threads()
        # A small network gains little from more, and so gives the same in a job and from Python.
        torch.set_num_threads(threads if self.variant.fine_tunes else 1)
        try:
            progress = train(self.network, data, seed, checkpoint)
        finally:
            torch.set_num_threads(threads)
        self.epochs_run, self.best_epoch = progress.epochs, progress.best_epoch

    def predict(self, inputs: Inputs, rows: Rows) -> Probabilities:
        return self.network.probabilities(inputs, rows)

    def save(self, folder: Path) -> dict[str, int]:
        self.network.save_trained(folder / "model.safetensors")
        return asdict(self.network.shape)

    def load(self, folder: Path, shape: dict[str, int] | None) -> None:
        from corpusprep.detectors.network import Network, Shape

        self.network = Network(self.variant, Shape(**shape or {})).to(self.device)
        self.network.load_trained(folder / "model.safetensors")


class BlendEstimator(NetworkEstimator):
    """The weighted geometric mean of a network and of a baseline on TF-IDF alone."""

    def __init__(self, variant: Variant, device: str) -> None:
        super().__init__(variant, device)
        self.baseline = BaselineEstimator(variant, device, BLENDED)

    def fit(self, data: TrainingData, seed: int, checkpoint: Path | None) -> None:
        self.baseline.fit(replace(data, inputs=Inputs(terms=data.inputs.terms)), seed, None)
        super().fit(data, seed, checkpoint)

    def predict(self, inputs: Inputs, rows: Rows) -> Probabilities:
        weight = self.variant.blend or 0.0
        neural = super().predict(inputs, rows).clip(min=1e-9)
        linear = self.baseline.predict(Inputs(terms=inputs.terms), rows).clip(min=1e-9)
        shares = neural ** (1 - weight) * linear**weight
        return shares / shares.sum(axis=1, keepdims=True)

    def save(self, folder: Path) -> dict[str, int]:
        self.baseline.save(folder)
        return super().save(folder)

    def load(self, folder: Path, shape: dict[str, int] | None) -> None:
        self.baseline.load(folder, shape)
        super().load(folder, shape)


def seeded(estimator: Any, seed: int) -> Any:
    """Give `seed` to each part of a scikit-learn estimator that takes one and has none."""
    options = estimator.get_params()
    unset = [name for name in options if name.endswith("random_state") and options[name] is None]
    return estimator.set_params(**dict.fromkeys(unset, seed))


def _matrix(inputs: Inputs, rows: Rows) -> Any:
    parts = [part[rows] for part in (inputs.terms, inputs.features) if part is not None]
    if len(parts) > 1:
        return hstack(parts, format="csr")
    return parts[0] if parts else np.zeros((len(rows), 1))

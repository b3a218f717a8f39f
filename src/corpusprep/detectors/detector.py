"""A detector: the featurizers and the estimator of a registry entry, fitted to one fold."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.curation.documents import LARGEST_STORY
from corpusprep.curation.splits import Fold
from corpusprep.detectors import estimators
from corpusprep.detectors.auxiliary import auxiliary_targets
from corpusprep.detectors.calibration import fit_temperature, tempered
from corpusprep.detectors.pipelines import PipelineEstimator
from corpusprep.detectors.registry import BASELINE_WORDS, SAVED_NAMES
from corpusprep.detectors.ridge import RidgeEstimator
from corpusprep.detectors.sizing import settle
from corpusprep.detectors.variant import Variant
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.features.columns import Columns
from corpusprep.features.familiarity import Familiarity
from corpusprep.features.featurizer import Featurizer, WholeTexts
from corpusprep.features.indirect import Emotions, SpeakerRecord, TextStatistics
from corpusprep.features.inputs import Inputs
from corpusprep.features.states import BackboneStates, LayerMeans
from corpusprep.features.terms import Terms
from corpusprep.features.texts import Texts
from corpusprep.features.words import Words
from corpusprep.support.batching import Rows
from corpusprep.support.files import check_replaceable


def _words(variant: Variant, marks_sentences: bool) -> Words:
    has_target = variant.design.target is not None
    return Words(variant.reading, variant.limit, marks_sentences, takes_all_pretrained=has_target)


FEATURIZERS: dict[str, Callable[[Variant], Featurizer]] = {
    "words": lambda v: _words(v, marks_sentences=False),
    "sentences": lambda v: _words(v, marks_sentences=True),
    "terms": lambda v: Terms(v.reading, BASELINE_WORDS),
    "states": lambda v: BackboneStates(v.reading, v.limit, v.backbone_settings),
    "layer_means": lambda v: LayerMeans(v.reading, v.limit, v.backbone_settings),
    "statistics": lambda v: TextStatistics(),
    # X-CapsNet keeps to its paper's twelve features.
    "speakers": lambda v: SpeakerRecord(
        takes_shipped=v.protocol == "published", adds_shipped_shares=not v.entry.x_capsnet
    ),
    "history": lambda v: SpeakerRecord(),
    "columns": lambda v: Columns(v.feature_columns),
    "texts": lambda v: WholeTexts(v.reading),
    "emotions": lambda v: Emotions(),
}
ESTIMATORS: dict[str, type[estimators.Estimator]] = {
    "baseline": estimators.BaselineEstimator,
    "network": estimators.NetworkEstimator,
    "blend": estimators.BlendEstimator,
    "ridge": RidgeEstimator,
    "pipeline": PipelineEstimator,
}


class Detector:
    """What `corpusprep.fit` returns, and `corpusprep.predict` takes."""

    temperature = 1.0
    familiarity: Familiarity | None = None
    held_out: dict[str, Any] | None = None  # the scores of its variant, where it is a task's best

    def __init__(
        self, variant: Variant, classes: list[str], device: str, tagger: TaggerSettings | None
    ) -> None:
        self.variant, self.classes, self.device = variant, classes, device
        self.tagger = tagger if variant.reads_emotions else None
        self.featurizers = {name: FEATURIZERS[name](variant) for name in variant.featurizers}
        kind = "blend" if variant.blend else variant.entry.estimator
        self.estimator = ESTIMATORS[kind](variant, device)

    def __repr__(self) -> str:
        return f"Detector {self.variant.name}, for the labels {', '.join(self.classes)}"

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a folder that `predict` opens on any machine."""
        from corpusprep.detectors import saved  # which imports this module

        path = Path(folder).expanduser().resolve()
        check_replaceable(path, "detector.json", SAVED_NAMES)
        saved.save(self, path)

    def transform(self, texts: Texts) -> Inputs:
        return Inputs.joined([part.transform(texts) for part in self.featurizers.values()])

    def probabilities(self, inputs: Inputs, rows: Rows) -> estimators.Probabilities:
        return tempered(self.estimator.predict(inputs, rows), self.temperature)

    def predict(self, inputs: Inputs, rows: Rows) -> dict[str, pa.Array]:
        """The columns `predicted` and `p_<label>`."""
        raw = self.estimator.predict(inputs, rows)
        shares, chosen = tempered(raw, self.temperature), self.estimator.choose(inputs, rows, raw)
        columns = {f"p_{label}": pa.array(shares[:, i]) for i, label in enumerate(self.classes)}
        return {"predicted": pa.array(self.classes).take(chosen), **columns}


def fit_detector(
    texts: Texts,
    variant: Variant,
    fold: Fold,
    seed: int,
    checkpoint: Path | None = None,
    tagger: TaggerSettings | None = None,
    trial: Detector | None = None,
) -> tuple[Detector, Inputs]:
    """Return the detector, and every document's inputs to it.

    A fold without validation rows takes its epochs, tuned values and calibration from `trial`.
    """
    docs, variant = texts.docs, trial.variant if trial else settle(variant, texts, fold)
    classes = pd.Index(sorted(docs["label"].iloc[fold.train].unique()))
    if trial and trial.classes != list(classes) and variant.entry.is_ridge:
        trial = None  # its calibration lacks a class, and it can tune without validation rows
    detector, parts = Detector(variant, list(classes), texts.device, tagger), []
    for name, featurizer in detector.featurizers.items():
        detector.featurizers[name], part = _fit_once(name, featurizer, texts, fold)
        parts.append(part)
    holds_out_units = variant.entry.is_ridge and variant.protocol == "strict"
    data = estimators.TrainingData(
        inputs=Inputs.joined(parts),
        classes=detector.classes,
        train=fold.train,
        train_labels=classes.get_indexer(docs["label"].iloc[fold.train]),
        valid=fold.valid,
        valid_labels=classes.get_indexer(docs["label"].iloc[fold.valid]),
        unlabelled=fold.unlabelled,
        aux=auxiliary_targets(texts, variant, fold, seed),
        corpora=pd.Index(variant.design.corpora).get_indexer(docs["corpus"]),
        units=_units(docs, fold) if holds_out_units else None,
        trial=trial.estimator if trial else None,
    )
    detector.estimator.fit(data, seed, checkpoint)
    if trial:
        detector.temperature = trial.temperature
    elif len(fold.valid) and not detector.estimator.calibrates_itself:
        shares = detector.estimator.predict(data.inputs, fold.valid)
        detector.temperature = fit_temperature(shares, data.valid_labels)
    return detector, data.inputs


def _units(docs: pd.DataFrame, fold: Fold) -> Rows:
    """A unit that holds most of a class cannot be left out, and falls into its duplicates."""
    training = docs.iloc[fold.train]
    shares = training.groupby("label")["unit"].value_counts(normalize=True)
    too_large = shares.index[shares > LARGEST_STORY].get_level_values("unit")
    return np.where(docs["unit"].isin(too_large), -1 - docs["cluster"], docs["unit"])


def _fit_once(
    name: str, featurizer: Featurizer, texts: Texts, fold: Fold
) -> tuple[Featurizer, Inputs]:
    """The seeds, tuned values and models of one fold share their featurizers."""
    key = (featurizer, fold.train.tobytes(), fold.unlabelled.tobytes())
    return texts.remember(name, key, lambda: (featurizer, featurizer.fit_transform(texts, fold)))

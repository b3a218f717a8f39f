"""The scikit-learn baselines."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from corpusprep.detectors.settings import Settings
from corpusprep.errors import InputError

# All that a saved baseline may hold beyond what skops trusts by itself.
TRUSTED = [
    "sklearn.tree._tree.Tree",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss._loss.CyHalfMultinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.link.MultinomialLogit",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn._loss.loss.HalfMultinomialLoss",
]


def fit_baseline(settings: Settings, features: Any, labels: NDArray[np.int64], seed: int) -> Any:
    classifier = {
        "majority": DummyClassifier(),
        "svm": LinearSVC(C=0.5, random_state=seed),
        "logreg": LogisticRegression(C=10, max_iter=1_000),
        "tree": DecisionTreeClassifier(max_depth=30, min_samples_leaf=3, random_state=seed),
        "gbdt": GradientBoostingClassifier(
            n_estimators=200, max_depth=6, max_features="sqrt", random_state=seed
        ),
    }[settings.model]
    weights = compute_sample_weight("balanced", labels) if settings.class_weights else None
    return classifier.fit(features, labels, sample_weight=weights)


def baseline_probabilities(classifier: Any, features: Any) -> NDArray[np.float32]:
    """An SVM has no probabilities; a softmax of its margins ranks alike but is not calibrated."""
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(features), np.float32)
    margins = classifier.decision_function(features)
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return np.asarray(softmax(margins, axis=1), np.float32)


def save_baseline(classifier: Any, path: Path) -> None:
    import skops.io

    skops.io.dump(classifier, path)


def load_baseline(path: Path) -> Any:
    import skops.io

    try:
        return skops.io.load(path, trusted=TRUSTED)
    except (OSError, BadZipFile, TypeError) as error:
        raise InputError(f"{path} cannot be loaded ({error}). Copy it again.") from error

"""The scores of one set of predictions."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from corpusprep.experiments.results import class_shares

BINS = 10


def label_scores(predictions: pd.DataFrame, positive: str | None) -> dict[str, Any]:
    """Precision, recall and F1 of the positive class; without one, their macro averages."""
    labels, predicted = (predictions[name].to_numpy(str) for name in ("label", "predicted"))
    counts = predictions.groupby(["corpus", "label"], observed=True).size()
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, predicted, labels=[positive] if positive else None, average="macro", zero_division=0
    )
    return {
        "n_test": len(labels),
        "accuracy": metrics.accuracy_score(labels, predicted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "macro_f1": metrics.f1_score(labels, predicted, average="macro"),
        "majority_accuracy": counts.groupby("corpus", observed=True).max().sum() / len(labels),
    }


def probability_scores(predictions: pd.DataFrame, positive: str | None) -> dict[str, Any]:
    """Ranking scores are of the positive class; without one, the mean over the classes."""
    shares, labels = class_shares(predictions), predictions["label"].to_numpy(str)
    pairs = [(labels == name, shares[name]) for name in shares if positive in (None, name)]
    pairs = [(truth, share) for truth, share in pairs if 0 < truth.mean() < 1]
    rankings = {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": metrics.average_precision_score,
    }
    bins = calibration_bins(predictions)
    gaps = (bins["confidence"] - bins["accuracy"]).abs()
    return {
        **{
            name: float(np.mean([score(*pair) for pair in pairs])) if pairs else None
            for name, score in rankings.items()
        },
        "calibration_error": float(np.average(gaps, weights=bins["rows"])),
    }


def calibration_bins(predictions: pd.DataFrame) -> pd.DataFrame:
    """By the probability of the likeliest label, in tenths: its mean, and how often it is right."""
    shares = class_shares(predictions)
    likeliest = shares.columns.to_numpy(str)[shares.to_numpy().argmax(axis=1)]
    rows = pd.DataFrame(
        {
            "confidence": shares.to_numpy(float).max(axis=1),
            "accuracy": likeliest == predictions["label"].to_numpy(str),
        }
    )
    bins = rows.groupby((rows["confidence"].to_numpy() * BINS).astype(int).clip(max=BINS - 1))
    return bins.mean().assign(rows=bins.size())

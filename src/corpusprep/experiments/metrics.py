"""metrics.csv, fits.csv and comparisons.csv, from saved predictions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from corpusprep.corpora.write import write_csv
from corpusprep.detectors.variant import LEADING, TUNED
from corpusprep.experiments.comparisons import compare_all
from corpusprep.experiments.results import SETTINGS, read_predictions

# Of two labels, the first of these is the positive class. "true" and "1" could mean either.
FAKE_LABELS = ("fake", "rumour", "rumor", "misinformation", "disinformation", "hoax", "unreliable")


def write_metrics(
    predictions: Sequence[Path],
    fit_lists: Sequence[Path],
    positives: Mapping[str, str | None],
    metrics: Path,
    fits: Path,
    comparisons: Path,
) -> None:
    paths = {"metrics": metrics, "fits": fits, "comparisons": comparisons}
    for name, table in score_tables(predictions, fit_lists, positives).items():
        write_csv([table], paths[name])


def score_tables(
    predictions: Sequence[Path], fit_lists: Sequence[Path], positives: Mapping[str, str | None]
) -> dict[str, pa.Table]:
    fit_rows = [row for path in fit_lists for row in json.loads(path.read_text("utf-8"))]
    every_fit, predicted = pd.DataFrame(fit_rows), read_predictions(predictions)
    scored = list(_score_variants(predicted, every_fit[every_fit["chosen"]], positives))
    compared = compare_all(predicted, pd.DataFrame(scored))
    return {
        "metrics": pa.Table.from_pylist(scored),
        "fits": pa.Table.from_pylist(fit_rows),
        "comparisons": pa.Table.from_pandas(compared, preserve_index=False),
    }


def scores(labels: Sequence[str], predicted: Sequence[str], positive: str | None) -> dict[str, Any]:
    """Precision, recall and F1 of the positive class; without one, their macro averages."""
    precision, recall, f1, _ = precision_recall_fscore_support(
        labels, predicted, labels=[positive] if positive else None, average="macro", zero_division=0
    )
    return {
        "n_test": len(labels),
        "accuracy": accuracy_score(labels, predicted),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "macro_f1": f1_score(labels, predicted, average="macro"),
    }


def positive_class(labels: set[str], chosen: str | None) -> str | None:
    known = [label for label in FAKE_LABELS if label in labels and len(labels) <= 2]
    return chosen or (known[0] if known else None)


def _score_variants(
    predicted: pd.DataFrame, chosen: pd.DataFrame, positives: Mapping[str, str | None]
) -> Iterator[dict[str, Any]]:
    """Folds are pooled. Where they chose different tuned values, the most frequent is given."""
    keys = ["experiment", "variant", "seed"]
    groups = predicted.groupby(keys, observed=True)
    for key, fits in chosen.groupby(keys, sort=False):
        rows, first = groups.get_group(key), fits.astype(object).where(fits.notna(), None).iloc[0]
        labels, guesses = rows["label"].to_numpy(str), rows["predicted"].to_numpy(str)
        named = filter(None, map(positives.get, rows["corpus"].unique()))
        positive = positive_class({*labels, *guesses}, next(named, None))
        yield {
            **first[["experiment", "variant", *LEADING, "seed"]].to_dict(),
            **scores(labels, guesses, positive),
            "majority_accuracy": rows["label"].value_counts(normalize=True).max(),
            **{name: next(iter(fits[name].mode()), None) for name in TUNED},
            "positive": positive or "macro",
            **fits[["valid_accuracy", "valid_macro_f1"]].mean().to_dict(),
            **first[[name for name in SETTINGS if name not in LEADING]].to_dict(),
        }

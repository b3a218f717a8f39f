"""All that the report is computed from: saved tables, never a live model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.corpora.store import read_provenance
from corpusprep.curation.sample import sample_corpus
from corpusprep.experiments.best import KEYS, TASK, pick_within_folds, rank_variants
from corpusprep.experiments.results import Predictions, as_rows, read_scores
from corpusprep.report.names import readable_names
from corpusprep.report.trust import read_audit

SAMPLE_ROWS = 20_000
MAX_LABELS = 8
SCORES = ["accuracy", "precision", "recall", "f1", "macro_f1", "majority_accuracy"]
SCORES += ["roc_auc", "average_precision", "calibration_error"]


@dataclass(frozen=True)
class SavedCorpus:
    name: str
    path: Path
    docs: pd.DataFrame  # a sample, if the corpus is large
    rows: int
    provenance: dict[str, Any]
    audit: dict[str, Any]


@dataclass(frozen=True)
class Outcomes:
    variants: pd.DataFrame  # a row per variant, with means over seeds, validation's best first
    names: dict[str, str]  # by variant
    fits: pd.DataFrame
    comparisons: pd.DataFrame
    pooled: pd.DataFrame
    best: pd.DataFrame
    predictions: Predictions

    def rows(self, variant: Any) -> pd.DataFrame:
        """The predictions of a row of `variants`."""
        return self.predictions.of({key: getattr(variant, key) for key in KEYS})

    def chosen_fits(self, variant: Any) -> pd.DataFrame:
        return _matching(self.fits[self.fits["chosen"]], variant, KEYS)

    def best_rows(self, best: Any) -> pd.DataFrame:
        """The predictions behind a row of `best`."""
        ranked = as_rows(_matching(self.variants, best, TASK))
        return pick_within_folds(ranked, self.fits[self.fits["chosen"]], self.predictions)


def by_label(docs: pd.DataFrame) -> pd.DataFrame:
    """The rows of the commonest labels. Those without a label are no class, unless all are."""
    labels = docs["label"].value_counts().index[:MAX_LABELS]
    return docs[docs["label"].isin(labels)] if len(labels) else docs.assign(label="all texts")


def load_corpus(folder: Path, name: str) -> SavedCorpus:
    path = folder / "corpora" / f"{name}.parquet"
    docs, rows = sample_corpus(path, SAMPLE_ROWS)
    return SavedCorpus(name, path, docs, rows, read_provenance(path), read_audit(folder, name))


def load_outcomes(folder: Path, experiments: Sequence[str]) -> Outcomes:
    metrics, fits, comparisons, pooled, best = (
        read_scores(folder / f"{table}.csv")
        for table in ("metrics", "fits", "comparisons", "pooled", "best")
    )
    seeds = metrics.groupby(KEYS)
    summary = seeds[SCORES].mean().join(seeds[SCORES].std().add_suffix("_sd"))
    summary = summary.assign(seeds=seeds.size(), **seeds[["n_test", "positive"]].first())
    variants = rank_variants(fits[fits["chosen"]]).join(summary, on=KEYS)
    predictions = Predictions.read([folder / "predictions" / f"{n}.parquet" for n in experiments])
    return Outcomes(
        variants, readable_names(variants), fits, comparisons, pooled, best, predictions
    )


def _matching(table: pd.DataFrame, row: Any, keys: list[str]) -> pd.DataFrame:
    return table[(table[keys] == [getattr(row, key) for key in keys]).all(axis=1)]

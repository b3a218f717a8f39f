"""All that the report is computed from: saved tables, never a live model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from corpusprep.corpora.formulas import unescape_formula
from corpusprep.corpora.store import read_provenance
from corpusprep.curation.sample import sample_corpus
from corpusprep.experiments.comparisons import TASK, rank_variants
from corpusprep.experiments.results import read_predictions

SAMPLE_ROWS = 20_000
SCORES = ["accuracy", "precision", "recall", "f1", "macro_f1", "majority_accuracy"]


@dataclass(frozen=True)
class SavedCorpus:
    name: str
    path: Path
    docs: pd.DataFrame  # a sample, if the corpus is large; a missing label reads "unlabelled"
    rows: int
    provenance: dict[str, Any]
    audit: dict[str, Any]


@dataclass(frozen=True)
class Outcomes:
    variants: pd.DataFrame  # a row per variant, with means over seeds, validation's best first
    fits: pd.DataFrame
    comparisons: pd.DataFrame
    predictions: pd.DataFrame

    def rows(self, variant: Any) -> pd.DataFrame:
        """The predictions of a row of `variants`."""
        table = self.predictions
        return table[
            (table["experiment"] == variant.experiment) & (table["variant"] == variant.variant)
        ]

    @property
    def picks(self) -> pd.DataFrame:
        """The variant that validation prefers, for each task."""
        return self.variants.drop_duplicates(TASK).sort_values(TASK)


def load_corpus(folder: Path, name: str) -> SavedCorpus:
    path = folder / "corpora" / f"{name}.parquet"
    docs, rows = sample_corpus(path, SAMPLE_ROWS)
    docs["label"] = docs["label"].fillna("unlabelled")
    audit = json.loads((folder / "audits" / f"{name}.json").read_text("utf-8"))
    return SavedCorpus(name, path, docs, rows, read_provenance(path), audit)


def load_outcomes(folder: Path, experiments: Sequence[str]) -> Outcomes:
    metrics, fits, comparisons = (
        _read_scores(folder / f"{table}.csv") for table in ("metrics", "fits", "comparisons")
    )
    seeds = metrics.groupby(["experiment", "variant"])
    summary = seeds[SCORES].mean().join(seeds[SCORES].std().add_suffix("_sd"))
    summary = summary.assign(seeds=seeds.size(), **seeds[["n_test", "positive"]].first())
    variants = rank_variants(metrics).join(summary, on=["experiment", "variant"])
    paths = [folder / "predictions" / f"{name}.parquet" for name in experiments]
    return Outcomes(variants, fits, comparisons, read_predictions(paths))


def _read_scores(path: Path) -> pd.DataFrame:
    # Only an empty cell is missing: a corpus may well be called NA, or 2020.
    names = dict.fromkeys(
        ["experiment", "variant", "train", "test", "trainable", "folds", "features", "positive"],
        str,
    )
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=names)
    for name in frame.select_dtypes("str"):
        frame[name] = frame[name].map(unescape_formula, na_action="ignore").astype("str")
    return frame


def task_name(row: Any) -> str:
    return str(row.train if row.train == row.test else f"{row.train} → {row.test}")


def setting_name(variant: str, row: Any) -> str:
    """A variant's name without the task, which the context gives."""
    corpora = "-to-".join(dict.fromkeys([row.train, row.test]))
    return variant.removeprefix(f"{corpora}-").removesuffix(f"-{row.protocol}")

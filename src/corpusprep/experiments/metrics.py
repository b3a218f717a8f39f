"""The score tables, from saved predictions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from corpusprep.corpora.label_names import positive_class
from corpusprep.corpora.write import write_csv
from corpusprep.detectors.variant import LEADING, TUNED
from corpusprep.experiments.best import KEYS, TASK, pick_within_folds, rank_variants
from corpusprep.experiments.bootstrap import score_intervals
from corpusprep.experiments.comparisons import compare_all, fair_baselines
from corpusprep.experiments.pooling import pool
from corpusprep.experiments.results import SETTINGS, Predictions, Row, as_rows
from corpusprep.experiments.scores import label_scores, probability_scores

Positives = Mapping[str, str | None]  # by corpus


def write_metrics(
    predictions: Sequence[Path], fit_lists: Sequence[Path], positives: Positives, folder: Path
) -> None:
    for name, table in score_tables(predictions, fit_lists, positives).items():
        write_csv([table], folder / f"{name}.csv")


def score_tables(
    predictions: Sequence[Path], fit_lists: Sequence[Path], positives: Positives
) -> dict[str, pa.Table]:
    fit_rows = [row for path in fit_lists for row in json.loads(path.read_text("utf-8"))]
    every_fit, predicted = pd.DataFrame(fit_rows), Predictions.read(predictions)
    chosen = every_fit[every_fit["chosen"]]
    compared = compare_all(predicted, chosen)
    return {
        "metrics": pa.Table.from_pylist(list(_score_variants(predicted, chosen, positives))),
        "fits": pa.Table.from_pylist(fit_rows),
        "comparisons": pa.Table.from_pandas(compared, preserve_index=False),
        "pooled": pa.Table.from_pandas(pool(compared), preserve_index=False),
        "best": pa.Table.from_pylist(list(_score_best(predicted, chosen, positives))),
    }


def _positive(rows: pd.DataFrame, positives: Positives) -> str | None:
    named = filter(None, map(positives.get, rows["corpus"].unique()))
    return positive_class({*rows["label"].unique(), *rows["predicted"].unique()}, next(named, None))


def _score_variants(
    predicted: Predictions, chosen: pd.DataFrame, positives: Positives
) -> Iterator[Row]:
    """Folds are pooled. Where they chose different tuned values, the most frequent is given."""
    for _, fits in chosen.groupby([*KEYS, "seed"], sort=False):
        (first,) = as_rows(fits[:1])
        rows = predicted.of(first)
        rows = rows[rows["seed"] == first["seed"]]
        positive = _positive(rows, positives)
        yield {
            **{name: first[name] for name in (*KEYS, *LEADING, "seed")},
            **label_scores(rows, positive),
            **{name: next(iter(fits[name].mode()), None) for name in TUNED},
            "positive": positive or "macro",
            **fits[["valid_accuracy", "valid_macro_f1"]].mean().to_dict(),
            **{name: first[name] for name in SETTINGS if name not in LEADING},
            **probability_scores(rows, positive),
        }


def _score_best(
    predicted: Predictions, chosen: pd.DataFrame, positives: Positives
) -> Iterator[Row]:
    for _, variants in rank_variants(chosen).groupby(TASK):
        ranked = as_rows(variants)
        rows = pick_within_folds(ranked, chosen, predicted)
        positive = _positive(rows, positives)
        seeds = pd.DataFrame(
            label_scores(part, positive) | probability_scores(part, positive)
            for _, part in rows.groupby("seed")
        )
        (means,) = as_rows(seeds.astype(float).mean().to_frame().T)
        baseline = dict.fromkeys(["baseline", "baseline_accuracy", "baseline_macro_f1"])
        if baselines := fair_baselines(ranked, ranked[0]):
            scores = score_intervals(pick_within_folds(baselines, chosen, predicted))
            values = baselines[0]["variant"], scores["accuracy"], scores["macro_f1"]
            baseline = dict(zip(baseline, values, strict=True))
        yield {
            **{name: ranked[0][name] for name in (*TASK, *KEYS, "features", "is_control")},
            "picked_share": float((rows["variant"] == ranked[0]["variant"]).mean()),
            **means,
            **score_intervals(rows),
            "positive": positive or "macro",
            **baseline,
        }

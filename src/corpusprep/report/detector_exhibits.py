"""A task's best detector up close: how it was tested, and where it errs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

from corpusprep.curation.design import FEW_GROUPS
from corpusprep.experiments.results import class_shares
from corpusprep.experiments.scores import calibration_bins
from corpusprep.report.exhibits import (
    BLUE,
    GREY,
    Exhibit,
    Picture,
    Table,
    add_legend,
    clipped,
    one_panel,
    with_legend,
)
from corpusprep.report.names import folder_name
from corpusprep.report.results import MAX_LABELS, Outcomes

CURVE_POINTS = 150
LEAST_BIN_ROWS = 5
PARTS = {"fold": "Fold", "n_train": "Training", "n_valid": "Validation", "n_test": "Test"}
LEFT_OUT = {
    "blank": "Blank",
    "boilerplate": "Boilerplate",
    "unlabelled": "Unlabelled",
    "no_split": "No split or date",
    "duplicate": "Duplicates",
    "two_labels": "Under two labels",
    "group": "In a tested group",
}


def describe_best(best: Any, outcomes: Outcomes, mistakes: list[dict[str, Any]]) -> list[Exhibit]:
    rows, name = outcomes.best_rows(best), f"{folder_name(best)}-{best.protocol}"
    first_seed = rows[rows["seed"] == rows["seed"].min()]
    exhibits: list[Exhibit] = [*_confusion(name, first_seed), _precision_recall(name, best, rows)]
    exhibits += [_calibration(name, best, rows), _splits(name, outcomes.chosen_fits(best))]
    exhibits += _by_group(name, rows, best.seeds)
    if mistakes:
        frame = pd.DataFrame(mistakes).sort_values("probability", ascending=False)
        frame = frame[["label", "predicted", "probability", "explanation", "text", "id"]]
        note = "In the first fold. The explanation lists the words that spoke most for the guess."
        frame = frame.rename(columns=str.capitalize)
        exhibits.append(Table(f"mistakes-{name}", "Surest mistakes", frame, note, decimals=2))
    return exhibits


def _splits(name: str, fits: pd.DataFrame) -> Table:
    fits = fits[fits["seed"] == fits["seed"].min()]
    shown = dict(PARTS)
    for reason, words in LEFT_OUT.items():
        if fits[f"left_out_{reason}"].any():
            shown[f"left_out_{reason}"] = f"Left out: {words.lower()}"
    frame = fits[list(shown)].astype(int).rename(columns=shown)
    return Table(f"splits-{name}", "Rows in each fold", frame, fits["split_by"].iloc[0])


def _confusion(name: str, rows: pd.DataFrame) -> Iterator[Exhibit]:
    truth, guesses = (rows[column].to_numpy(str) for column in ("label", "predicted"))
    labels = sorted({*truth, *guesses})
    counts = pd.crosstab(truth, guesses).reindex(labels, columns=labels, fill_value=0)
    note = "Held-out texts, for the first seed."
    if len(labels) <= MAX_LABELS:
        is_tilted, names = len(labels) > 2, [clipped(label, 12) for label in labels]
        figure, ax = one_panel(2.7, (1.15, 0.9 if is_tilted else 0.5, 0.1, 0.1))
        shares = counts.to_numpy() / counts.to_numpy().sum(axis=1, keepdims=True).clip(min=1)
        ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.7)
        for (row, column), count in np.ndenumerate(counts.to_numpy()):
            ax.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center")
        middles = np.arange(len(labels)) + 0.5
        ax.set_xticks(middles, names, **({"rotation": 35, "ha": "right"} if is_tilted else {}))
        ax.set_yticks(middles, names)
        ax.set(xlabel="Predicted", ylabel="Label", ylim=(len(labels), 0))
        yield Picture.of(f"confusion-{name}", "Confusion counts", figure, note)
    frame = counts.add_prefix("Predicted: ").reset_index(names="Label")
    yield Table(f"confusion-{name}", "Confusion counts", frame, note)


def _precision_recall(name: str, best: Any, rows: pd.DataFrame) -> Picture:
    shares, truth = class_shares(rows), rows["label"].to_numpy(str)
    commonest = [str(label) for label in pd.Series(truth).value_counts().index if label in shares]
    labels = [best.positive] if best.positive in commonest else sorted(commonest[:MAX_LABELS])
    figure, ax = with_legend(2.35, len(labels), columns=3)
    lines = []
    for label in labels:
        precision, recall, _ = precision_recall_curve(truth == label, shares[label])
        step = max(1, len(recall) // CURVE_POINTS)
        lines += ax.plot(recall[:-1:step], precision[:-1:step])
        ax.axhline((truth == label).mean(), color=lines[-1].get_color(), linestyle=":", linewidth=1)
    add_legend(figure, lines, labels, columns=3)
    ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    note = f"Average precision {best.average_precision:.3f}. Dotted: chance."
    return Picture.of(f"precision-recall-{name}", "Precision and recall", figure, note)


def _calibration(name: str, best: Any, rows: pd.DataFrame) -> Picture:
    bins = calibration_bins(rows).query("rows >= @LEAST_BIN_ROWS")
    figure, ax = one_panel(2.7, (0.6, 0.5, 0.15, 0.1))
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.plot(bins["confidence"], bins["accuracy"], "o-", color=BLUE, clip_on=False)
    ax.set(xlabel="Probability of its guess", ylabel="Share right", xlim=(0, 1), ylim=(0, 1))
    note = f"Expected calibration error {best.calibration_error:.3f}. Dotted: perfect."
    return Picture.of(f"calibration-{name}", "Calibration", figure, note)


def _by_group(name: str, rows: pd.DataFrame, seeds: int) -> Iterator[Table]:
    if 2 <= rows["group"].nunique() <= FEW_GROUPS:
        lines = [
            {
                "Group": group,
                "Rows": len(part) // seeds,
                "Accuracy": (part["label"].astype(str) == part["predicted"].astype(str)).mean(),
                "Its commonest label's share": part["label"].value_counts(normalize=True).max(),
            }
            for group, part in rows.groupby("group", observed=True)
        ]
        yield Table(f"groups-{name}", "Group by group", pd.DataFrame(lines))

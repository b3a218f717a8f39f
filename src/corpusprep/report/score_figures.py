"""The experiments' figures."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from corpusprep.experiments.comparisons import TASK
from corpusprep.report.exhibits import Picture, panels
from corpusprep.report.results import Outcomes, setting_name, task_name

MAX_CLASSES = 12
SWEPT_SETTINGS = {"aux_weight": "Auxiliary weight (alpha)", "routing": "Routing iterations"}


def sweep_curves(outcomes: Outcomes) -> Iterator[Picture]:
    fits = outcomes.fits
    for key, label in SWEPT_SETTINGS.items():
        swept = fits[fits.groupby(["experiment", "variant"])[key].transform("nunique") > 1]
        for protocol, part in swept.groupby("protocol"):
            groups = [rows for _, rows in part.groupby([*TASK, "model"])]
            figure, axes = panels(len(groups))
            for ax, rows in zip(axes, groups, strict=True):
                first = rows.iloc[0]
                for variant, curve in rows.groupby("variant"):
                    means = curve.groupby(key)["valid_macro_f1"].mean()
                    name = setting_name(variant, first).removeprefix(f"{first.model}-")
                    ax.plot(means.index, means, marker="o", markersize=3, label=_shorten(name, 34))
                title = f"{task_name(first)}, {first.model}"
                ax.set(title=title, xlabel=label, ylabel="Validation macro-F1")
                ax.legend(fontsize=7)
            note = "Means over seeds and folds, on validation rows: these curves choose the value."
            yield Picture.of(f"{key}-{protocol}", f"{label}, {protocol}", figure, note)


def confusion_matrices(outcomes: Outcomes) -> Iterator[Picture]:
    for protocol, picks in outcomes.picks.groupby("protocol"):
        figure, axes = panels(len(picks), height=2.9)
        for ax, pick in zip(axes, picks.itertuples(), strict=True):
            rows = outcomes.rows(pick)
            truth, guesses = (rows[name].to_numpy(str) for name in ("label", "predicted"))
            labels = sorted({*truth, *guesses})
            shares = pd.crosstab(truth, guesses, normalize="index")
            shares = shares.reindex(labels, columns=labels, fill_value=0).to_numpy()
            ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
            setting = _shorten(setting_name(pick.variant, pick), 38)
            ax.set(title=f"{task_name(pick)}\n{setting}", xlabel="Predicted", ylabel="Label")
            if len(labels) <= MAX_CLASSES:
                _write_on_matrix(ax, [label[:14] for label in labels], shares)
        note = "The detector that validation picks. Each row in percent, over all seeds."
        yield Picture.of(f"confusion-{protocol}", f"Confusion matrices, {protocol}", figure, note)


def _write_on_matrix(ax: Axes, names: list[str], shares: np.ndarray) -> None:
    rotation, align = (45, "right") if len(names) > 2 else (0, "center")
    ax.set_xticks(range(len(names)), names, rotation=rotation, ha=align)
    ax.set_yticks(range(len(names)), names)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        ax.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=colour, size=8)


def _shorten(setting: str, width: int) -> str:
    return textwrap.shorten(setting.replace("-", " "), width, placeholder="…")

"""The experiments' figures."""

import textwrap
from collections.abc import Iterator

from sklearn.metrics import confusion_matrix

from corpusprep.experiments.comparisons import TASK
from corpusprep.report.exhibits import Picture, panels
from corpusprep.report.results import Outcomes, setting_name, task_name

MAX_CLASSES = 12


def sweep_curves(outcomes: Outcomes) -> Iterator[Picture]:
    for key, label in {
        "aux_weight": "Auxiliary weight (alpha)",
        "routing": "Routing iterations",
    }.items():
        fits = outcomes.fits
        swept = fits[fits.groupby(["experiment", "variant"])[key].transform("nunique") > 1]
        for protocol, part in swept.groupby("protocol"):
            groups = [rows for _, rows in part.groupby([*TASK, "model"])]
            figure, axes = panels(len(groups))
            for ax, rows in zip(axes, groups, strict=True):
                first = rows.iloc[0]
                for variant, curve in rows.groupby("variant"):
                    means = curve.groupby(key)["valid_macro_f1"].mean()
                    name = setting_name(variant, first).removeprefix(f"{first.model}-")
                    ax.plot(
                        means.index,
                        means,
                        marker="o",
                        markersize=3,
                        label=textwrap.shorten(name.replace("-", " "), 34, placeholder="…"),
                    )
                ax.set(
                    title=f"{task_name(first)}, {first.model}",
                    xlabel=label,
                    ylabel="Validation macro-F1",
                )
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
            shares = confusion_matrix(truth, guesses, labels=labels, normalize="true")
            ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
            setting = textwrap.shorten(
                setting_name(pick.variant, pick).replace("-", " "), 38, placeholder="…"
            )
            ax.set(title=f"{task_name(pick)}\n{setting}", xlabel="Predicted", ylabel="Label")
            if len(labels) <= MAX_CLASSES:
                names = [label[:14] for label in labels]
                ax.set_xticks(
                    range(len(labels)),
                    names,
                    rotation=45 * (len(labels) > 2),
                    ha="right" if len(labels) > 2 else "center",
                )
                ax.set_yticks(range(len(labels)), names)
                for row, line in enumerate(shares):
                    for column, share in enumerate(line):
                        colour = "white" if share > 0.55 else "black"
                        ax.text(
                            column,
                            row,
                            f"{100 * share:.0f}",
                            ha="center",
                            va="center",
                            color=colour,
                            size=8,
                        )
        note = "The detector that validation picks. Each row in percent, over all seeds."
        yield Picture.of(f"confusion-{protocol}", f"Confusion matrices, {protocol}", figure, note)

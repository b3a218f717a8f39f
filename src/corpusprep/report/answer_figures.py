"""The first screen's two kinds of picture."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from corpusprep.report.exhibits import BLUE, GREEN, GREY, ORANGE, RED, Picture, clipped, one_panel
from corpusprep.report.names import folder_name, task_name
from corpusprep.report.trust import cue_name

VERDICT_COLOURS = {"better": GREEN, "worse": RED, "same": BLUE, "unclear": GREY}


def score_bars(best: Any, names: Mapping[str, str], shortcut: dict[str, Any] | None) -> Picture:
    """A row of best.csv, beside what less effort achieves."""
    bars = [(names[best.variant], best.accuracy, BLUE)]
    if pd.notna(best.baseline) and best.baseline != best.variant:
        bars.append((f"Baseline: {names[best.baseline]}", best.baseline_accuracy, GREY))
    if shortcut:
        bars.append((f"Shortcut: {cue_name(shortcut)}", shortcut["accuracy"], ORANGE))
    bars.append(("Chance: one answer", best.majority_accuracy, GREY))

    figure, ax = one_panel(0.22 * len(bars) + 0.05, margins=(1.72, 0.02, 0.05, 0.02))
    labels, scores, colours = zip(*bars, strict=True)
    ax.barh(range(len(bars)), scores, 0.72, color=colours)
    ax.hlines(0, best.accuracy_low, best.accuracy_high, color="black", linewidth=1.2)
    for place, score in enumerate(scores):
        end = best.accuracy_high if place == 0 else score
        ax.text(
            end + 0.02, place, f"{score:.1%}", va="center", weight="normal" if place else "bold"
        )
    ax.set_yticks(range(len(bars)), [clipped(label, 24) for label in labels])
    ax.set(xlim=(0, 1.3), xticks=[], ylim=(len(bars) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines["bottom"].set_visible(False)
    title = f"Accuracy on {task_name(best)}"
    said = "; ".join(f"{label} {score:.1%}" for label, score, _ in bars)
    return Picture.of(f"best-{folder_name(best)}", title, figure, alt=f"{title}. {said}")


def forest_plot(comparisons: pd.DataFrame, pooled: Any) -> Picture:
    """Each task's primary comparison, hollow if it has a caveat, and then their pooled estimate."""
    lines = [(task_name(row), row) for row in comparisons.itertuples()]
    lines += [("Pooled", pooled)] if len(lines) > 1 else []
    figure, ax = one_panel(0.2 * len(lines) + 0.55, margins=(1.9, 0.45, 0.2, 0.05))
    ax.axvline(0, color="black", linewidth=0.7)
    for place, (_, row) in enumerate(lines):
        colour = VERDICT_COLOURS[row.verdict]
        ax.hlines(place, 100 * row.macro_f1_low, 100 * row.macro_f1_high, color=colour)
        face = colour if pd.isna(row.caveat) else "white"
        marker = "D" if row is pooled else "o"
        ax.plot(100 * row.macro_f1_gain, place, marker, color=colour, markerfacecolor=face)
    ax.set_yticks(range(len(lines)), [clipped(name, 24) for name, _ in lines])
    ax.set(xlabel="Gain, points", ylim=(len(lines) - 0.5, -0.5))
    ax.locator_params("x", nbins=4)
    ax.tick_params("y", length=0)
    ax.spines["left"].set_visible(False)
    title = f"{pooled.question.capitalize()}, {pooled.protocol}"
    said = "; ".join(f"{name} {100 * row.macro_f1_gain:+.1f}, {row.verdict}" for name, row in lines)
    name = f"forest-{pooled.question.replace(' ', '-')}-{pooled.protocol}"
    return Picture.of(name, title, figure, alt=f"{title}. {said}")

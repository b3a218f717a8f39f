"""The presets' score tables, as `record` keeps them in docs/results."""

import pandas as pd

from corpusprep.support.bundle import ROOT

FOLDER = ROOT / "docs" / "results"


def recorded(table, preset):
    rows = pd.read_csv(FOLDER / f"{table}.csv")
    return rows[rows["preset"] == preset]


def figure(value):
    return f"{value:.3f}".removeprefix("0")


def counted(pooled):
    """How many comparisons a pooled estimate rests on."""
    return f"{pooled.tasks} of {pooled.tasks + pooled.left_out}"

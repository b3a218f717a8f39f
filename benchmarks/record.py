"""Keep a preset's score tables in docs/results, and rewrite the tables of results.md."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.recorded import FOLDER
from benchmarks.replication import draw_gains
from benchmarks.scoreboard import PAGE, with_tables
from corpusprep.report.results import SCORES, load_outcomes

SHOWN = ["experiment", "variant", "train", "test", "protocol", "model", "input", "features"]
SHOWN += ["backbone", "branches", "aux", "adapt", "seeds", "n_test", "valid", *SCORES]


def keep(table, name, preset, key="preset"):
    """It takes the place of the preset's rows that have one of its values of `key`."""
    path = FOLDER / f"{name}.csv"
    earlier, table = pd.read_csv(path), table.assign(preset=preset)
    replaced = (earlier["preset"] == preset) & earlier[key].isin(table[key])
    rows = pd.concat([table, earlier[~replaced]]).sort_values("preset", kind="stable")
    rows.round(4).to_csv(path, index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=("standard", "best", "replication"))
    parser.add_argument("results", type=Path, help="the folder that its run has just written")
    args = parser.parse_args()
    experiments = pd.read_csv(args.results / "metrics.csv")["experiment"].unique()
    outcomes = load_outcomes(args.results, experiments)
    scores = outcomes.variants[SHOWN].sort_values("variant")
    if args.preset == "replication":  # which is long, and may be run in parts
        keep(scores, "scores", args.preset, "variant")
        keep(outcomes.comparisons, "comparisons", args.preset, "treatment")
        draw_gains()
    else:
        keep(scores, "scores", args.preset)
        for name in ("best", "comparisons", "pooled"):
            keep(getattr(outcomes, name), name, args.preset)
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()

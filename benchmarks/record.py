"""Keep a preset's score tables in docs/results, and rewrite the tables of results.md."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.scoreboard import FOLDER, PAGE, with_tables
from corpusprep.report.results import SCORES, load_outcomes

SHOWN = ["experiment", "variant", "train", "test", "protocol", "model", "input", "features"]
SHOWN += ["aux", "adapt", "seeds", "n_test", "valid", *SCORES]


def keep(table, preset, path):
    others = [pd.read_csv(path).query("preset != @preset")] if path.exists() else []
    pd.concat([*others, table.assign(preset=preset)]).round(4).to_csv(path, index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=("standard", "best"))
    parser.add_argument("results", type=Path, help="the folder that its run has just written")
    args = parser.parse_args()
    experiments = pd.read_csv(args.results / "metrics.csv")["experiment"].unique()
    outcomes = load_outcomes(args.results, experiments)
    keep(outcomes.variants[SHOWN].sort_values("variant"), args.preset, FOLDER / "scores.csv")
    for name in ("best", "comparisons", "pooled"):
        keep(getattr(outcomes, name), args.preset, FOLDER / f"{name}.csv")
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()

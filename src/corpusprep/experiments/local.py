"""An experiment without Snakemake: the workflow's jobs in a row."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from corpusprep.experiments.collect import collect
from corpusprep.experiments.fits import fit_sweeps
from corpusprep.experiments.jobs import group_jobs
from corpusprep.experiments.metrics import score_tables
from corpusprep.experiments.variants import Sweep

EXPERIMENT = "evaluate"
SHOWN_SCORES = ["accuracy", "macro_f1", "majority_accuracy"]
SHOWN_GAINS = ["treatment", "control", "macro_f1_gain", "macro_f1_low", "macro_f1_high"]
SHOWN_GAINS += ["verdict", "caveat"]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Each table has the columns of the workflow's file of that name."""

    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    pooled: pd.DataFrame
    best: pd.DataFrame
    predictions: pd.DataFrame
    validation: pd.DataFrame
    folds: pd.DataFrame
    fits: pd.DataFrame

    def __repr__(self) -> str:
        return "\n\n".join(f"{title}\n{t.to_string(index=False)}" for title, t in self._shown())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{title}</p>{t.to_html(index=False)}" for title, t in self._shown())

    def _shown(self) -> list[tuple[str, pd.DataFrame]]:
        means = self.metrics.groupby("variant", sort=False, as_index=False)[SHOWN_SCORES].mean()
        shown = [("Test scores, mean over seeds", means.round(3))]
        if len(self.comparisons):
            primary = self.comparisons.loc[self.comparisons["primary"], SHOWN_GAINS]
            shown.append(("Primary comparisons, with 95% intervals", primary.round(3).fillna("")))
        return shown


def run_experiment(
    corpora: Mapping[str, pd.DataFrame],
    sweeps: Sequence[Sweep],
    positives: Mapping[str, str | None],
    device: str,
) -> Result:
    with tempfile.TemporaryDirectory() as name:
        folder, lists = Path(name), []
        for job_name, job in group_jobs(sweeps).items():
            lists.append(folder / f"{job_name}.json")
            fit_sweeps(corpora, job.sweeps, None, folder, folder, device, None, lists[-1])
        rows = {name: folder / name for name in ("predictions", "validation", "folds")}
        fits = folder / "fits.json"
        collect(EXPERIMENT, lists, folder, models=folder / "models", fits=fits, **rows)
        tables = score_tables([rows["predictions"]], [fits], positives)
        return Result(
            **{name: pd.read_parquet(path) for name, path in rows.items()},
            **{name: table.to_pandas() for name, table in tables.items()},
        )

"""An experiment without Snakemake: the workflow's jobs in a row, or one detector."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import f1_score

from corpusprep.curation.design import check_label_sets
from corpusprep.curation.documents import summarize
from corpusprep.curation.splits import folds_without_test
from corpusprep.detectors.detector import Detector, fit_detector
from corpusprep.detectors.variant import Variant
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.collect import collect
from corpusprep.experiments.documents import variant_documents
from corpusprep.experiments.fits import fit_sweeps, variant_device
from corpusprep.experiments.jobs import group_jobs
from corpusprep.experiments.metrics import score_tables
from corpusprep.experiments.variants import Sweep
from corpusprep.features.texts import Texts
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError

EXPERIMENT = "evaluate"
SHOWN_SCORES = ["accuracy", "macro_f1", "majority_accuracy"]
SHOWN_GAINS = ["treatment", "control", "macro_f1_gain", "macro_f1_low", "macro_f1_high"]
SHOWN_GAINS += ["verdict", "caveat"]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Each table has the columns of the workflow's file of that name."""

    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    predictions: pd.DataFrame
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
        predictions, folds, fits = folder / "predictions", folder / "folds", folder / "fits.json"
        collect(EXPERIMENT, lists, folder, predictions, folds, folder / "models", fits)
        tables = score_tables([predictions], [fits], positives)
        return Result(
            predictions=pd.read_parquet(predictions),
            folds=pd.read_parquet(folds),
            **{name: table.to_pandas() for name, table in tables.items()},
        )


def fit_on_all_rows(
    corpora: Mapping[str, pd.DataFrame], sweep: Sweep, device: str, tagger: TaggerSettings | None
) -> Detector:
    """A network first finds its epochs and tuned values on held-out rows, and then starts anew."""
    variant, seed, design = sweep.candidates[0], sweep.seeds[0], sweep.variant.design
    docs = variant_documents(corpora, [variant])
    for name in design.sources:
        _check_unedited(corpora[name], variant)
    summaries = {
        n: summarize(docs[docs["corpus"] == n].assign(own_split=False)) for n in design.sources
    }
    check_label_sets(replace(design, test=design.train), summaries)
    texts, epochs = Texts(docs, variant_device(variant, device)), None
    trial, whole = folds_without_test(docs, design, seed)
    needed = trial if variant.entry.is_network else whole
    if docs["label"].iloc[needed.train].nunique() < 2 or (needed is trial and not len(trial.valid)):
        raise InputError(
            f"{design.train} has {len(whole.train)} usable rows (left out: {whole.left_out}). A "
            "detector needs two labels, and a network needs rows to spare. Add labelled rows."
        )
    if variant.entry.is_network:
        tried = []
        for candidate in sweep.candidates:
            detector, inputs = fit_detector(texts, candidate, trial, seed)
            guesses = detector.predict(inputs, trial.valid)["predicted"].to_pylist()
            score = f1_score(docs["label"].iloc[trial.valid], guesses, average="macro")
            tried.append((score, candidate, detector.estimator.best_epoch))
        _, variant, epochs = max(tried, key=lambda outcome: outcome[0])
    return fit_detector(texts, variant, whole, seed, tagger=tagger, fixed_epochs=epochs)[0]


def _check_unedited(corpus: pd.DataFrame, variant: Variant) -> None:
    """`predict` works out our columns again, so a detector must not learn other values in them."""
    sample = corpus.sample(min(len(corpus), 200), random_state=0)
    texts = pa.table(
        {name: pa.array(sample[name], pa.string()) for name in ("id", "text", "text_norm")}
    )
    for step in variant.steps(to_train=False):
        if step.scope == "rows":
            ours = load_function(step.function)(texts)
            for name in set(variant.features) & set(ours.column_names):
                # An earlier release may have read a few texts otherwise.
                if np.isclose(sample[name].astype(float), ours[name]).mean() < 0.9:
                    raise InputError(
                        f"The corpus's `{name}` is not the one that `predict` would work out. "
                        "Give your column another name."
                    )

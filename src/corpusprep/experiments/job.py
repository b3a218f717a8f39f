"""One job's fits. Each is kept on disk as it ends, under a name made of all that decides it."""

import hashlib
import logging
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from sklearn.metrics import accuracy_score, f1_score
from tqdm import tqdm

from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.store import read_provenance, write_tables
from corpusprep.curation.documents import load_documents
from corpusprep.curation.splits import Fold, make_folds
from corpusprep.detectors.auxiliary import auxiliary_targets
from corpusprep.detectors.saved import save
from corpusprep.detectors.settings import BASELINES
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.fitted import fit
from corpusprep.experiments.recipe import learn_recipe
from corpusprep.experiments.variants import Sweep, Variant
from corpusprep.features.texts import Texts, view
from corpusprep.support import hub
from corpusprep.support.code import source_digest
from corpusprep.support.devices import choose_device, has_bfloat16
from corpusprep.support.files import write_json
from corpusprep.support.hashing import digest

log = logging.getLogger(__name__)

# A fit is cached under the rest of the code that this module imports. These decide nothing about
# it, or only through its documents and its models, which the cache's key holds by their content.
NOT_TRAINING = tuple(
    f"corpusprep.{name}"
    for name in (
        *("annotation", "annotators.emotion", "bundle", "checkpoints", "code", "corpora"),
        *("devices", "errors", "experiments.saved", "files", "hub", "pretrained"),
    )
)


@dataclass(frozen=True)
class Trial:
    """A sweep on one seed and fold."""

    sweep: Sweep
    seed: int
    number: int
    fold: Fold


def run_job(
    corpora: Sequence[WorkFolder],
    sweeps: Sequence[Sweep],
    model_seed: int,
    folder: Path,
    frozen: Path,
    device: str,
    tagger: TaggerSettings | None,
    output: Path,
) -> None:
    """Write the list of fits to `output`. `model_seed`'s first fold keeps its chosen weights.

    `tagger` is given if the detectors need it to predict, and is then saved with them.
    """
    first = sweeps[0].variant
    docs = load_documents(corpora, first.sides)
    device = "cpu" if first.model in BASELINES else choose_device(device)
    runner = _Runner(Texts(docs, device, frozen), folder, tagger)

    trials = _trials(docs, sweeps)
    rows = []
    total = sum(len(trial.sweep.candidates) for trial in trials)
    with tqdm(desc=output.stem, total=total, unit=" fits", delay=2, leave=False) as bar:
        for trial in trials:
            rows += runner.run(trial, keep_model=trial.seed == model_seed and trial.number == 0)
            bar.update(len(trial.sweep.candidates))
    write_json(rows, output)


def _trials(docs: pd.DataFrame, sweeps: Sequence[Sweep]) -> list[Trial]:
    """Trials that can share their tokens and their TF-IDF matrix come next to each other."""

    def splitting(pair: tuple[Sweep, int]) -> str:
        v, seed = pair[0].variant, pair[1]
        return str((v.protocol, v.folds, v.adapt, seed * (v.protocol == "published")))

    trials = []
    pairs = sorted(((sweep, seed) for sweep in sweeps for seed in sweep.seeds), key=splitting)
    for alike in (list(group) for _, group in groupby(pairs, splitting)):
        for number, fold in enumerate(make_folds(docs, alike[0][0].variant, alike[0][1])):
            trials += [Trial(sweep, seed, number, fold) for sweep, seed in alike]
    return sorted(trials, key=lambda trial: str(view(trial.sweep.variant)))


def _is_whole(path: Path) -> bool:
    try:
        read_provenance(path)
    except (OSError, pa.ArrowException):
        return False
    return True


class _Runner:
    def __init__(self, texts: Texts, folder: Path, tagger: TaggerSettings | None) -> None:
        self.texts, self.folder, self.tagger = texts, folder, tagger
        row_hashes = pd.util.hash_pandas_object(texts.docs).to_numpy()
        documents = hashlib.sha256(row_hashes.tobytes()).hexdigest()
        self.context = [documents, source_digest(__name__, without=NOT_TRAINING)]
        self.identity = cache(hub.identity)

    def run(self, trial: Trial, keep_model: bool) -> list[dict[str, Any]]:
        """Return a row for each candidate, and mark the one that validation chooses."""
        candidates = trial.sweep.candidates
        paths = [self.path(trial, candidate) for candidate in candidates]
        for candidate, path in zip(candidates, paths, strict=True):
            if not _is_whole(path):
                self.fit(trial, candidate, keep_model)
        rows = [read_provenance(path) | {"file": path.name} for path in paths]
        best = max(range(len(rows)), key=lambda index: rows[index]["valid_macro_f1"])
        if keep_model:
            if not paths[best].with_suffix(".model").exists():
                self.fit(trial, candidates[best], keep_model)
            for path in {*paths} - {paths[best]}:
                shutil.rmtree(path.with_suffix(".model"), ignore_errors=True)
        shared = {"settings": trial.sweep.variant.columns(), "has_model": keep_model}
        return [row | shared | {"chosen": index == best} for index, row in enumerate(rows)]

    def path(self, trial: Trial, candidate: Variant) -> Path:
        # A model counts by its weights, so a fit is found again after its folder has moved.
        settings = asdict(replace(candidate, backbone=None, cluster_backbone=None))
        models = [self.identity(model) for model in candidate.pretrained]
        mixed = bool(candidate.backbone) and has_bfloat16(self.texts.device)
        name = trial.sweep.variant.name
        key = digest([self.context, name, settings, models, mixed, trial.seed, trial.number])
        return self.folder / f"{key}.parquet"

    def fit(self, trial: Trial, candidate: Variant, keep_model: bool) -> None:
        texts, fold, path = self.texts, trial.fold, self.path(trial, candidate)
        variant, labels = trial.sweep.variant, texts.docs["label"]
        key = (variant, fold.train.tobytes(), fold.unlabelled.tobytes())
        recipe, inputs = texts.remember("recipe", key, lambda: learn_recipe(texts, variant, fold))
        recipe = replace(recipe, variant=replace(candidate, model=recipe.variant.model))
        aux = auxiliary_targets(texts, variant, fold, trial.seed)

        started, checkpoint = time.perf_counter(), path.with_suffix(".checkpoint")
        fitted = fit(recipe, inputs, labels, fold, aux, trial.seed, texts.device, checkpoint)
        truth = labels.iloc[fold.valid].tolist()
        guesses = fitted.predict(inputs, fold.valid)["predicted"].to_pylist()
        tested = texts.docs.iloc[fold.test]
        columns = {name: pa.array(tested[name], pa.string()) for name in ("id", "group", "label")}
        columns |= {"unit": pa.array(tested["resample"]), **fitted.predict(inputs, fold.test)}
        epochs_run, best_epoch = fitted.epochs or (None, None)
        row = {
            "variant": variant.name,
            "seed": trial.seed,
            "fold": trial.number,
            "aux_weight": candidate.aux_weight,
            "routing": candidate.routing,
            "valid_accuracy": accuracy_score(truth, guesses),
            "valid_macro_f1": f1_score(truth, guesses, average="macro"),
            "seconds": round(time.perf_counter() - started, 3),
            "epochs_run": epochs_run,
            "best_epoch": best_epoch,
            **{f"n_{part}": len(getattr(fold, part)) for part in ("train", "valid", "test")},
            **fold.left_out,
            "backbone_revision": candidate.backbone and self.identity(candidate.backbone),
        }
        if keep_model:
            save(fitted, path.with_suffix(".model"), self.tagger)
        write_tables([pa.table(columns)], path, row)
        checkpoint.unlink(missing_ok=True)
        log.info("Trained %s", row)

"""One job's fits. Each is kept on disk as it ends, under a name made of all that decides it."""

import hashlib
import logging
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import accuracy_score, f1_score
from tqdm import tqdm

from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.store import read_provenance, write_tables
from corpusprep.curation.design import Design
from corpusprep.curation.splits import Fold
from corpusprep.detectors.detector import Detector, fit_detector
from corpusprep.detectors.saved import save
from corpusprep.detectors.variant import Variant
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.documents import (
    checked_folds,
    describe_split,
    fold_table,
    read_corpus,
    renumbered,
    used_rows,
    used_texts,
    variant_documents,
)
from corpusprep.experiments.variants import Sweep
from corpusprep.features import word_vectors
from corpusprep.features.familiarity import Familiarity
from corpusprep.features.inputs import Inputs
from corpusprep.features.texts import Texts
from corpusprep.support import hub
from corpusprep.support.batching import Rows
from corpusprep.support.code import source_digest
from corpusprep.support.devices import choose_device, has_bfloat16
from corpusprep.support.files import write_json
from corpusprep.support.hashing import digest, file_digest

log = logging.getLogger(__name__)

# A fit is cached under the rest of the code that this module imports. These decide nothing about
# it, or only through its documents and its models, which the cache's key holds by their content.
NOT_TRAINING = tuple(
    f"corpusprep.{name}"
    for name in (
        *("annotation", "corpora", "curation.curate", "detectors.saved", "emotion"),
        *(f"support.{name}" for name in ("bundle", "checkpoints", "code", "devices", "errors")),
        *(f"support.{name}" for name in ("files", "hub", "pretrained")),
    )
)


@dataclass(frozen=True)
class Trial:
    """A sweep on one seed and fold."""

    sweep: Sweep
    seed: int
    fold: Fold
    folds_file: str
    split_by: str


def run_job(
    corpora: Mapping[str, WorkFolder],
    steps: list[str],
    sweeps: Sequence[Sweep],
    model_seed: int,
    folder: Path,
    frozen: Path,
    device: str,
    tagger: TaggerSettings | None,
    output: Path,
) -> None:
    frames = {name: read_corpus(work, steps) for name, work in corpora.items()}
    fit_sweeps(frames, sweeps, model_seed, folder, frozen, device, tagger, output)


def fit_sweeps(
    corpora: Mapping[str, pd.DataFrame],
    sweeps: Sequence[Sweep],
    model_seed: int | None,
    folder: Path,
    frozen: Path,
    device: str,
    tagger: TaggerSettings | None,
    output: Path,
) -> None:
    """Write the list of fits to `output`. `model_seed`'s first fold keeps its chosen weights.

    `tagger` is saved with the detectors that need it to predict.
    """
    variants = [sweep.variant for sweep in sweeps]
    docs = variant_documents(corpora, variants)
    texts = used_texts(docs, variant_device(variants[0], device), frozen)
    runner, rows = _Runner(docs, texts, folder, tagger), []
    trials = runner.trials(sweeps)
    total = sum(len(trial.sweep.candidates) for trial in trials)
    with tqdm(desc=output.stem, total=total, unit=" fits", delay=2, leave=False) as bar:
        for trial in trials:
            is_first = (trial.seed, trial.fold.number) == (model_seed, 0)
            rows += runner.run(trial, is_first and not trial.sweep.variant.entry.is_pipeline)
            bar.update(len(trial.sweep.candidates))
    names = [variant.name for variant in variants]
    write_json(sorted(rows, key=lambda row: names.index(row["variant"])), output)


def frame_digest(frame: pd.DataFrame) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(frame).to_numpy().tobytes()).hexdigest()


def variant_device(variant: Variant, device: str) -> str:
    return choose_device(device) if variant.entry.is_neural else "cpu"


def _is_whole(path: Path) -> bool:
    try:
        read_provenance(path)
    except (OSError, pa.ArrowException):
        return False
    return True


class _Runner:
    def __init__(
        self, docs: pd.DataFrame, texts: Texts, folder: Path, tagger: TaggerSettings | None
    ) -> None:
        self.docs, self.texts, self.folder, self.tagger = docs, texts, folder, tagger
        self.context = [frame_digest(docs), source_digest(__name__, without=NOT_TRAINING)]
        self.identity = cache(hub.identity)

    def trials(self, sweeps: Sequence[Sweep]) -> list[Trial]:
        """Those that can share their tokens and their TF-IDF matrix come next to each other."""
        alike: dict[tuple[Design, int], list[tuple[Sweep, int]]] = {}
        for sweep in sweeps:
            design = sweep.variant.design
            for seed in sweep.seeds:
                drawn_by = seed if design.protocol == "published" else 0
                alike.setdefault((design, drawn_by), []).append((sweep, seed))
        trials = []
        for (design, drawn_by), pairs in alike.items():
            folds = checked_folds(self.docs, design, drawn_by)
            name = f"folds-{digest([self.context, asdict(design), drawn_by])}.parquet"
            write_tables([fold_table(self.docs, design, folds)], self.folder / name, {})
            how = describe_split(self.docs, design)
            folds = [renumbered(fold, used_rows(self.docs)) for fold in folds]
            trials += [Trial(*pair, fold, name, how) for fold in folds for pair in pairs]

        def words_read(trial: Trial) -> tuple[object, ...]:
            variant = trial.sweep.variant
            return variant.reading, variant.limit, variant.entry.featurizers

        return sorted(trials, key=words_read)

    def run(self, trial: Trial, keep_model: bool) -> list[dict[str, Any]]:
        """Return a row for each candidate, and mark the one that validation chooses."""
        candidates = trial.sweep.candidates
        paths = [self.path(trial, candidate) for candidate in candidates]
        for candidate, path in zip(candidates, paths, strict=True):
            if not _is_whole(path):
                self.fit(trial, candidate, keep_model)
        rows = [
            read_provenance(path) | {"file": path.name, "folds_file": trial.folds_file}
            for path in paths
        ]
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
        settings = replace(candidate, backbone=None, cluster_backbone=None).settings
        models = [self.identity(model) for model in candidate.pretrained]
        mixed = candidate.fine_tunes and has_bfloat16(self.texts.device)
        on_cpu = bool(models) and self.texts.device == "cpu"  # where frozen layers run in int8
        vectors = candidate.entry.has_word_vectors and file_digest(word_vectors.PATH)
        code = source_digest(*candidate.code)
        place = [trial.sweep.variant.name, trial.seed, trial.fold.number]
        key = digest([self.context, code, settings, models, vectors, mixed, on_cpu, place])
        return self.folder / f"{key}.parquet"

    def fit(self, trial: Trial, candidate: Variant, keep_model: bool) -> None:
        texts, fold, path = self.texts, trial.fold, self.path(trial, candidate)
        started, checkpoint = time.perf_counter(), path.with_suffix(".checkpoint")
        if candidate.entry.is_ridge:  # it takes no seed
            key = candidate, [part.tobytes() for part in (fold.train, fold.valid, fold.test)]
            outcome = texts.remember("fit", key, lambda: self.outcome(trial, candidate, None))
        else:
            outcome = self.outcome(trial, candidate, checkpoint)
        detector, valid, test = outcome
        truth, guesses = (valid[name].to_pylist() for name in ("label", "predicted"))
        row = {
            "variant": trial.sweep.variant.name,
            "seed": trial.seed,
            "fold": trial.fold.number,
            "aux_weight": candidate.aux_weight,
            "routing": candidate.routing,
            "valid_accuracy": accuracy_score(truth, guesses),
            "valid_macro_f1": f1_score(truth, guesses, average="macro"),
            "seconds": round(time.perf_counter() - started, 3),
            "epochs_run": detector.estimator.epochs_run,
            "best_epoch": detector.estimator.best_epoch,
            **{f"n_{part}": len(getattr(fold, part)) for part in ("train", "valid", "test")},
            **{f"left_out_{reason}": count for reason, count in fold.left_out.items()},
            "split_by": trial.split_by,
            "backbone_revision": candidate.backbone and self.identity(candidate.backbone),
        }
        if keep_model:
            detector.familiarity = Familiarity.of(texts.docs.iloc[fold.train])
            save(detector, path.with_suffix(".model"))
        both = pa.concat_tables([test, valid], promote_options="default")
        write_tables([both[: len(test)], both[len(test) :]], path, row)  # a row group each
        checkpoint.unlink(missing_ok=True)
        log.info("Trained %s", row)

    def outcome(
        self, trial: Trial, candidate: Variant, checkpoint: Path | None
    ) -> tuple[Detector, pa.Table, pa.Table]:
        """Return the detector, and the predictions for the validation and the test rows."""
        texts, fold, seed = self.texts, trial.fold, trial.seed
        detector, inputs = fit_detector(texts, candidate, fold, seed, checkpoint, self.tagger)
        valid = self.predictions(detector, inputs, fold.valid)
        # `auto` needs no rows to stop by, so those that we took from training go back to it.
        if candidate.entry.is_ridge and not self.validates_on_own_split(trial):
            whole = replace(fold, train=np.union1d(fold.train, fold.valid), valid=fold.valid[:0])
            detector, inputs = fit_detector(
                texts, candidate, whole, seed, None, self.tagger, detector
            )
        return detector, valid, self.predictions(detector, inputs, fold.test)

    def validates_on_own_split(self, trial: Trial) -> bool:
        rows = self.texts.docs.iloc[trial.fold.valid]
        is_given = (rows["own_split"] & (rows["split"] == "valid")).any()
        return bool(is_given) and not trial.sweep.variant.folds

    def predictions(self, detector: Detector, inputs: Inputs, rows: Rows) -> pa.Table:
        docs = self.texts.docs.iloc[rows]
        columns = {n: pa.array(docs[n], pa.string()) for n in ("corpus", "id", "group", "label")}
        return pa.table(columns | {"unit": docs["related"], **detector.predict(inputs, rows)})

"""A detector that is trained on every labelled row: for `fit`, and for each task's best."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import f1_score

from corpusprep.curation.design import check_label_sets
from corpusprep.curation.documents import summarize
from corpusprep.curation.splits import Fold, folds_without_test
from corpusprep.detectors.detector import Detector, fit_detector
from corpusprep.detectors.variant import Variant
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.documents import renumbered, used_rows, used_texts, variant_documents
from corpusprep.experiments.fits import variant_device
from corpusprep.experiments.variants import Sweep
from corpusprep.features.familiarity import Familiarity
from corpusprep.features.texts import Texts
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError


def fit_on_all_rows(
    corpora: Mapping[str, pd.DataFrame],
    sweep: Sweep,
    device: str,
    tagger: TaggerSettings | None,
    frozen: Path | None = None,
) -> Detector:
    """A trial with held-out rows first finds its epochs, tuned values and calibration."""
    variant, seed, design = sweep.candidates[0], sweep.seeds[0], sweep.variant.design
    docs = variant_documents(corpora, [variant])
    for name in design.sources:
        _check_unedited(corpora[name], variant)
    summaries = {
        n: summarize(docs[docs["corpus"] == n].assign(own_split=False)) for n in design.sources
    }
    check_label_sets(replace(design, test=design.train), summaries)
    texts = used_texts(docs, variant_device(variant, device), frozen)
    folds = folds_without_test(docs, design, seed)
    with_valid, whole = (renumbered(fold, used_rows(docs)) for fold in folds)
    docs = texts.docs
    if design.adapt and not len(whole.unlabelled):
        raise InputError(f"{design.target} has no text to adapt to. Check its `text` column.")
    can_spare = docs["label"].iloc[with_valid.train].nunique() > 1 and len(with_valid.valid) > 0
    if docs["label"].iloc[whole.train].nunique() < 2 or (
        variant.entry.is_network and not can_spare
    ):
        raise InputError(
            f"{design.train} has {len(whole.train)} usable rows (left out: {whole.left_out}). A "
            "detector needs two labels, and a network needs rows to spare. Add labelled rows."
        )
    needs_trial = can_spare and not variant.entry.is_pipeline
    trial = _best_trial(texts, sweep, with_valid) if needs_trial else None
    detector = fit_detector(texts, variant, whole, seed, tagger=tagger, trial=trial)[0]
    detector.familiarity = Familiarity.of(docs.iloc[whole.train])
    return detector


def _best_trial(texts: Texts, sweep: Sweep, fold: Fold) -> Detector:
    def scored(candidate: Variant) -> tuple[float, Detector]:
        detector, inputs = fit_detector(texts, candidate, fold, sweep.seeds[0])
        guesses = detector.predict(inputs, fold.valid)["predicted"].to_pylist()
        return f1_score(texts.docs["label"].iloc[fold.valid], guesses, average="macro"), detector

    return max(map(scored, sweep.candidates), key=lambda outcome: outcome[0])[1]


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
                if _share_equal(sample[name], ours[name].to_pandas()) < 0.9:
                    raise InputError(
                        f"The corpus's `{name}` is not the one that `predict` would work out. "
                        "Give your column another name."
                    )


def _share_equal(given: pd.Series, ours: pd.Series) -> float:
    if pd.api.types.is_numeric_dtype(ours):
        numbers = pd.to_numeric(given, errors="coerce").astype(float)
        return float(np.isclose(numbers, ours, equal_nan=True).mean())
    return float((given.fillna("").to_numpy() == ours.fillna("").to_numpy()).mean())

"""The Python calls. They run the workflow's own functions, without Snakemake.

Each imports what it needs, so that `annotate` does not wait for scikit-learn.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import pandas as pd
import pyarrow as pa

from corpusprep.annotation.steps import list_steps
from corpusprep.corpora.frames import GivenTable, restore_ids
from corpusprep.corpora.records import tidy_label
from corpusprep.corpora.source import ROLES
from corpusprep.curation import given
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import InputError, list_choices, say

if TYPE_CHECKING:
    from corpusprep.curation.audit import Audit
    from corpusprep.detectors.detector import Detector
    from corpusprep.experiments.local import Result
    from corpusprep.experiments.variants import Sweep

Location = str | PathLike[str]
type Corpus = Location | pd.DataFrame | pa.Table
Columns = str | Sequence[str]
Annotator = str | Callable[[pa.Table], pa.Table]

NETWORK_SETTINGS = ["aux", "aux_weight", "soft_targets", "adversary_weight", "self_training"]
NETWORK_SETTINGS += ["trainable", "epochs", "learning_rate", "batch_size", "dropout", "blend"]
NETWORK_SETTINGS += ["branches", "routing", "readout"]


@overload
def annotate(
    frame: Location | pd.DataFrame, text: Columns = ..., **options: Any
) -> pd.DataFrame: ...
@overload
def annotate(  # type: ignore[overload-cannot-match]
    frame: pa.Table, text: Columns = ..., **options: Any
) -> pa.Table: ...
def annotate(
    frame: Corpus,
    text: Columns = "text",
    *,
    emotion: bool = True,
    tagger: str | TaggerSettings | None = None,
    annotators: Sequence[Annotator] = (),
    device: str = "auto",
    **columns: Any,
) -> pd.DataFrame | pa.Table:
    """Annotate a corpus, row for row. An Arrow table gives one; a path or a frame gives a frame.

    `columns` are a corpus's keys in the config: label, id, speaker, date, group, split, domain,
    labels, day_first, stories and, for a path, format, encoding, columns and records. `tagger` is
    a Hugging Face classifier's name or folder, or its settings.
    `annotators` are functions, or their names as FILE.py:FUNCTION.
    """
    from corpusprep.annotation.local import annotate_records

    table = GivenTable(frame, text, columns)
    steps = list_steps(emotion, annotators)
    settings = _tagger(tagger) if emotion else None
    records = table.records(with_carried=bool(annotators))
    return table.returned(annotate_records(records, table.source, steps, settings, device))


def audit(corpus: Corpus, against: Mapping[str, Corpus] | None = None) -> Audit:
    """What would make a score on the corpus misleading, as the dict of `corpusprep audit --json`.

    `against` are corpora, by name, whose shared texts are also listed.
    """
    from corpusprep.curation.audit import audit_corpus

    others = {name: _annotated(other) for name, other in (against or {}).items()}
    return audit_corpus(_annotated(corpus), others)


def export(
    corpus: Corpus, folder: Location, *, to: str = "parquet", keep: Columns = (), mask: bool = True
) -> Path:
    """Write train, valid and test files without junk, duplicates or leaks, and return the folder.

    `to` is parquet, csv or jsonl. `keep` names columns of the input that would stay out.
    """
    from corpusprep.curation.exports.folder import export_corpus

    output = Path(folder).expanduser()
    export_corpus(_annotated(corpus), output, to, [keep] if isinstance(keep, str) else keep, mask)
    return output


def evaluate(
    corpus: Corpus | Mapping[str, Corpus],
    *,
    positive: str | None = None,
    device: str = "auto",
    **settings: Any,
) -> Result:
    """Run one experiment, whose keys are `settings`, and return its scores and its folds.

    Give several corpora by name, with `train` and perhaps `test`. A `model` may also be a
    scikit-learn estimator of raw texts. `positive` is the label that precision is about.
    """
    from corpusprep.experiments.local import run_experiment

    corpora, sweeps, ids = _prepare(corpus, settings, TaggerSettings(), device)
    positive = None if positive is None else tidy_label(str(positive))
    labels = sorted(
        {label for frame in corpora.values() for label in frame["label"].dropna().unique()}
    )
    if positive and positive not in labels:
        raise InputError(f"There is no label {positive!r}. {list_choices(positive, labels)}")
    result = run_experiment(corpora, sweeps, dict.fromkeys(corpora, positive), device)
    with_ids = ("predictions", "validation", "folds")
    return replace(result, **{name: restore_ids(getattr(result, name), ids) for name in with_ids})


def fit(
    corpus: Corpus | Mapping[str, Corpus],
    *,
    tagger: str | TaggerSettings | None = None,
    device: str = "auto",
    **settings: Any,
) -> Detector:
    """Train one detector on every labelled row. `settings` are as in `evaluate`.

    `model` defaults to auto, and it takes the first of `seeds`. A detector that reads emotions
    keeps `tagger`, which must be the one that annotated the corpus.
    """
    from corpusprep.annotation.emotions import check_tagged
    from corpusprep.emotion.tagger import Tagger
    from corpusprep.experiments.refit import fit_on_all_rows

    if settings.get("model") is None:
        settings["model"] = "auto"
        if idle := [key for key in NETWORK_SETTINGS if settings.get(key) is not None]:
            raise InputError(
                f"`{idle[0]}` is for a network, and `fit` trains auto. Name a `model`."
            )
    corpora, sweeps, _ = _prepare(corpus, settings, _tagger(tagger), device)
    if len(sweeps) > 1:
        raise InputError(
            f"These settings make {len(sweeps)} variants, and `fit` trains one. "
            "Compare them with `evaluate`, then give one value of each."
        )
    if sweeps[0].variant.reads_emotions:
        loaded = Tagger(_tagger(tagger), device)
        for frame in corpora.values():
            check_tagged(frame, loaded)
    return fit_on_all_rows(corpora, sweeps[0], device, _tagger(tagger))


@overload
def predict(
    model: Detector | Location, frame: Location | pd.DataFrame, text: Columns = ..., **options: Any
) -> pd.DataFrame: ...
@overload
def predict(  # type: ignore[overload-cannot-match]
    model: Detector | Location, frame: pa.Table, text: Columns = ..., **options: Any
) -> pa.Table: ...
def predict(
    model: Detector | Location,
    frame: Corpus,
    text: Columns = "text",
    *,
    explain: bool = False,
    threshold: float | None = None,
    positive: str | None = None,
    device: str = "auto",
    **columns: Any,
) -> pd.DataFrame | pa.Table:
    """Label texts with a detector from `fit`, or with the one saved in the folder `model`.

    Returns the rows as `annotate` does, with `predicted` and `p_<label>`, which are null for a
    blank text. `columns` are as in `annotate`. A detector in memory stays on its own device.
    `explain` adds `explanation`. With `threshold`, the label `positive` is predicted from that
    probability on.
    """
    from corpusprep.detectors.detector import Detector
    from corpusprep.detectors.prediction import Options, Predictor
    from corpusprep.detectors.saved import load

    table = GivenTable(frame, text, columns)
    if isinstance(model, str | PathLike):
        model = load(Path(model), choose_device(device))
    if not isinstance(model, Detector):
        raise InputError(f"Give a detector from `fit` or its folder, not {type(model).__name__}.")
    options = Options(explain, threshold, positive)
    predictor = Predictor(model, table.source, table.column_names, options)
    records = table.records(with_carried=predictor.reads_carried)
    labelled = pa.concat_tables(predictor.label(records))
    for line in predictor.tally.lines():
        say(line)
    return table.returned(labelled)


def _tagger(tagger: str | TaggerSettings | None) -> TaggerSettings:
    return tagger if isinstance(tagger, TaggerSettings) else TaggerSettings(tagger)


def _annotated(corpus: Corpus, **options: Any) -> given.Annotated:
    """A corpus that is not yet annotated is read by its columns' own names."""
    corpus = Path(corpus).expanduser() if isinstance(corpus, str | PathLike) else corpus
    if isinstance(corpus, given.Annotated) and given.is_annotated(corpus):
        return corpus
    return annotate(corpus, **{"emotion": False, **options})


def _prepare(
    corpus: Corpus | Mapping[str, Corpus],
    settings: Mapping[str, Any],
    tagger: TaggerSettings,
    device: str,
) -> tuple[dict[str, pd.DataFrame], list[Sweep], dict[str, pd.Series]]:
    """Return the curated corpora, the sweeps, and each corpus's ids as they were given."""
    from corpusprep.config import parse_experiment

    named = dict(corpus) if isinstance(corpus, Mapping) else {"corpus": corpus}
    for role in (*ROLES, "text"):
        if role in settings:
            raise InputError(
                f"`{role}` names a column: give it to `annotate`, and its result here."
            )
    sweeps = parse_experiment(settings, list(named))
    corpora, ids = {}, {}
    for name in dict.fromkeys(n for sweep in sweeps for n in sweep.variant.design.corpora):
        variants = [s.variant for s in sweeps if name in s.variant.design.corpora]
        emotion = any(variant.needs_emotions for variant in variants)
        annotated = _annotated(named[name], emotion=emotion, tagger=tagger, device=device)
        frame = given.as_frame(annotated)
        ids[name] = frame["id"]
        corpora[name] = given.curated(frame, given.written_provenance(annotated))
    return corpora, sweeps, ids

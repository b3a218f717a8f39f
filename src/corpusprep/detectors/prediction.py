"""Labelling new texts with a detector."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.steps import Step
from corpusprep.annotation.work import add_columns
from corpusprep.corpora.label_names import positive_class
from corpusprep.corpora.read import read_column_names, read_records, source_files
from corpusprep.corpora.records import find_columns, tidy_label, with_annotations
from corpusprep.corpora.source import ROLES, Source, fold_case
from corpusprep.corpora.store import progress_bar
from corpusprep.corpora.write import prepare_output, write_output
from corpusprep.curation.documents import standard_columns
from corpusprep.detectors.detector import Detector
from corpusprep.detectors.estimators import Probabilities
from corpusprep.detectors.explanation import explain
from corpusprep.detectors.saved import load
from corpusprep.detectors.tally import Tally
from corpusprep.features.columns import feature_cells
from corpusprep.features.texts import Texts
from corpusprep.support.code import load_function
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import InputError, list_choices

SLICE_ROWS = 2_048  # bounds the frozen layers' output, which takes 768 bytes a token or more
EXPLAINED_ROWS = 64  # each is predicted up to 32 times at once
MAX_WORD_CHARACTERS = 40  # so that no detector reads beyond its limit times this


@dataclass(frozen=True)
class Options:
    explain: bool = False
    threshold: float | None = None  # the least probability at which `positive` is predicted
    positive: str | None = None


def predict_file(model: Path, source: Source, output: Path, device: str, options: Options) -> Tally:
    prepare_output(output, source_files(source))
    records, detector = read_records(source), load(model, choose_device(device))
    predictor = Predictor(detector, source, lambda: read_column_names(source), options)
    write_output(predictor.label(records), output, {"detector": detector.variant.name})
    return predictor.tally


class Predictor:
    def __init__(
        self,
        detector: Detector,
        source: Source,
        column_names: Callable[[], list[str]],
        options: Options,
    ) -> None:
        self.detector, self.holder, self.options = detector, str(source.path), options
        self.tally, variant = Tally(detector), detector.variant
        self.positive = _positive(detector, options)
        steps = variant.steps(to_train=False)
        self.annotators = [self._annotator(step) for step in steps if step.scope != "corpus"]
        self.reads_carried = bool(variant.features) or "speakers" in variant.featurizers

        # Records have each role's column even if the input has not.
        roles = [name for name in map(fold_case, variant.features) if name in ROLES]
        roles += ["speaker"] if "history" in variant.featurizers else []
        for role in roles:
            if role not in find_columns(column_names(), source)[0]:
                raise InputError(
                    f"{source.path} has no column {role!r}, which the detector's `features` need. "
                    f"Name it with --{role}, or `{role}` in Python."
                )

    def label(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        size = EXPLAINED_ROWS if self.options.explain else SLICE_ROWS
        with progress_bar("Predicting") as bar:
            for table in tables:
                for start in range(0, len(table), size):
                    records = table.slice(start, size)
                    yield with_annotations(records, self._predictions(records))
                    bar.update(len(records))

    def _predictions(self, records: pa.Table) -> pa.Table:
        detector, texts = self.detector, self._texts(records)
        rows = np.arange(len(records))
        blank = np.array([not text.strip() for text in texts.docs["text"]])
        columns = detector.predict(detector.transform(texts), rows)
        if self.positive:
            columns["predicted"] = self._by_threshold(columns)
        predicted = columns["predicted"].to_numpy(zero_copy_only=False)
        self.tally.add(texts.docs, predicted, blank)
        if self.options.explain:
            columns["explanation"] = self._explanations(records, predicted)
        return pa.table(columns).take(pa.array(rows, mask=blank))

    def _texts(self, records: pa.Table) -> Texts:
        variant, annotations = self.detector.variant, records.select(["id", "text"])
        for annotator in self.annotators:
            annotations = add_columns(annotations, [annotator(annotations)])
        corpus = with_annotations(records, annotations).to_pandas()
        features = feature_cells(corpus, variant.feature_columns, self.holder)
        docs = standard_columns(corpus, variant.input_columns).join(features)
        return Texts(docs.assign(corpus="new"), self.detector.device)

    def _by_threshold(self, columns: dict[str, pa.Array]) -> pa.Array:
        """Below the threshold, the likeliest of the other labels."""
        shares = pd.DataFrame({c: columns[f"p_{c}"].to_numpy() for c in self.detector.classes})
        reaches = shares.pop(self.positive).astype(float) >= self.options.threshold
        return pa.array(shares.idxmax(axis=1).mask(reaches, self.positive).tolist(), pa.string())

    def _explanations(self, records: pa.Table, predicted: Sequence[str]) -> pa.Array:
        detector, place = self.detector, records.column_names.index("text")

        def score(rows: Sequence[int], texts: Sequence[str]) -> Probabilities:
            cells = pa.array(texts, records["text"].type)
            edited = self._texts(records.take(list(rows)).set_column(place, "text", cells))
            return detector.probabilities(detector.transform(edited), np.arange(len(texts)))

        limit = detector.variant.words_read
        labels = [detector.classes.index(c) for c in predicted]
        starts = [text[: MAX_WORD_CHARACTERS * limit] for text in records["text"].to_pylist()]
        return pa.array(map(" ".join, explain(starts, labels, score, limit)), pa.string())

    def _annotator(self, step: Step) -> Callable[[pa.Table], pa.Table]:
        if step.scope == "rows":
            return load_function(step.function)
        if self.detector.tagger is None:
            raise InputError("This detector reads emotions, and lacks its tagger. Copy it again.")

        from corpusprep.annotation.emotions import tag_table
        from corpusprep.emotion.tagger import Tagger

        return partial(tag_table, tagger=Tagger(self.detector.tagger, self.detector.device))


def _positive(detector: Detector, options: Options) -> str | None:
    """The label that the threshold is for."""
    if options.threshold is None:
        if options.positive is not None:
            raise InputError("`positive` names the label that a `threshold` is for. Give both.")
        return None
    if not 0 <= options.threshold <= 1:
        raise InputError(f"The threshold is {options.threshold}. Give a probability, from 0 to 1.")
    labels, scored = detector.classes, (detector.held_out or {}).get("positive")
    named = None if options.positive is None else tidy_label(str(options.positive))
    positive = positive_class(set(labels), named or (scored if scored in labels else None))
    if positive not in labels:
        raise InputError(
            "Name the label that the threshold is for with --positive, or `positive` in Python. "
            f"{list_choices(positive or '', labels)}"
        )
    return positive

"""Labelling new texts with a detector."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusprep.annotation.steps import Step
from corpusprep.annotation.work import add_columns
from corpusprep.corpora.read import read_column_names, read_records, source_files
from corpusprep.corpora.records import find_columns, with_annotations
from corpusprep.corpora.source import ROLES, Source, fold_case
from corpusprep.corpora.store import progress_bar
from corpusprep.corpora.write import prepare_output, write_output
from corpusprep.curation.documents import standard_columns
from corpusprep.detectors.detector import Detector
from corpusprep.detectors.saved import load
from corpusprep.features.columns import feature_cells
from corpusprep.features.texts import Texts
from corpusprep.support.code import load_function
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import InputError, say

SLICE_ROWS = 2_048  # bounds the frozen layers' output, which takes 768 bytes a token or more


def predict_file(model: Path, source: Source, output: Path, device: str) -> int:
    """Return the number of rows."""
    prepare_output(output, source_files(source))
    records, detector = read_records(source), load(model, choose_device(device))
    predictor, variant = (
        Predictor(detector, source, lambda: read_column_names(source)),
        detector.variant,
    )
    if variant.adapt and variant.design.target:
        say(f"This detector is adapted to {variant.test}, and suits texts like those.")
    write_output(predictor.label(records), output, {"detector": variant.name})
    return predictor.rows


class Predictor:
    def __init__(
        self, detector: Detector, source: Source, column_names: Callable[[], list[str]]
    ) -> None:
        self.detector, self.holder, self.rows = detector, str(source.path), 0
        variant = detector.variant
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
        with progress_bar("Predicting") as bar:
            for table in tables:
                for start in range(0, len(table), SLICE_ROWS):
                    records = table.slice(start, SLICE_ROWS)
                    yield with_annotations(records, self._predictions(records))
                    self.rows += len(records)
                    bar.update(len(records))

    def _predictions(self, records: pa.Table) -> pa.Table:
        variant, annotations = self.detector.variant, records.select(["id", "text"])
        for annotator in self.annotators:
            annotations = add_columns(annotations, [annotator(annotations)])
        corpus = with_annotations(records, annotations).to_pandas()
        features = feature_cells(corpus, variant.feature_columns, self.holder)
        docs = standard_columns(corpus, variant.input_columns).join(features)
        texts = Texts(docs.assign(corpus="new", target=True), self.detector.device)
        rows, blank = np.arange(len(docs)), np.array([not text.strip() for text in docs["text"]])
        columns = self.detector.predict(self.detector.transform(texts), rows)
        return pa.table(columns).take(pa.array(rows, mask=blank))

    def _annotator(self, step: Step) -> Callable[[pa.Table], pa.Table]:
        if step.scope == "rows":
            return load_function(step.function)
        if self.detector.tagger is None:
            raise InputError("This detector reads emotions, and lacks its tagger. Copy it again.")

        from corpusprep.annotation.emotions import tag_table
        from corpusprep.emotion.tagger import Tagger

        return partial(tag_table, tagger=Tagger(self.detector.tagger, self.detector.device))

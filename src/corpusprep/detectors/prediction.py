"""Labelling new texts with a saved detector."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.text import BUILT_IN
from corpusprep.annotation.work import beside
from corpusprep.corpora.frames import frame_records, frame_source, like
from corpusprep.corpora.read import read_records, source_files
from corpusprep.corpora.records import with_annotations
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import progress_bar
from corpusprep.corpora.write import prepare_output, write_output
from corpusprep.curation.junk import is_blank
from corpusprep.detectors.saved import load, read_description
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.features.texts import Texts
from corpusprep.support.code import load_function
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import say

SLICE_ROWS = 2_048  # bounds the frozen layers' output, which takes 768 bytes a token or more


def predict(
    model: str | Path,
    frame: Any,
    text: str | Sequence[str] = "text",
    *,
    device: str = "auto",
    **columns: Any,
) -> Any:
    """Label a pandas or Arrow table with the detector in the folder `model`.

    Returns the same kind of table, row for row, with `predicted` and `p_<label>`, which are null
    for a blank text. `columns` are as in `annotate`.
    """
    source = frame_source(text, columns)
    labelled = Predictor(Path(model), device).label(frame_records(frame, source))
    return like(frame, pa.concat_tables(labelled), source)


def predict_file(model: Path, source: Source, output: Path, device: str) -> int:
    """Return the number of rows."""
    prepare_output(output, source_files(source))
    records, predictor = read_records(source), Predictor(model, device)
    if predictor.variant.adapt:
        say(f"This detector is adapted to {predictor.variant.test}, and suits texts like those.")
    write_output(predictor.label(records), output, {"detector": predictor.variant.name})
    return predictor.rows


class Predictor:
    def __init__(self, folder: Path, device: str) -> None:
        self.device = choose_device(device)
        description = read_description(folder)
        self.fitted = load(folder, description, self.device)
        self.variant, self.rows = description.recipe.variant, 0
        self.texts = Texts(pd.DataFrame(), self.device)
        sides = [name for name in self.variant.sides if name in BUILT_IN]
        self.annotators = [load_function(BUILT_IN[name]) for name in sides]
        if description.tagger:
            self.annotators.append(_tagging(description.tagger, self.device))

    def label(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        with progress_bar("Predicting") as bar:
            for table in tables:
                for start in range(0, len(table), SLICE_ROWS):
                    records = table.slice(start, SLICE_ROWS)
                    yield with_annotations(records, self._predictions(records))
                    self.rows += len(records)
                    bar.update(len(records))

    def _predictions(self, records: pa.Table) -> pa.Table:
        for annotator in self.annotators:
            records = beside(records, [annotator(records)])
        docs, rows = records.to_pandas().assign(target=True), np.arange(len(records))
        self.texts = self.texts.following(docs)
        inputs = self.fitted.recipe.inputs(self.texts)
        said = pa.array(rows, mask=is_blank(docs["text"]).to_numpy())
        return pa.table(self.fitted.predict(inputs, rows)).take(said)


def _tagging(settings: TaggerSettings, device: str) -> Callable[[pa.Table], pa.Table]:
    """A baseline on the eight probabilities needs the very tagger that it was trained with."""
    from corpusprep.emotion.tagger import Tagger, emotion_columns

    tagger = Tagger(settings, device)

    def annotate(docs: pa.Table) -> pa.Table:
        scores = tagger.probabilities(docs["text"].to_pylist())
        return pa.table({"id": docs["id"], **emotion_columns(scores)})

    return annotate

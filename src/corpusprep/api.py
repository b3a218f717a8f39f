"""The Python calls. They run the workflow's own functions, without Snakemake."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpusprep.corpora.frames import frame_records, frame_source, like
from corpusprep.detectors.prediction import Predictor
from corpusprep.detectors.saved import load
from corpusprep.support.devices import choose_device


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
    predictor = Predictor(load(Path(model), choose_device(device)))
    return like(frame, pa.concat_tables(predictor.label(frame_records(frame, source))), source)

"""Reading the saved results back."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.detectors.variant import Variant

SETTINGS = [name for name in Variant().columns() if name != "variant"]
PREDICTED = ["experiment", "variant", "seed", "fold", "corpus", "id"]
PREDICTED += ["group", "unit", "label", "predicted"]


def read_predictions(paths: Sequence[Path]) -> pd.DataFrame:
    """Strings come as categories, since a large sweep repeats each many thousand times."""
    words = ["experiment", "variant", "corpus", "id", "group", "label", "predicted"]
    tables = [pq.read_table(path, columns=PREDICTED, read_dictionary=words) for path in paths]
    frame: pd.DataFrame = pa.concat_tables(tables).to_pandas()
    return frame

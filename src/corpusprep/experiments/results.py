"""Reading the saved results back."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.corpora.formulas import unescape_formula
from corpusprep.detectors.variant import Variant

Row = dict[Any, Any]

SETTINGS = [name for name in Variant().columns() if name != "variant"]
PREDICTED = ["experiment", "variant", "seed", "fold", "corpus", "id"]
PREDICTED += ["group", "unit", "label", "predicted"]
NAMES = ["experiment", "variant", "train", "test", "trainable", "folds", "features", "positive"]


class Predictions:
    """Those of all experiments."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._rows = table.groupby(["experiment", "variant"], observed=True).indices

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "Predictions":
        """Strings come as categories, since a large sweep repeats each many thousand times."""
        words = ["experiment", "variant", "corpus", "id", "group", "label", "predicted"]
        tables = []
        for path in paths:
            shares = [name for name in pq.read_schema(path).names if name.startswith("p_")]
            tables.append(pq.read_table(path, columns=PREDICTED + shares, read_dictionary=words))
        return cls(pa.concat_tables(tables, promote_options="default").to_pandas())

    def of(self, variant: Row) -> pd.DataFrame:
        return self.table.iloc[self._rows[variant["experiment"], variant["variant"]]]


def class_shares(predictions: pd.DataFrame) -> pd.DataFrame:
    """A column for each label. One that a fold's training rows lacked has no probability."""
    shares = predictions.filter(regex="^p_").dropna(axis=1, how="all").fillna(0)
    return shares.rename(columns=lambda name: name.removeprefix("p_"))


def as_rows(table: pd.DataFrame) -> list[Row]:
    """With None for what is missing, so that rows can be compared."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def read_scores(path: Path) -> pd.DataFrame:
    # Only an empty cell is missing: a corpus may well be called NA, or 2020.
    types = dict.fromkeys(NAMES, str)
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=types)
    for name in frame.select_dtypes("str"):
        frame[name] = frame[name].map(unescape_formula, na_action="ignore").astype("str")
    return frame

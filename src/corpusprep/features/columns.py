"""The columns that `features` names: numbers are scaled, and anything else is a category."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.corpora.records import MISSING
from corpusprep.corpora.rows import as_text
from corpusprep.corpora.source import find_feature, fold_case
from corpusprep.curation.splits import Fold
from corpusprep.features.featurizer import Featurizer, learnt, moments
from corpusprep.features.inputs import Inputs
from corpusprep.features.texts import Texts
from corpusprep.support.errors import InputError

PREFIX = "feature "  # keeps a user's column apart from the documents' own
MAX_CATEGORIES = 500  # the commonest
MAX_DEVIATIONS = 10
LIKE_A_NUMBER = r"[-+−$€£]?[\d.,\s]*\d[\d.,\s]*(?:[eE][-+]?\d+)?[%kKM]?"


@dataclass
class Columns(Featurizer):
    names: tuple[str, ...]
    scales: dict[str, list[float]] = learnt(dict)  # a numeric column's mean and deviation
    categories: dict[str, list[str]] = learnt(dict)

    def fit(self, texts: Texts, fold: Fold) -> None:
        training = texts.docs.iloc[fold.train]
        for name in self.names:
            cells = training[PREFIX + name].dropna()
            if cells.empty:
                raise InputError(f"`features`: the column {name!r} is empty in all training rows.")
            is_declared, cells = cells.dtype == "category", cells.astype(str)
            if not is_declared and cells.str.fullmatch(LIKE_A_NUMBER).mean() > 0.5:
                numbers = _numbers(training, name)
                mean, deviation = moments(numbers[~np.isnan(numbers), None])
                self.scales[name] = [*mean, *deviation]
            else:
                counts = cells.map(fold_case).value_counts()
                self.categories[name] = sorted(counts[counts > 1].index[:MAX_CATEGORIES])
                if not self.categories[name]:
                    raise InputError(
                        f"`features`: no value of {name!r}, such as {cells.iloc[0]!r}, comes twice "
                        "in the training rows. Give numbers or categories; for dates, use `date`."
                    )

    def transform(self, texts: Texts) -> Inputs:
        """A missing number is the mean, and is marked. An unknown category is none of them."""
        columns = []
        for name in self.names:
            cells = texts.docs[PREFIX + name]
            columns.append(cells.isna().to_numpy())
            if name in self.scales:
                mean, deviation = self.scales[name]
                scaled = np.nan_to_num((_numbers(texts.docs, name) - mean) / deviation)
                columns.append(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))
            else:
                known = pd.Index(self.categories[name])
                codes = known.get_indexer(cells.astype(str).map(fold_case, na_action="ignore"))
                columns.append(codes[:, None] == np.arange(len(known)))
        return Inputs(features=np.column_stack([c.astype(np.float32) for c in columns]))


def feature_cells(corpus: pd.DataFrame, names: Sequence[str], holder: str) -> pd.DataFrame:
    """The columns for `Columns`, as text, so that a CSV and a typed table give the same."""
    cells = {}
    for name in names:
        column = corpus[find_feature(name, list(corpus.columns), holder)]
        if pd.api.types.is_datetime64_any_dtype(column):
            column = column.map(pd.Timestamp.timestamp, na_action="ignore")
        elif pd.api.types.is_timedelta64_dtype(column):
            column = column.dt.total_seconds()
        values = column.astype(object).where(column.notna(), None).tolist()
        if any(isinstance(value, list | dict | np.ndarray) for value in values):
            raise InputError(f"`features`: {name!r} holds lists. Give numbers or categories.")
        spelt = pd.Series(list(map(as_text, values)), corpus.index, "str").str.strip()
        cells[PREFIX + name] = spelt.mask(spelt.isin(MISSING)).astype(
            "category" if column.dtype == "category" else "str"
        )
    return pd.DataFrame(cells, corpus.index)


def _numbers(docs: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """Counts have long tails, which arcsinh draws in as a logarithm would, for either sign."""
    cells = docs[PREFIX + name].astype(str)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    unreadable = np.flatnonzero(cells.notna() & ~np.isfinite(numbers))
    if len(unreadable):
        row = docs.iloc[unreadable[0]]
        raise InputError(
            f"`features`: the column {name!r} is numeric, but the row with id {row['id']} has "
            f"{row[PREFIX + name]!r}. Write it like 1234.5, or leave the cell empty."
        )
    return np.arcsinh(numbers)

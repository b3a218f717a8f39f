"""A bounded sample of an annotated corpus, for the audit and the report."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from corpusprep.corpora.store import group_sizes, read_tables
from corpusprep.support.hashing import text_keys


def sample_corpus(path: Path, limit: int) -> tuple[pd.DataFrame, int]:
    """Return about `limit` rows, or all, and the corpus's size. Exact duplicates stay together."""
    rows, tables = sum(group_sizes(path)), read_tables(path)
    if rows > limit:
        tables = (t.filter(_is_drawn(t["text_norm"].to_pylist(), limit / rows)) for t in tables)
    return _bounded(pa.concat_tables(tables).to_pandas(), limit), rows


def sample_frame(corpus: pd.DataFrame, limit: int) -> pd.DataFrame:
    if len(corpus) > limit:
        corpus = corpus[_is_drawn(corpus["text_norm"].fillna("").tolist(), limit / len(corpus))]
    return _bounded(corpus, limit)


def _is_drawn(texts: list[str], share: float) -> NDArray[np.bool_]:
    return text_keys(texts) < share * 2**64


def _bounded(docs: pd.DataFrame, limit: int) -> pd.DataFrame:
    """One text may fill most of a corpus."""
    docs = docs.sample(limit, random_state=0) if len(docs) > 2 * limit else docs
    return docs.reset_index(drop=True)

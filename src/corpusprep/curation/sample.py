"""A bounded sample of an annotated corpus, for the audit and the report."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.corpora.store import group_sizes, read_tables
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import text_keys


def sample_corpus(path: Path, limit: int) -> tuple[pd.DataFrame, int]:
    """Return about `limit` rows, or all, and the corpus's size. Exact duplicates stay together."""
    try:
        annotated = {"text_norm", "duplicate_of"} <= set(pq.read_schema(path).names)
    except (OSError, pa.ArrowException):
        annotated = False
    if not annotated:
        raise InputError(
            f"{path} is not an annotated corpus. Make one with "
            "`corpusprep annotate INPUT -o CORPUS.parquet`."
        )
    rows = sum(group_sizes(path))
    tables = read_tables(path)
    if rows > limit:
        bound = limit / rows * 2**64
        tables = (t.filter(text_keys(t["text_norm"].to_pylist()) < bound) for t in tables)
    frame = pa.concat_tables(tables).to_pandas()
    # One text may fill most of a corpus.
    if len(frame) > 2 * limit:
        frame = frame.sample(limit, random_state=0, ignore_index=True)
    return frame, rows

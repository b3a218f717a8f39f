"""An annotated corpus that a Python call is given. A table in memory may have been edited."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.corpora.frames import as_strings
from corpusprep.corpora.source import LEADING_COLUMNS
from corpusprep.corpora.store import read_provenance
from corpusprep.curation.curate import curated, with_curation
from corpusprep.curation.documents import CURATED
from corpusprep.curation.duplicates import duplicate_clusters
from corpusprep.support.errors import InputError, say

Corpus: TypeAlias = pd.DataFrame | pa.Table | Path


def is_annotated(corpus: Corpus) -> bool:
    if isinstance(corpus, Path):
        try:
            names = pq.read_schema(corpus).names
        except (OSError, pa.ArrowException):
            return False
    else:
        names = corpus.column_names if isinstance(corpus, pa.Table) else corpus.columns
    return {"id", "text", "text_norm", "duplicate_of"} <= set(names)


def as_frame(corpus: Corpus) -> pd.DataFrame:
    if isinstance(corpus, Path):
        corpus = pq.read_table(corpus)
    return corpus.to_pandas() if isinstance(corpus, pa.Table) else corpus


def as_curated(given: Corpus, rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """`rows` are from `given`. A file that still has our metadata has not been through pandas."""
    provenance = read_provenance(given) if isinstance(given, Path) else {}
    if "own_splits" in provenance:
        return curated(rows, provenance["own_splits"])
    return _rechecked(rows, name)


def _rechecked(corpus: pd.DataFrame, name: str) -> pd.DataFrame:
    """Its own columns hold, unless an edit would let its folds leak."""
    roles = corpus.reindex(columns=[*LEADING_COLUMNS, "text", "text_norm"])
    strings = {role: pd.array(as_strings(roles[role]), "str") for role in roles}
    corpus = corpus.assign(**strings).fillna({"text": "", "text_norm": ""}).reset_index(drop=True)
    repeated = corpus["id"][corpus["id"].duplicated() | corpus["id"].isna()]
    if len(repeated):
        raise InputError(
            f"In {name}, the id {repeated.iloc[0]} is empty or repeated. To pool corpora, pass "
            '{"a": a, "b": b} with train="a+b".'
        )
    was_curated = set(CURATED) <= set(corpus.columns)
    corpus = curated(corpus)
    if not was_curated:
        return corpus

    usable = corpus[corpus["label"].notna() & corpus["junk_reason"].isna()]
    folds = usable["cv_fold"].fillna(-1)
    split_was_edited = ((usable["split"] == "test") != (folds == 0)).any()
    corpus["own_split"] = own = bool(corpus["own_split"].all() or split_was_edited)
    clusters = corpus["duplicate_cluster"].groupby(duplicate_clusters(corpus["duplicate_key"]))
    has_new_duplicates = (clusters.nunique(dropna=False) > 1).any()
    groups_straddle = not own and (folds.groupby(usable["group"]).nunique() > 1).any()
    if has_new_duplicates or groups_straddle:
        say(f"Curating {name} again, since rows or groups were added after it was annotated.")
        return with_curation(corpus, own)
    return corpus

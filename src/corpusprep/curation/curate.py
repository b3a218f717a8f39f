"""The columns that look at the whole corpus: junk, duplicates, folds and splits."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from corpusprep.corpora.source import SPLITS
from corpusprep.curation.design import Design
from corpusprep.curation.documents import CURATED, as_documents
from corpusprep.curation.duplicates import duplicate_clusters, duplicate_key
from corpusprep.curation.junk import body_hashes, junk_reasons
from corpusprep.curation.splits import hashed_split, make_folds


def curate(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """From records with `text_norm`, whose `split` is their own or null, to documents.

    Of the texts, only `duplicate_key` is held in memory.
    """
    parts = []
    for frame in frames:
        keys = {"duplicate_key": duplicate_key(frame), "body": body_hashes(frame["text"].tolist())}
        parts.append(frame.drop(columns=["text", "text_norm"]).assign(**keys))
    corpus = pd.concat(parts, ignore_index=True)
    corpus["own_split"] = own_splits = corpus["split"].notna().any()
    corpus["junk_reason"] = junk_reasons(corpus["body"])
    clusters = duplicate_clusters(corpus["duplicate_key"])
    corpus["duplicate_cluster"] = corpus["id"].groupby(clusters).transform("first")

    docs = as_documents({Design().train: corpus})
    # Without labels there is nothing to test, and the hashed split stays.
    folds = make_folds(docs, Design()) if docs["label"].notna().any() else []
    docs["cv_fold"] = pd.Series(pd.NA, docs.index, "Int64")
    for number, fold in enumerate(folds):
        docs.loc[fold.test, "cv_fold"] = number
    if folds and not own_splits:
        for split in SPLITS:
            docs.loc[getattr(folds[0], split), "split"] = split
    return docs


def hashed_splits(records: pd.DataFrame) -> list[str]:
    return list(map(hashed_split, records["group"].fillna(records["text_norm"]).tolist()))


def curated(corpus: pd.DataFrame, own_splits: bool | None = None) -> pd.DataFrame:
    """An annotated corpus with `duplicate_key`, and with the curated columns if it lacks them."""
    if set(CURATED) <= set(corpus.columns):
        return corpus.assign(duplicate_key=duplicate_key(corpus))
    # It had no labels or is in format 1, so a column of one of those names is the input's.
    corpus = corpus.rename(columns={name: f"source_{name}" for name in CURATED})
    if own_splits is None:
        splits, texts = corpus["split"].tolist(), corpus["text_norm"].tolist()
        # A user may have added the groups since the splits were hashed.
        own_splits = splits != hashed_splits(corpus) and splits != list(map(hashed_split, texts))
    return with_curation(corpus, own_splits)


def with_curation(corpus: pd.DataFrame, own_splits: bool) -> pd.DataFrame:
    records = corpus.filter(["id", "label", "split", "group", "text", "text_norm"])
    if not own_splits:
        records["split"] = pd.Series(np.nan, records.index, "str")
    docs = curate([records]).set_axis(corpus.index)
    replaced = ["split"] if records["label"].notna().any() else []
    return corpus.assign(**docs[[*replaced, *CURATED, "duplicate_key"]])

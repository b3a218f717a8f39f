"""The columns that look at the whole corpus: junk, duplicates, stories, folds and splits."""

import numpy as np
import pandas as pd

from corpusprep.corpora.source import SPLITS
from corpusprep.curation.design import Design
from corpusprep.curation.documents import CURATED, as_documents
from corpusprep.curation.repeats import find_repeats, text_column
from corpusprep.curation.splits import Fold, make_folds
from corpusprep.support.errors import say

FEW_ROWS = 20  # too few to train on, so their folds need no comment


def curate(records: pd.DataFrame, repeats: pd.DataFrame) -> pd.DataFrame:
    """From records whose `split` is their own or null, and their `find_repeats`, to documents."""
    ids, own_splits = records["id"].array, bool(records["split"].notna().any())
    reasons = pd.Series(np.nan, records.index, "str").mask(repeats["boilerplate"], "boilerplate")
    corpus = records.assign(
        own_split=own_splits,
        junk_reason=reasons.mask(repeats["blank"], "blank"),
        duplicate_cluster=ids.take(repeats["cluster"]),
        story_cluster=ids.take(repeats["story"]),
        duplicate_of=ids.take(
            repeats["exact"].mask(repeats["exact"] == repeats.index, -1), allow_fill=True
        ),
    )
    docs = as_documents({Design().train: corpus})
    # Without labels there is nothing to test, and the hashed split stays.
    folds = make_folds(docs, Design()) if docs["label"].notna().any() else []
    docs["cv_fold"] = pd.Series(pd.NA, docs.index, "Int64")
    for number, fold in enumerate(folds):
        docs.loc[fold.test, "cv_fold"] = number
    if folds and not own_splits:
        for split in SPLITS:
            docs.loc[getattr(folds[0], split), "split"] = split
        _explain_stories(docs, folds)
    return docs


def with_curation(corpus: pd.DataFrame, own_splits: bool, stories: bool) -> pd.DataFrame:
    """An annotated corpus in memory, with the curated columns made anew."""
    records = corpus[["id", "label", "split", "group"]].reset_index(drop=True)
    if not own_splits:
        records["split"] = pd.Series(np.nan, records.index, "str")
    docs = curate(records, find_repeats([text_column(corpus)], stories)).set_axis(corpus.index)
    replaced = ["split"] if records["label"].notna().any() else []
    return corpus.assign(**docs[[*replaced, *CURATED, "duplicate_of"]])


def _explain_stories(docs: pd.DataFrame, folds: list[Fold]) -> None:
    usable = docs[docs["label"].notna() & docs["junk_reason"].isna()]
    ungrouped = usable[usable["group"].isna()]
    if len(ungrouped) < FEW_ROWS:
        return
    if (ungrouped.groupby("story_cluster")["unit"].nunique() > 1).any():
        say(
            "One story holds most of the rows, or most of a label's, so it is split by duplicates "
            "alone, and scores may flatter. Add rows from other stories, or give a `group`."
        )
    for label, rows in ungrouped.groupby("label"):
        tested = rows["cv_fold"].nunique()
        if tested < len(folds) and rows["unit"].nunique() < rows["cluster"].nunique():
            say(
                f"The label {label!r} is tested in {tested} of {len(folds)} folds, since its rows "
                f"lie in {rows['unit'].nunique()} stories, which stay whole."
            )

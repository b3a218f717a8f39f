"""An annotated corpus that a command or a call is given: ours as written, or perhaps edited."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.corpora.frames import GivenTable, as_strings
from corpusprep.corpora.source import ROLES
from corpusprep.corpora.store import read_provenance
from corpusprep.curation.curate import with_curation
from corpusprep.curation.documents import CURATED, number_groups
from corpusprep.curation.repeats import find_repeats, text_column
from corpusprep.curation.splits import hashed_split, hashed_splits
from corpusprep.support.errors import InputError, say

Annotated: TypeAlias = pd.DataFrame | pa.Table | Path  # noqa: UP040 (isinstance takes no `type`)


def is_annotated(corpus: Annotated) -> bool:
    if isinstance(corpus, Path):
        try:
            names = pq.read_schema(corpus).names
        except (OSError, pa.ArrowException):
            return False
    else:
        names = corpus.column_names if isinstance(corpus, pa.Table) else corpus.columns
    return {"id", "text", "text_norm"} <= set(names)


def check_annotated(corpus: Annotated) -> None:
    if isinstance(corpus, Path) and not corpus.exists():
        raise InputError(f"{corpus} does not exist. Give the output of `corpusprep annotate`.")
    if not is_annotated(corpus):
        raise InputError(
            f"{corpus} is not an annotated corpus. Make one with "
            "`corpusprep annotate INPUT -o CORPUS.parquet`."
        )


def as_frame(corpus: Annotated) -> pd.DataFrame:
    if isinstance(corpus, Path):
        corpus = pq.read_table(corpus)
    return corpus.to_pandas() if isinstance(corpus, pa.Table) else corpus


def written_provenance(corpus: Annotated) -> dict:
    """Empty unless it is a file as we wrote it: pandas drops our metadata."""
    provenance = read_provenance(corpus) if isinstance(corpus, Path) else {}
    return provenance if "own_splits" in provenance else {}


def curated(
    rows: pd.DataFrame, provenance: dict, stories_without_labels: bool = False
) -> pd.DataFrame:
    """Rows of an annotated corpus, with curated columns that fit them.

    Its own stand, unless it lacks them (it had no labels, or is in format 1) or an edit has made
    them stale.
    """
    rows = rows if provenance else _tidied(rows)
    if not set(CURATED) <= set(rows.columns):
        own_splits = provenance["own_splits"] if provenance else _has_own_splits(rows)
        stories = stories_without_labels or bool(rows["label"].notna().any())
        stories &= provenance.get("settings", {}).get("stories", True)
        if provenance:  # so a column of one of these names is the input's
            rows = rows.rename(columns={name: f"source_{name}" for name in CURATED})
        return with_curation(rows, own_splits, stories)
    if provenance:
        return rows
    rows["own_split"] = own_splits = _has_own_splits(rows)
    if not _is_stale(rows, own_splits):
        return rows
    say("Curating the table again, since it has rows, labels or groups that its folds do not know.")
    had_stories = not rows["story_cluster"].equals(rows["duplicate_cluster"])
    return with_curation(rows, own_splits, had_stories or len(rows) > rows["cv_fold"].count())


def _tidied(corpus: pd.DataFrame) -> pd.DataFrame:
    """With its roles read as a file's are, and our columns in our types."""
    corpus = corpus.rename(columns=str).reset_index(drop=True)
    if not corpus.columns.is_unique:
        name = corpus.columns[corpus.columns.duplicated()][0]
        raise InputError(f"The table has two columns called {name!r}. Rename one.")
    given = GivenTable(corpus.filter([*ROLES, "text"]), "text", {})
    roles = pa.concat_tables(given.records(with_carried=False)).to_pandas()
    texts = corpus.filter(["text_norm", "junk_reason", *GivenTable.ID_COLUMNS])
    corpus = corpus.assign(**roles, **{n: pd.array(as_strings(texts[n]), "str") for n in texts})
    unannotated = corpus["text_norm"].isna() & corpus["text"].str.contains("[A-Za-z]{2} [A-Za-z]")
    if unannotated.any():
        raise InputError(
            f"The row with id {corpus['id'][unannotated].iloc[0]} has no `text_norm`. "
            "Join the tables first, and then annotate them."
        )
    if "cv_fold" in corpus:
        corpus["cv_fold"] = pd.to_numeric(corpus["cv_fold"], errors="coerce").astype("Int64")
    return corpus.fillna({"text_norm": ""})


def _has_own_splits(corpus: pd.DataFrame) -> bool:
    """A `split` that we made and the user then changed counts as the corpus's own."""
    if "own_split" not in corpus:  # a user may have added the groups since it was hashed
        splits, texts = corpus["split"].tolist(), corpus["text_norm"].tolist()
        is_hashed = splits == hashed_splits(corpus) or splits == list(map(hashed_split, texts))
        return not is_hashed and bool(corpus["split"].notna().any())
    if corpus["own_split"].astype(bool).all():
        return True
    rows = corpus.dropna(subset=["label", "split"])
    return "cv_fold" in rows and bool(
        ((rows["split"] == "test") != (rows["cv_fold"].fillna(-1) == 0)).any()
    )


def _is_stale(corpus: pd.DataFrame, own_splits: bool) -> bool:
    if "duplicate_of" not in corpus:
        return True
    clusters = find_repeats([text_column(corpus)], stories=False)["cluster"]
    if (corpus["duplicate_cluster"].groupby(clusters).nunique(dropna=False) > 1).any():
        return True
    usable = corpus[corpus["label"].notna() & corpus["junk_reason"].isna()]
    # The first fold leaves out only rows that have duplicates.
    placed = usable["split"].notna() | usable["cv_fold"].notna()
    alone = ~corpus["duplicate_cluster"].duplicated(keep=False) & corpus["duplicate_of"].isna()
    groups = pd.Series(number_groups(pd.factorize(corpus["group"])[0]), corpus.index)
    folds = usable["cv_fold"][placed].fillna(-1).groupby(groups[groups >= 0]).nunique()
    return not own_splits and bool((~placed & alone[usable.index]).any() or (folds > 1).any())

"""Which rows an export keeps, in which split, and why the others go. It works on numbers alone."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.corpora.source import SPLITS
from corpusprep.curation.duplicates import Codes, first_rows
from corpusprep.curation.keys import ENDS_IN_DOTS, RETWEET
from corpusprep.curation.repeats import find_repeats
from corpusprep.curation.splits import TEST, VALID, whole_unit_splits
from corpusprep.support.hashing import text_keys

# Yields a corpus's columns of these names, a part at a time.
Reader = Callable[[Sequence[str]], Iterator[pa.Table]]

REASONS = ("blank", "boilerplate", "unlabelled", "two_labels", "duplicate", "no_split", "group")


def select_rows(
    read: Reader, is_curated: bool, own_splits: bool, stories: bool
) -> tuple[pd.DataFrame, bool]:
    """A row for each of the corpus's: its `split`, or else its `reason` and the `kept` row.

    All three are places: in SPLITS, in REASONS and in the corpus. -1 is none. Also returns whether
    any story was found.
    """
    if is_curated:
        rows = _stored_repeats(read)
    else:
        rows = find_repeats((part["text"] for part in read(["text"])), stories)
    rows["label"], rows["group"] = _numbered(read, "label"), _numbered(read, "group")
    rows["split"] = _gathered(
        read, "split", lambda c: pc.index_in(c, pa.array(SPLITS)).fill_null(-1)
    )
    reasons = np.full(len(rows), -1, np.int8)

    def remove(reason: str, which: "pd.Series[bool] | np.ndarray") -> None:
        reasons[np.asarray(which) & (reasons < 0)] = REASONS.index(reason)

    remove("blank", rows["blank"])
    remove("boilerplate", rows["boilerplate"])
    remove("unlabelled", (rows["label"] < 0) & (rows["label"] >= 0).any())
    repeated = rows[(reasons < 0) & (np.bincount(rows["exact"])[rows["exact"]] > 1)]
    labels = repeated.groupby("exact")["label"].nunique()
    remove("two_labels", rows["exact"].isin(labels.index[labels > 1]))

    kept = _kept_rows(read, rows, reasons < 0)
    remove("duplicate", kept != np.arange(len(rows)))
    splits = rows["split"].to_numpy(np.int8, copy=True)
    if own_splits:
        remove("no_split", splits < 0)
        for later in (TEST, VALID):
            groups = rows["group"][(reasons < 0) & (splits == later) & (rows["group"] >= 0)]
            remove("group", (splits < later) & rows["group"].isin(groups))
    else:
        splits = whole_unit_splits(rows, reasons < 0)
    splits[reasons >= 0] = -1
    has_kept = (reasons == REASONS.index("duplicate")) & (reasons[kept] < 0)
    selected = {"split": splits, "reason": reasons, "kept": np.where(has_kept, kept, -1)}
    return pd.DataFrame(selected), bool((rows["story"] != rows["cluster"]).any())


def _kept_rows(read: Reader, rows: pd.DataFrame, usable: np.ndarray) -> Codes:
    """Of each cluster: one from the latest split, a whole original before a retweet, the first."""
    is_copy = _gathered(
        read, "text", lambda c: pc.match_substring_regex(c, f"{RETWEET}|{ENDS_IN_DOTS}")
    )
    clusters = rows["cluster"].to_numpy()
    crowded = np.flatnonzero(usable & (np.bincount(clusters)[clusters] > 1))
    order = crowded[np.lexsort((is_copy[crowded], -rows["split"].to_numpy()[crowded]))]
    kept = np.arange(len(rows))
    if len(order):
        kept[order] = order[first_rows(clusters[order])]
    return kept


def _stored_repeats(read: Reader) -> pd.DataFrame:
    """The curated columns, as `find_repeats` gives them."""
    exact = [_hashed(pc.coalesce(p["duplicate_of"], p["id"])) for p in read(["id", "duplicate_of"])]
    blank = _gathered(read, "junk_reason", lambda c: pc.equal(c, "blank").fill_null(False))
    return pd.DataFrame(
        {
            "blank": blank,
            "boilerplate": _gathered(read, "junk_reason", pc.is_valid) & ~blank,
            "exact": first_rows(np.concatenate(exact)),
            "cluster": first_rows(_gathered(read, "duplicate_cluster", _hashed)),
            "story": first_rows(_gathered(read, "story_cluster", _hashed)),
        }
    )


def _numbered(read: Reader, name: str) -> np.ndarray:
    """-1 where it is null."""
    known = _gathered(read, name, pc.is_valid)
    numbers = np.full(len(known), -1, np.int32)
    numbers[known] = pd.factorize(_gathered(read, name, lambda c: _hashed(c.drop_null())))[0]
    return numbers


def _gathered(read: Reader, name: str, convert: Callable[[pa.ChunkedArray], object]) -> np.ndarray:
    return np.concatenate([np.asarray(convert(part[name])) for part in read([name])])


def _hashed(column: pa.ChunkedArray) -> np.ndarray:
    return text_keys(column.to_pylist())

"""The annotation step that sees the whole corpus. One without labels streams through it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpusprep.annotation.markup import visible_text
from corpusprep.annotation.normalize import normalize
from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.source import ROLES
from corpusprep.corpora.store import (
    group_sizes,
    read_provenance,
    read_tables,
    with_progress,
    write_tables,
)
from corpusprep.curation.curate import curate
from corpusprep.curation.documents import CURATED
from corpusprep.curation.history import History
from corpusprep.curation.keys import duplicate_keys, without_retweet_prefix
from corpusprep.curation.repeats import find_repeats
from corpusprep.curation.splits import hashed_splits, history_parts
from corpusprep.support.errors import say


def curate_corpus(work: WorkFolder) -> None:
    own_splits = _has_values(work, "split")
    if own_splits and {"own_split", "cv_fold"} <= set(pq.read_schema(work.records).names):
        say(
            'The input is an earlier output, whose `split` is kept. For new folds, set split to "".'
        )
    tables = _labelled(work) if _has_values(work, "label") else _unlabelled(work, own_splits)
    tables = with_progress(tables, "Curating", work.rows())
    write_tables(tables, work.side_table("curate"), {"own_splits": own_splits})


def _labelled(work: WorkFolder) -> Iterator[pa.Table]:
    stories = read_provenance(work.records)["settings"]["stories"]
    repeats = find_repeats((docs["text"] for docs in read_tables(work.records, ["text"])), stories)
    docs = curate(pa.concat_tables(read_tables(work.records, ROLES)).to_pandas(), repeats)
    columns = docs[["id", "split", *CURATED]].assign(
        **_history(docs), duplicate_of=docs["duplicate_of"]
    )
    table, start = pa.Table.from_pandas(columns), 0
    types = [pa.string() if kind == pa.large_string() else kind for kind in table.schema.types]
    table = table.cast(pa.schema(zip(table.column_names, types, strict=True)))
    for size in group_sizes(work.records):
        yield table.slice(start, size)
        start += size


def _history(docs: pd.DataFrame) -> dict[str, np.ndarray]:
    if docs["speaker"].isna().all():
        return {}
    usable = (docs["split"] == "train") & docs["label"].notna() & docs["junk_reason"].isna()
    docs = docs.assign(part=history_parts(docs, np.flatnonzero(usable)))
    labels = sorted(docs["label"][usable].unique())
    shares = History(docs[usable]).shares(docs, labels)
    return {f"history_{label}": shares[:, column] for column, label in enumerate(labels)}


def _unlabelled(work: WorkFolder, own_splits: bool) -> Iterator[pa.Table]:
    """One pass finds the rows that share their words, and a second looks closely at those."""
    hashes = list(map(_word_hashes, work.read(["normalize"], ["id", "text"])))
    ranked = np.sort(np.concatenate(hashes))
    repeated = np.unique(ranked[1:][ranked[1:] == ranked[:-1]])
    del ranked
    first_ids: dict[int, str] = {}
    groups = work.read(["normalize"], ["id", "split", "group", "text"])
    for docs, words in zip(groups, hashes, strict=True):
        earlier: list[str | None] = [None] * len(docs)
        rows = np.flatnonzero(repeated.searchsorted(words, "right") > repeated.searchsorted(words))
        exact = duplicate_keys(visible_text(docs["text"].take(rows)))[1] if len(rows) else []
        for row, own, key in zip(rows, docs["id"].take(rows).to_pylist(), exact, strict=True):
            earlier[row] = first_ids.get(key)
            first_ids.setdefault(key, own)
        splits = (
            docs["split"] if own_splits else hashed_splits(docs.drop_columns("text").to_pandas())
        )
        columns = {"id": docs["id"], "split": splits, "duplicate_of": earlier}
        yield pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string())))


def _word_hashes(docs: pa.Table) -> NDArray[np.int64]:
    """Exact duplicates share theirs. They hold within one process only."""
    hashes = np.fromiter(map(hash, docs["text_norm"].to_pylist()), np.int64)
    is_retweet = pc.match_substring_regex(docs["text_norm"], "^[rm]t( |$)").to_numpy()
    if is_retweet.any():
        retweets = docs.filter(is_retweet)
        own = {"id": retweets["id"], "text": without_retweet_prefix(visible_text(retweets["text"]))}
        hashes[is_retweet] = list(map(hash, normalize(pa.table(own))["text_norm"].to_pylist()))
    return hashes


def _has_values(work: WorkFolder, column: str) -> bool:
    return any(docs[column].null_count < len(docs) for docs in read_tables(work.records, [column]))

"""What depends on the whole corpus: `split`, `duplicate_of` and the speakers' history."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.annotation.sides import Work
from corpusprep.annotators.history import history_fold, speaker_history
from corpusprep.corpora.splits import hashed_split
from corpusprep.corpora.store import group_sizes, read_tables, write_tables
from corpusprep.hashing import text_keys


def assign_splits(work: Work) -> None:
    given, has_speakers = (_has_values(work, column) for column in ("split", "speaker"))
    keys, splits, folds = [], [], []
    for docs in work.read(["normalize"], ["id", "split", "group"]):
        texts = docs["text_norm"].to_pylist()
        units = [
            group or text for group, text in zip(docs["group"].to_pylist(), texts, strict=True)
        ]
        keys.append(text_keys(texts))
        split = docs["split"] if given else pa.chunked_array([list(map(hashed_split, units))])
        splits.append(split.combine_chunks().dictionary_encode())
        if has_speakers:
            folds.append(np.fromiter(map(history_fold, units), np.int8))

    _, firsts, inverse = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
    originals = firsts[inverse]
    del keys, firsts, inverse
    ids = pq.read_table(work.records, columns=["id"])["id"].cast(pa.large_string()).combine_chunks()
    history = _history(work, pa.chunked_array(splits), np.concatenate(folds)) if folds else {}

    def tables() -> Iterator[pa.Table]:
        start = 0
        for size, split in zip(group_sizes(work.records), splits, strict=True):
            rows = np.arange(start, start + size)
            earlier = pa.array(originals[rows], mask=originals[rows] == rows)
            columns = {"id": ids.take(rows), "split": split, "duplicate_of": ids.take(earlier)}
            texts = {name: column.cast(pa.string()) for name, column in columns.items()}
            yield pa.table(texts | {name: shares[rows] for name, shares in history.items()})
            start += size

    write_tables(tables(), work.side("splits"), {"own_splits": given})


def _has_values(work: Work, column: str) -> bool:
    return any(docs[column].null_count < len(docs) for docs in read_tables(work.records, [column]))


def _history(work: Work, splits: pa.ChunkedArray, folds: np.ndarray) -> dict[str, np.ndarray]:
    rows: pd.DataFrame = pa.concat_tables(
        read_tables(work.records, ["speaker", "label", "date"])
    ).to_pandas(strings_to_categorical=True)
    training = ((splits.to_pandas() == "train") & rows["label"].notna()).to_numpy()
    rows["fold"] = np.where(training, folds, -1)
    labels = sorted(rows["label"][training].unique())
    shares = speaker_history(rows[training], rows, labels)
    return {f"history_{label}": shares[:, index] for index, label in enumerate(labels)}

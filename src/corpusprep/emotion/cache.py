"""Tagging each distinct text once, across batches, shards and runs."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpusprep.emotion.tagger import Floats, Tagger
from corpusprep.support.files import atomic
from corpusprep.support.hashing import Keys, digest

# Part of the cache's name. Give it a new value whenever the same tagger and settings give a text
# other scores (through a change to `visible_text` or `plain_words` too), and
# never otherwise: users then tag every text again. A test holds it to the scores.
TAGS_VERSION = "2"
SAVE_EVERY = 8_192  # texts: the most that a killed job loses


def cache_folder(tagger: Tagger, tags: Path) -> Path:
    return tags / digest([tagger.identity, tagger.embeddings, TAGS_VERSION])


def save_scores(folder: Path, keys: Keys, scores: Floats) -> None:
    vectors = pa.FixedSizeListArray.from_arrays(scores.ravel(), scores.shape[1])
    with atomic(folder / f"{uuid.uuid4().hex}.parquet") as partial:
        table = pa.table({"key": keys, "scores": vectors})
        pq.write_table(table, partial, use_dictionary=False, compression="none")


class TagCache:
    """The scores of the rows whose texts have these `keys`, as far as any run has saved them."""

    def __init__(self, tagger: Tagger, folder: Path, keys: Keys) -> None:
        self.folder = cache_folder(tagger, folder)
        self.keys, self.first_rows, self.places = np.unique(
            keys, return_index=True, return_inverse=True
        )
        self.known = np.zeros(len(self.keys), bool)
        self.scores = np.full((len(self.keys), tagger.width), np.nan, np.float32)
        for path in sorted(self.folder.glob("*.parquet")) if len(keys) else []:
            # The texts of a damaged file are tagged again.
            with suppress(OSError, pa.ArrowException), pq.ParquetFile(path) as file:
                saved = file.read(["key"])["key"].to_numpy()
                if self._find(saved)[1].any():
                    scores = file.read(["scores"])["scores"].combine_chunks().flatten().to_numpy()
                    self._remember(saved, scores.reshape(len(saved), -1))

    def new_rows(self) -> NDArray[np.bool_]:
        """Marks the first row of each text that has no scores yet."""
        is_new = np.zeros(len(self.places), bool)
        is_new[self.first_rows[~self.known]] = True
        return is_new

    def add(self, keys: Keys, parts: Iterable[Floats]) -> Iterator[int]:
        """Keep the scores of these keys as they come, and yield the size of each part."""
        pending: list[Floats] = []
        saved = done = 0
        for scores in parts:
            pending.append(scores)
            done += len(scores)
            if done - saved >= SAVE_EVERY or done == len(keys):
                unsaved = np.concatenate(pending)
                self._remember(keys[saved:done], unsaved)
                save_scores(self.folder, keys[saved:done], unsaved)
                pending, saved = [], done
            yield len(scores)

    def scores_of(self, rows: slice) -> Floats:
        return self.scores[self.places[rows]]

    def _find(self, keys: Keys) -> tuple[np.ndarray, np.ndarray]:
        """Where each key would be among ours, and whether it is."""
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return rows, self.keys[rows] == keys

    def _remember(self, keys: Keys, scores: Floats) -> None:
        rows, wanted = self._find(keys)
        self.scores[rows[wanted]] = scores[wanted]
        self.known[rows[wanted]] = True

"""Tagging each distinct text once, across batches, shards and runs."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.tagger import Floats, Tagger
from corpusprep.support.files import atomic
from corpusprep.support.hashing import Keys, digest, text_keys

# Part of the cache's name. Give it a new value whenever the same tagger and settings give a text
# other scores, and never otherwise: users then tag every text again. A test holds it to the scores.
TAGS_VERSION = "87ac54a8c9b10094"
SAVE_EVERY = 8_192  # texts: the most that a killed job loses


def cache_folder(tagger: Tagger, tags: Path) -> Path:
    return tags / digest([tagger.identity, tagger.embeddings, TAGS_VERSION])


def save_scores(folder: Path, keys: Keys, scores: Floats) -> None:
    vectors = pa.FixedSizeListArray.from_arrays(scores.ravel(), scores.shape[1])
    with atomic(folder / f"{uuid.uuid4().hex}.parquet") as partial:
        pq.write_table(pa.table({"key": keys, "scores": vectors}), partial)


class TagCache:
    """The scores of the texts with these `keys`, as far as any run with this tagger saved them."""

    def __init__(self, tagger: Tagger, folder: Path, keys: Keys) -> None:
        self.tagger = tagger
        self.folder = cache_folder(tagger, folder)
        self.keys = np.unique(keys)
        self.known = np.zeros(len(self.keys), bool)
        self.scores = np.full((len(self.keys), len(PLUTCHIK)), np.nan, np.float32)
        self.tagged = 0
        for path in sorted(self.folder.glob("*.parquet")) if len(keys) else []:
            # The texts of a damaged file are tagged again.
            with suppress(OSError, pa.ArrowException), pq.ParquetFile(path) as file:
                saved = file.read(["key"])["key"].to_numpy()
                if self._find(saved)[1].any():
                    scores = file.read(["scores"])["scores"].combine_chunks().flatten().to_numpy()
                    scores = scores.reshape(len(saved), -1)
                    tagged = ~np.isnan(scores).all(axis=1)
                    self._remember(saved[tagged], scores[tagged])

    def score(self, texts: Sequence[str], advance: Callable[[int], object]) -> Floats:
        """Return a row for each text, NaN for a blank one, and call `advance` as rows get done."""
        rows = np.searchsorted(self.keys, text_keys(texts))
        unknown = np.flatnonzero(~self.known[rows])
        fresh = list(dict.fromkeys(texts[i] for i in unknown.tolist() if texts[i].strip()))
        advance(len(texts) - len(fresh))
        pending: list[Floats] = []
        saved = done = 0
        for scores in self.tagger.score(fresh):
            pending.append(scores)
            done += len(scores)
            advance(len(scores))
            if done - saved >= SAVE_EVERY or done == len(fresh):
                self._save(text_keys(fresh[saved:done]), np.concatenate(pending))
                pending, saved = [], done
        self.tagged += len(fresh)
        return self.scores[rows]

    def _save(self, keys: Keys, scores: Floats) -> None:
        self._remember(keys, scores)
        save_scores(self.folder, keys, scores)

    def _find(self, keys: Keys) -> tuple[np.ndarray, np.ndarray]:
        """Where each key would be among ours, and whether it is."""
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return rows, self.keys[rows] == keys

    def _remember(self, keys: Keys, scores: Floats) -> None:
        if scores.shape[1] > self.scores.shape[1]:  # the first rows with embeddings
            self.scores = np.full((len(self.keys), scores.shape[1]), np.nan, np.float32)
        rows, wanted = self._find(keys)
        self.scores[rows[wanted]] = scores[wanted]
        self.known[rows[wanted]] = True

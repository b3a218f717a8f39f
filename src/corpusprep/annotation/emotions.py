"""Tagging one shard's emotions."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.annotation.markup import visible_text
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.store import progress_bar, read_provenance, read_tables, write_tables
from corpusprep.emotion.cache import TagCache, cache_folder, save_scores
from corpusprep.emotion.labels import EMOTION_COLUMNS, PLUTCHIK, TAG_COLUMNS
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger, emotion_columns
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import Keys, text_keys

log = logging.getLogger(__name__)

PRECISION_GAP = 0.02  # int8 and fp32 differ by less, in the mean


def load_and_tag(work: WorkFolder, shard: Shard, tagger: TaggerSettings, device: str) -> None:
    tag_shard(work, shard, Tagger(tagger, device), work.folder / "tagged")


def tag_shard(work: WorkFolder, shard: Shard, tagger: Tagger, tags: Path) -> None:
    """Three passes: to find the new texts, to tag them, and to write each row's scores."""
    key_parts, refused_parts = [], []
    for docs in work.read(["sentiment"], ["id", "text"], shard):
        key_parts.append(_keys(docs))
        refused_parts.append(_is_refused(docs, tagger))
    keys = np.concatenate([text_keys([]), *key_parts])
    refused = np.concatenate([np.zeros(0, bool), *refused_parts])
    cache = TagCache(tagger, tags, keys)
    is_new = cache.new_rows() & ~refused

    def read(column: str) -> Iterator[tuple[slice, pa.ChunkedArray]]:
        start = 0
        for docs in read_tables(work.records, [column], shard.groups):
            yield slice(start, start + len(docs)), docs[column]
            start += len(docs)

    with progress_bar("Emotions", int(is_new.sum())) as bar:
        new = (visible_text(texts.filter(is_new[rows])) for rows, texts in read("text"))
        for count in cache.add(keys[is_new], tagger.score(t.combine_chunks() for t in new)):
            bar.update(count)

    def columns(rows: slice, ids: pa.ChunkedArray) -> pa.Table:
        scores = cache.scores_of(rows)
        scores[refused[rows]] = np.nan  # the cache may be from before a text was known as foreign
        return pa.table({"id": ids, **emotion_columns(scores, tagger.embeddings)})

    tables = (columns(rows, ids) for rows, ids in read("id"))
    provenance = {"tagger": tagger.provenance, "tags": cache.folder.name}
    write_tables(tables, work.side_table("emotions", shard.index), provenance)
    log.info("Tagged %d new texts for %d rows.", is_new.sum(), len(keys))


def tag_table(docs: pa.Table, tagger: Tagger) -> pa.Table:
    """As an annotator, without the cache."""
    scores = tagger.probabilities(visible_text(docs["text"]).to_pylist())
    scores[_is_refused(docs, tagger)] = np.nan
    return pa.table({"id": docs["id"], **emotion_columns(scores)})


def _keys(docs: pa.Table) -> Keys:
    return text_keys(docs["text"].to_pylist())


def _is_refused(docs: pa.Table, tagger: Tagger) -> np.ndarray:
    """Our tagger reads English alone. Another one may know other languages."""
    is_foreign = pc.not_equal(docs["text_language"], "en").fill_null(False)
    return np.asarray(is_foreign) & tagger.is_english_only


def reuse_tags(corpus: Path, tagger: Tagger, tags: Path) -> None:
    """Put the scores of an earlier parquet output into the cache, if this tagger gave them."""
    folder = cache_folder(tagger, tags)
    with suppress(OSError, pa.ArrowException):  # there is none, or it is damaged
        if read_provenance(corpus).get("tags") != folder.name:
            return
        for docs in read_tables(corpus, ["text", *TAG_COLUMNS, "emotion_embedding", "ekman"]):
            tagged = docs.filter(docs["ekman"].is_valid())
            if len(tagged):
                scores = [tagged[name].to_numpy() for name in TAG_COLUMNS]
                if tagger.embeddings:
                    scores.append(np.stack(tagged["emotion_embedding"].to_numpy()))
                save_scores(folder, _keys(tagged), np.column_stack(scores))


def check_tagged(corpus: Any, tagger: Tagger) -> None:
    """Refuse a DataFrame whose emotions differ from this tagger's by more than rounding."""
    sample = corpus.dropna(subset="ekman")[:16]
    theirs = np.nan_to_num(sample[list(EMOTION_COLUMNS)].to_numpy(np.float32))
    texts = visible_text(pa.array(sample["text"].tolist(), pa.string())).to_pylist()
    ours = np.nan_to_num(tagger.probabilities(texts)[:, : len(PLUTCHIK)])
    if len(sample) and np.abs(ours - theirs).mean() > PRECISION_GAP:
        raise InputError(
            "Another tagger, or an earlier release of ours, gave this corpus its emotions. "
            "Name it with `tagger`, or annotate the corpus again."
        )

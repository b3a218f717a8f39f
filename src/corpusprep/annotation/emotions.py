"""Tagging one shard's emotions."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.store import progress_bar, read_provenance, read_tables, write_tables
from corpusprep.emotion.cache import TagCache, cache_folder, save_scores
from corpusprep.emotion.labels import EMOTION_COLUMNS
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger, emotion_columns
from corpusprep.support.hashing import text_keys

log = logging.getLogger(__name__)


def load_and_tag(work: WorkFolder, shard: Shard, tagger: TaggerSettings, device: str) -> None:
    tag_shard(work, shard, Tagger(tagger, device), work.folder / "tagged")


def tag_shard(work: WorkFolder, shard: Shard, tagger: Tagger, tags: Path) -> None:
    texts = read_tables(work.records, ["text"], shard.groups)
    keys = [text_keys([]), *(text_keys(docs["text"].to_pylist()) for docs in texts)]
    cache = TagCache(tagger, tags, np.concatenate(keys))

    def annotate(docs: pa.Table) -> pa.Table:
        scores = cache.score(docs["text"].to_pylist(), bar.update)
        return pa.table({"id": docs["id"], **emotion_columns(scores, tagger.embeddings)})

    with progress_bar("Emotions", work.rows(shard)) as bar:
        tables = map(annotate, read_tables(work.records, ["id", "text"], shard.groups))
        provenance = {"tagger": tagger.provenance, "tags": cache.folder.name}
        write_tables(tables, work.side_table("emotions", shard.index), provenance)
    log.info("Tagged %d new texts for %d rows.", cache.tagged, work.rows(shard))


def reuse_tags(corpus: Path, tagger: Tagger, tags: Path) -> None:
    """Put the scores of an earlier parquet output into the cache, if this tagger gave them."""
    folder = cache_folder(tagger, tags)
    with suppress(OSError, pa.ArrowException):  # there is none, or it is damaged
        if read_provenance(corpus).get("tags") != folder.name:
            return
        for docs in read_tables(corpus, ["text", *EMOTION_COLUMNS, "emotion_embedding", "ekman"]):
            tagged = docs.filter(docs["ekman"].is_valid())
            if len(tagged):
                scores = [tagged[name].to_numpy() for name in EMOTION_COLUMNS]
                if tagger.embeddings:
                    scores.append(np.stack(tagged["emotion_embedding"].to_numpy()))
                save_scores(folder, text_keys(tagged["text"].to_pylist()), np.column_stack(scores))

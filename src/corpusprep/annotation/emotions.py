"""Tagging one shard's emotions."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.store import progress_bar, read_tables, write_tables
from corpusprep.emotion.cache import TagCache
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
        write_tables(
            tables, work.side_table("emotions", shard.index), {"tagger": tagger.provenance}
        )
    log.info("Tagged %d new texts for %d rows.", cache.tagged, work.rows(shard))

"""Tagging one shard's emotions."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.annotation.tagger_input import tagger_input
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.store import progress_bar, read_provenance, read_tables, write_tables
from corpusprep.emotion.cache import TagCache, cache_folder, save_scores
from corpusprep.emotion.labels import EMOTION_COLUMNS
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger, emotion_columns
from corpusprep.support.code import source_digest
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import text_keys

log = logging.getLogger(__name__)

PRECISION_GAP = 0.02  # int8 and fp32 differ by less, in the mean


def load_and_tag(work: WorkFolder, shard: Shard, tagger: TaggerSettings, device: str) -> None:
    tag_shard(work, shard, Tagger(tagger, device), work.folder / "tagged")


def tag_shard(work: WorkFolder, shard: Shard, tagger: Tagger, tags: Path) -> None:
    texts = read_tables(work.records, ["text"], shard.groups)
    keys = [text_keys([]), *(text_keys(tagger_input(docs["text"])) for docs in texts)]
    cache = TagCache(tagger, tags, np.concatenate(keys))

    def annotate(docs: pa.Table) -> pa.Table:
        scores = cache.score(tagger_input(docs["text"]), bar.update)
        return pa.table({"id": docs["id"], **emotion_columns(scores, tagger.embeddings)})

    with progress_bar("Emotions", work.rows(shard)) as bar:
        tables = map(annotate, read_tables(work.records, ["id", "text"], shard.groups))
        provenance = {"tagger": tagger.provenance, "tags": cache.folder.name}
        provenance["tagger_input"] = source_digest(tagger_input.__module__)
        write_tables(tables, work.side_table("emotions", shard.index), provenance)
    log.info("Tagged %d new texts for %d rows.", cache.tagged, work.rows(shard))


def reuse_tags(corpus: Path, tagger: Tagger, tags: Path) -> None:
    """Put the scores of an earlier parquet output into the cache, if this tagger gave them."""
    folder = cache_folder(tagger, tags)
    with suppress(OSError, pa.ArrowException):  # there is none, or it is damaged
        provenance = read_provenance(corpus)
        if provenance.get("tags") != folder.name:
            return
        same_input = provenance.get("tagger_input") == source_digest(tagger_input.__module__)
        for docs in read_tables(corpus, ["text", *EMOTION_COLUMNS, "emotion_embedding", "ekman"]):
            tagged = docs.filter(docs["ekman"].is_valid())
            if not same_input:  # then we know what the tagger was given only for plain texts
                texts = pa.array(tagger_input(tagged["text"]), tagged["text"].type)
                tagged = tagged.filter(pc.equal(tagged["text"], texts))
            if len(tagged):
                scores = [tagged[name].to_numpy() for name in EMOTION_COLUMNS]
                if tagger.embeddings:
                    scores.append(np.stack(tagged["emotion_embedding"].to_numpy()))
                keys = text_keys(tagger_input(tagged["text"]))
                save_scores(folder, keys, np.column_stack(scores))


def check_tagged(corpus: Any, tagger: Tagger) -> None:
    """Refuse a DataFrame whose emotions differ from this tagger's by more than rounding."""
    sample = corpus.dropna(subset="ekman")[:16]
    theirs = np.nan_to_num(sample[list(EMOTION_COLUMNS)].to_numpy(np.float32))

    def differs(texts: list[str]) -> bool:
        return np.abs(np.nan_to_num(tagger.probabilities(texts)) - theirs).mean() > PRECISION_GAP

    # Older releases tagged the text as given.
    if differs(tagger_input(sample["text"])) and differs(sample["text"].tolist()):
        raise InputError("Another tagger gave this corpus its emotions. Name it with `tagger`.")

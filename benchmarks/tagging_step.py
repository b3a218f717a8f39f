"""The workflow's tagging step, from parquet to parquet, with an empty cache."""

import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.timing import seconds
from corpusprep.annotation.emotions import tag_shard
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.store import write_tables

GROUP_ROWS = 16_384


def step_rate(tagger, texts):
    """Texts a second."""
    ids = list(map(str, range(len(texts))))
    docs = pa.table({"id": ids, "text": texts, "text_language": ["en"] * len(texts)})
    groups = [docs.slice(start, GROUP_ROWS) for start in range(0, len(docs), GROUP_ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        work = WorkFolder(Path(folder))
        write_tables((group.drop_columns("text_language") for group in groups), work.records, {})
        write_tables(
            (group.drop_columns("text") for group in groups), work.side_table("sentiment"), {}
        )
        return len(texts) / seconds(partial(tag_shard, work, Shard(), tagger, work.folder / "tags"))

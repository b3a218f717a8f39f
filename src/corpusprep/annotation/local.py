"""The workflow's annotation steps in a row, without Snakemake: for a file, or a table in memory."""

import math
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from corpusprep.annotation.emotions import tag_shard
from corpusprep.annotation.join import joined, write_corpus
from corpusprep.annotation.reading import save_records
from corpusprep.annotation.sides import Shard, Work
from corpusprep.annotation.splits import assign_splits
from corpusprep.annotation.text import BUILT_IN, annotate_shard
from corpusprep.annotators.emotion.settings import TaggerSettings
from corpusprep.annotators.emotion.tagger import Tagger
from corpusprep.code import load_function
from corpusprep.corpora.export import check_output
from corpusprep.corpora.read import source_files
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import group_sizes, write_tables
from corpusprep.devices import check_device_name, core_count
from corpusprep.errors import InputError

GROUPS_PER_SHARD = 32  # about half a million short texts, which bounds the tagger's memory


def annotate(
    frame: Any,
    text: str | Sequence[str] = "text",
    *,
    emotion: bool = True,
    tagger: str | TaggerSettings | None = None,
    device: str = "auto",
    **columns: Any,
) -> Any:
    """Annotate a pandas or Arrow table, and return one of the same kind, row for row.

    `columns` are a corpus's keys in the config: label, id, speaker, date, group, split, domain,
    labels and day_first. `tagger` is a Hugging Face classifier's name or folder, or its settings.
    """
    from corpusprep.corpora.frames import frame_records, frame_source, like

    source = frame_source(text, columns)
    settings = tagger if isinstance(tagger, TaggerSettings) else TaggerSettings(tagger)
    with tempfile.TemporaryDirectory() as folder:
        write_tables(frame_records(frame, source), Work(Path(folder)).records, {})
        work, sides = _run_steps(Path(folder), settings if emotion else None, device, cores=1)
        return like(frame, pa.concat_tables(joined(work, sides)), source)


def annotate_file(source: Source, output: Path, tagger: TaggerSettings | None, device: str) -> int:
    """Return the number of rows. If the run is cut short, the next keeps what was tagged."""
    check_output(output, source_files(source))
    folder = output.with_name(f".{output.name}.work")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0):
            try:
                save_records(source, Work(folder).records)
                work, sides = _run_steps(folder, tagger, device, core_count())
                write_corpus(work, sides, output)
                return work.rows()
            finally:
                if sys.exception() is None or not (folder / "tagged").exists():
                    shutil.rmtree(folder)
    except Timeout as error:
        raise InputError(f"Another run is writing {output}. Wait for it, or stop it.") from error


def _run_steps(
    folder: Path, settings: TaggerSettings | None, device: str, cores: int
) -> tuple[Work, list[str]]:
    check_device_name(device)
    groups = len(group_sizes(Work(folder).records))
    work = Work(folder, max(min(cores, groups), math.ceil(groups / GROUPS_PER_SHARD)))
    shards = [Shard(index, work.shards) for index in range(work.shards)]
    if min(cores, work.shards) == 1:
        for shard in shards:
            _annotate_text(work, shard)
    else:
        for function in BUILT_IN.values():
            load_function(function)  # imported once here, not once in each worker
        with ProcessPoolExecutor(min(cores, work.shards)) as pool:
            list(pool.map(_annotate_text, [work] * len(shards), shards))
    assign_splits(work)
    if settings is None:
        return work, [*BUILT_IN, "splits"]
    tagger = Tagger(settings, device)
    for shard in shards:
        tag_shard(work, shard, tagger)
    return work, [*BUILT_IN, "splits", "emotions"]


def _annotate_text(work: Work, shard: Shard) -> None:
    for name, function in BUILT_IN.items():
        annotate_shard(work, name, function, shard)

"""The workflow's annotation steps in a row, without Snakemake: for a file, or a table in memory."""

import math
import multiprocessing
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from corpusprep.annotation.annotators import annotate_shard
from corpusprep.annotation.emotions import reuse_tags, tag_shard
from corpusprep.annotation.join import joined, write_corpus
from corpusprep.annotation.reading import save_records
from corpusprep.annotation.steps import Step
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.read import source_files
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import group_sizes, write_tables
from corpusprep.corpora.write import prepare_output
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.support.bundle import PACKAGE
from corpusprep.support.code import load_function, source_digest
from corpusprep.support.devices import core_count
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import digest, file_states

GROUPS_PER_SHARD = 32  # about half a million short texts, which bounds the tagger's memory
FEW_ROWS = 1_000  # not worth starting workers for


def annotate_records(
    records: Iterable[pa.Table], steps: Sequence[Step], tagger: TaggerSettings | None, device: str
) -> pa.Table:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(records, WorkFolder(folder).records, {})
        loaded = Tagger(tagger, device) if tagger else None
        work = _run_steps(folder, steps, loaded, folder / "tagged", cores=1)
        return pa.concat_tables(joined(work, [step.name for step in steps]))


def annotate_file(
    source: Source, output: Path, steps: Sequence[Step], tagger: TaggerSettings, device: str
) -> int:
    """Return the number of rows. A run that is cut short leaves its work for the next."""
    files = source_files(source)
    prepare_output(output, files)
    folder, cores = output.with_name(f".{output.name}.work"), core_count()
    own = [step.function for step in steps if not step.is_ours]
    touched = file_states([*files, *sorted(PACKAGE.rglob("*.py"))])
    state = digest([asdict(source), touched, own, source_digest(*own), cores])
    loaded = Tagger(tagger, device) if any(step.scope == "tagger" for step in steps) else None
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0):
            try:
                if not WorkFolder(folder / state).records.exists():
                    save_records(source, WorkFolder(folder / state).records)
            except InputError:
                if not (folder / "tagged").exists():
                    shutil.rmtree(folder)
                raise
            if loaded:
                reuse_tags(output, loaded, folder / "tagged")
            # The tags lie outside `state`, and so outlast a changed input and an upgrade.
            work = _run_steps(folder / state, steps, loaded, folder / "tagged", cores)
            write_corpus(work, [step.name for step in steps], output)
            rows = work.rows()
            shutil.rmtree(folder)
            return rows
    except Timeout as error:
        raise InputError(f"Another run is writing {output}. Wait for it, or stop it.") from error
    except BrokenExecutor as error:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. The same command goes on from here; "
            "with OMP_NUM_THREADS=1 it needs less."
        ) from error


def _run_steps(
    folder: Path, steps: Sequence[Step], tagger: Tagger | None, tags: Path, cores: int
) -> WorkFolder:
    sizes = group_sizes(WorkFolder(folder).records)
    teams = min(math.ceil(cores / 2), len(sizes))
    work = WorkFolder(folder, teams * math.ceil(len(sizes) / GROUPS_PER_SHARD / teams))
    shards = [Shard(index, work.shards) for index in range(work.shards)]
    by_row = [step for step in steps if step.scope == "rows"]
    for step in by_row:
        load_function(step.function)  # imported once here, not once in each worker
    with ExitStack() as stack:
        spread: Any = map
        if cores > 1 and sum(sizes) > FEW_ROWS:
            pool = ProcessPoolExecutor(min(cores, 2 * teams), initializer=_end_with_parent)
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.push(_kill_workers_if_interrupted)
            spread = pool.map
        running: dict[str, Iterable[None]] = {}
        # The workers take the row steps as they can start, and this process the whole-corpus ones.
        for step in sorted(steps, key=lambda step: (step.scope != "rows", step.after is not None)):
            list(running.pop(step.after or "", []))
            if step.scope == "rows":
                running[step.name] = spread(partial(_annotate_once, work, step), shards)
            elif step.scope == "corpus" and not work.side_table(step.name).exists():
                load_function(step.function)(work)
        for results in running.values():
            list(results)
    if tagger:
        for shard in shards:
            tag_shard(work, shard, tagger, tags)
    return work


def _annotate_once(work: WorkFolder, step: Step, shard: Shard) -> None:
    if not work.side_table(step.name, shard.index).exists():
        annotate_shard(work, step, shard)


def _kill_workers_if_interrupted(kind: type[BaseException] | None, *_: object) -> None:
    """Or the pool would wait for each to finish its shard."""
    if kind and issubclass(kind, KeyboardInterrupt):
        for worker in multiprocessing.active_children():
            worker.kill()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait forever for a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

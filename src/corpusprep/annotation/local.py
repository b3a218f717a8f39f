"""The workflow's annotation steps in a row, without Snakemake: for a file, or a table in memory."""

import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from corpusprep.annotation.annotators import annotate_group, annotate_shard
from corpusprep.annotation.emotions import reuse_tags, tag_shard
from corpusprep.annotation.join import joined, write_corpus
from corpusprep.annotation.reading import save_records
from corpusprep.annotation.steps import Step
from corpusprep.annotation.unread import describe_unread
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.annotation.workers import Workers
from corpusprep.corpora.read import source_files
from corpusprep.corpora.source import Source
from corpusprep.corpora.store import group_sizes, progress_bar, write_tables
from corpusprep.corpora.write import prepare_output
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.support.bundle import PACKAGE
from corpusprep.support.code import load_function, source_digest
from corpusprep.support.devices import core_count
from corpusprep.support.errors import InputError, say
from corpusprep.support.hashing import digest, file_states

GROUPS_PER_SHARD = 32  # about half a million short texts, which bounds the tagger's memory
FEW_ROWS = 1_000  # not worth starting workers for
BYTES_PER_WORKER = 500_000  # of input, at the least


def annotate_records(
    records: Iterable[pa.Table],
    source: Source,
    steps: Sequence[Step],
    tagger: TaggerSettings | None,
    device: str,
) -> pa.Table:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(records, WorkFolder(folder).records, {"settings": {"stories": source.stories}})
        loaded = Tagger(tagger, device) if tagger else None
        with Workers(0) as workers:
            work = _run_steps(folder, steps, workers, cores=1)
        if loaded:
            _tag(work, loaded, folder / "tagged")
        for line in describe_unread(work.side_tables("sentiment")):
            say(line)
        return pa.concat_tables(joined(work, [step.name for step in steps]))


def annotate_file(
    source: Source, output: Path, steps: Sequence[Step], tagger: TaggerSettings, device: str
) -> str:
    """Return a summary. A run that is cut short leaves its work for the next."""
    files = source_files(source)
    prepare_output(output, files)
    folder, cores = output.with_name(f".{output.name}.work"), core_count()
    own = [step.function for step in steps if not step.is_ours]
    touched = file_states([*files, *sorted(PACKAGE.rglob("*.py"))])
    state = digest([asdict(source), touched, own, source_digest(*own), cores])
    loaded = Tagger(tagger, device) if any(step.scope == "tagger" for step in steps) else None
    for step in steps:
        if step.scope == "rows":
            load_function(step.function)  # imported once here, not once in each worker
    size = sum(file.stat().st_size for file in files)
    workers = Workers(min(cores - 1, 1 + size // BYTES_PER_WORKER))
    records, names = WorkFolder(folder / state).records, [step.name for step in steps]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0), workers:
            try:
                if not records.exists():
                    start = partial(_start_steps, folder / state, steps, workers)
                    save_records(source, records, through=start)
            except InputError:
                workers.close()
                if not (folder / "tagged").exists():
                    shutil.rmtree(folder)
                raise
            work = _run_steps(folder / state, steps, workers, cores)
            if loaded:
                for name in names:
                    _finish(work, name, workers)
                workers.close()  # the tagger needs their memory
                # The tags lie outside `state`, and so outlast a changed input and an upgrade.
                reuse_tags(output, loaded, folder / "tagged")
                _tag(work, loaded, folder / "tagged")
            write_corpus(work, names, output, workers.wait)
            summary = [f"Wrote {work.rows():,} annotated rows to {output}"]
            summary += describe_unread(work.side_tables("sentiment"))
            shutil.rmtree(folder)
            return "\n".join(summary)
    except Timeout as error:
        raise InputError(f"Another run is writing {output}. Wait for it, or stop it.") from error
    except BrokenExecutor as error:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. The same command goes on from here; "
            "with OMP_NUM_THREADS=1 it needs less."
        ) from error


def _start_steps(
    folder: Path, steps: Sequence[Step], workers: Workers, records: Iterator[pa.Table]
) -> Iterator[pa.Table]:
    """Pass the records on, and give the workers as many of them as they can keep up with."""
    first = [step for step in steps if step.scope == "rows" and step.after is None]
    for group, docs in enumerate(records):
        for step in first:
            output = WorkFolder(folder).side_table(step.name, group)
            if len(docs) > FEW_ROWS and workers.have_room and not workers.has(output):
                task = partial(annotate_group, step, docs.select(["id", "text"]), output)
                workers.start(output, task)
        yield docs


def _run_steps(folder: Path, steps: Sequence[Step], workers: Workers, cores: int) -> WorkFolder:
    """All but the tagger's. The workers may still be at the last ones when this returns."""
    sizes = group_sizes(WorkFolder(folder).records)
    teams = min(math.ceil(cores / 2), len(sizes))
    # The tagger and a user's annotator may be slow to start, and so get few, large shards.
    shards = teams * math.ceil(len(sizes) / GROUPS_PER_SHARD / teams)
    by_group = tuple(step.name for step in steps if step.scope == "rows" and step.is_ours)
    work = WorkFolder(folder, shards, by_group)
    # The workers take the row steps as they can start, and this process the whole-corpus ones.
    for step in sorted(steps, key=lambda step: (step.scope != "rows", step.after is not None)):
        if step.after and step.scope != "tagger":
            _finish(work, step.after, workers)
        if step.scope == "rows":
            outputs = work.side_tables(step.name)
            for index, output in enumerate(outputs):
                if workers.has(output):
                    continue
                task = partial(annotate_shard, work, step, Shard(index, len(outputs)))
                if sum(sizes) > FEW_ROWS:
                    workers.share(output, task)
                else:
                    task()
        elif step.scope == "corpus" and not work.side_table(step.name).exists():
            load_function(step.function)(work)
    return work


def _finish(work: WorkFolder, step: str, workers: Workers) -> None:
    with progress_bar(step.capitalize(), work.rows()) as bar:
        outputs, sizes = work.side_tables(step), group_sizes(work.records)
        for index, output in enumerate(outputs):
            workers.wait(output)
            bar.update(sum(sizes[index :: len(outputs)]))


def _tag(work: WorkFolder, tagger: Tagger, tags: Path) -> None:
    for index in range(work.shards):
        tag_shard(work, Shard(index, work.shards), tagger, tags)

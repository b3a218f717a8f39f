"""Everything that the rules ask about a run, worked out from its config."""

import math
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corpusprep.annotation.sides import Work
from corpusprep.annotation.text import BUILT_IN
from corpusprep.annotators.emotion.settings import TaggerSettings
from corpusprep.bundle import ROOT
from corpusprep.code import load_function
from corpusprep.config import Experiment, parse_config, read_yaml
from corpusprep.corpora.read import source_files
from corpusprep.corpora.records import tidy_label
from corpusprep.corpora.source import Source
from corpusprep.devices import choose_device
from corpusprep.errors import InputError, explain, say
from corpusprep.experiments.variants import Sweep
from corpusprep.workflow import checks
from corpusprep.workflow.jobs import Job, group_jobs
from corpusprep.workflow.locate import locate

TINY_MB = 10  # with less input, a step on the CPU takes less time than a place in a queue
RESERVED = (*BUILT_IN, "splits", "emotions", "tagged")


class Plan:
    def __init__(self, values: Mapping[str, Any], path: Path, starting: bool = False) -> None:
        """`starting` is true in the one process that runs the workflow for real."""
        self.folder = path.absolute().parent.resolve()
        self.config = config = parse_config(values, path)
        self.shown_config = config.model_dump(
            mode="json", exclude_defaults=True, exclude={"results", "data", "device"}
        )
        self.results = config.results
        if starting:
            self._take_lock()
        self.data = (self.folder / (config.data or Path()).expanduser()).resolve()
        self.sources = self._locate_corpora(starting)
        self.tagger = self._nearby_tagger(config.tagger.settings()) if config.tagger else None

        for name in config.annotators.keys() & set(RESERVED):
            raise InputError(f"annotators.{name}: that name is one of ours. Choose another.")
        own = {name: self._nearby_function(f) for name, f in config.annotators.items()}
        self.annotators = BUILT_IN | own
        self.sides = [*BUILT_IN, "splits", *["emotions"] * bool(self.tagger), *own]

        sizes = {name: _megabytes(source) for name, source in self.sources.items()}
        work = self.results / "work" / "corpora"
        self.works = {
            name: Work(work / name, math.ceil(mb / config.shard_mb) or 1)
            for name, mb in sizes.items()
        }
        self.tiny = sum(sizes.values()) < TINY_MB

        runnable = {name: self._runnable(e) for name, e in config.experiments.items()}
        self.experiments = {name: sweeps for name, sweeps in runnable.items() if sweeps}
        self.jobs = {name: group_jobs(sweeps) for name, sweeps in self.experiments.items()}
        self.positives = {
            n: c.positive and tidy_label(c.positive) for n, c in config.corpora.items()
        }

    @property
    def sweeps(self) -> list[Sweep]:
        return [sweep for sweeps in self.experiments.values() for sweep in sweeps]

    def check(self) -> None:
        """Stop at whatever would fail later, and say how much there is to do."""
        glances = {n: checks.glance(s, self.works[n].records) for n, s in self.sources.items()}
        sweeps = self.sweeps
        for name, glance in glances.items():
            checks.check_positive(name, self.positives[name], glance)
        checks.check_variants([sweep.variant for sweep in sweeps], glances, self.tagger)
        for name in self.config.annotators:
            load_function(self.annotators[name])
        fits = checks.count_fits(sweeps, glances)
        absent = [name for name in self.config.corpora if name not in self.sources]
        without = f" Not here: {', '.join(absent)}." if absent else ""
        say(
            f"Planned: {len(self.sources)} corpora, {len(sweeps)} variants, {fits:,} fits.{without}"
        )

    def side_files(self, corpus: str, *sides: str) -> list[Path]:
        work = self.works[corpus]
        shards = {side: 1 if side == "splits" else work.shards for side in sides}
        return [work.records, *(work.side(s, i) for s in sides for i in range(shards[s]))]

    def job_files(self, job: Job) -> list[Path]:
        return [
            f for name in job.variant.corpora for f in self.side_files(name, *job.variant.sides)
        ]

    def targets_of(self, corpus: str) -> list[str]:
        """The other corpora on which detectors trained on this one are tested."""
        variants = [sweep.variant for sweep in self.sweeps]
        return sorted({v.test for v in variants if v.train == corpus} - {corpus})

    def _locate_corpora(self, starting: bool) -> dict[str, Source]:
        downloads, corpora = (self.results / "downloads").absolute(), self.config.corpora
        found = {n: locate(n, c, self.data, downloads, starting) for n, c in corpora.items()}
        if starting and not any(found.values()):
            raise InputError(
                f"None of the corpora is in {self.data}. Name their folder with --data."
            )
        return {name: source for name, source in found.items() if source}

    def _runnable(self, experiment: Experiment) -> list[Sweep]:
        """Its sweeps under the chosen protocol, on the corpora that are here."""
        for models in (experiment.backbone, experiment.cluster_backbone):
            models[:] = map(self._nearby, models)
        sweeps = [s for s in experiment.sweeps() if set(s.variant.corpora) <= set(self.sources)]
        return [s for s in sweeps if self.config.protocol in (None, s.variant.protocol)]

    def _nearby_tagger(self, tagger: TaggerSettings) -> TaggerSettings:
        model = tagger.model and self._nearby(tagger.model)
        return replace(tagger, model=model, base=self._nearby(tagger.base))

    def _nearby(self, name: str) -> str:
        """A model's folder or an annotator's file may be given from the config's folder."""
        path = self.folder / Path(name).expanduser()
        return os.path.normpath(path) if path.exists() else name

    def _nearby_function(self, name: str) -> str:
        module, _, function = name.rpartition(":")
        return f"{self._nearby(module) if module.endswith('.py') else module}:{function}"

    def _take_lock(self) -> None:
        """Unlike Snakemake's own, this lock ends with its process, so a killed run leaves none."""
        (self.results / "work").mkdir(parents=True, exist_ok=True)
        self.lock = FileLock(self.results / "work" / "run.lock")
        try:
            self.lock.acquire(timeout=0)
        except Timeout as error:
            raise InputError(
                f"Another run is writing to {self.results.absolute()}. Wait for it, or stop it."
            ) from error
        for leftover in list(self.results.rglob(".*.partial")):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)


def _megabytes(source: Source) -> float:
    return sum(file.stat().st_size for file in source_files(source)) / 2**20


def load_plan(workflow: Any) -> Plan:
    """For the Snakefile. A user's config replaces the demo's, where `configfile:` would merge."""
    paths = [Path(path) for path in workflow.overwrite_configfiles or [ROOT / "config.yaml"]]
    main = workflow.is_main_process
    with _explained():
        values = {key: value for path in paths for key, value in read_yaml(path).items()}
        values |= workflow.config_settings.config
        plan = Plan(values, paths[0], main and not workflow.output_settings.dryrun)
        if main:
            plan.check()
    return plan


def check_device(workflow: Any, device: str) -> None:
    """For `onstart`, by when it is known whether the jobs run on this machine."""
    if workflow.local_exec and device != "auto":
        with _explained():
            choose_device(device)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        print(explain(error), file=sys.stderr, flush=True)
        os._exit(2)  # Snakemake would dress any exception, even SystemExit, in a traceback

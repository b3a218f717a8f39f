"""Everything that the rules ask about a run, worked out from its config."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from corpusprep.annotation.steps import list_steps
from corpusprep.annotation.work import WorkFolder
from corpusprep.config import ExperimentSection, parse_config
from corpusprep.corpora.read import source_files, source_stamp
from corpusprep.corpora.records import tidy_label
from corpusprep.corpora.source import Source
from corpusprep.detectors.registry import SAVED_NAMES
from corpusprep.emotion.assemble import is_intact, is_ours
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.collect import has_all_fits
from corpusprep.experiments.jobs import Job, group_jobs
from corpusprep.experiments.variants import Sweep
from corpusprep.runner import checks
from corpusprep.runner.leftovers import ROW_TABLES, SCORE_TABLES, leftovers
from corpusprep.runner.locate import locate
from corpusprep.runner.runs import RunLock
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError, say
from corpusprep.support.files import protect_inputs

TINY_MB = 10  # with less input, a step on the CPU takes less time than a place in a queue


class Plan:
    def __init__(self, values: Mapping[str, Any], path: Path, starting: bool = False) -> None:
        """`starting` is true in the one process that runs the workflow for real."""
        self.path, self.folder = path, path.absolute().parent.resolve()
        self.config = config = parse_config(values, path)
        self.shown_config = config.model_dump(
            mode="json", exclude_defaults=True, exclude={"results", "data", "device"}
        )
        self.results = config.results
        self.lock = RunLock(self.results) if starting else None
        self.known_digests = self.results / "work" / "digests"
        self.sweeps_file = self.results / "work" / "sweeps.json"  # too long for a command line
        self.tagger_folder = self.results / "tagger"
        self.data = (self.folder / (config.data or Path()).expanduser()).resolve()
        self.sources = self._locate_corpora(starting)
        self._source_stamps: dict[str, str] = {}
        self.tagger = self._nearby_tagger(config.tagger) if config.tagger else None

        own = {name: self._nearby_function(f) for name, f in config.annotators.items()}
        self.steps = list_steps(self.tagger is not None, own)

        sizes = {name: _megabytes(source) for name, source in self.sources.items()}
        work = self.results / "work" / "corpora"
        self.works = {
            name: WorkFolder(work / name, math.ceil(mb / config.shard_mb) or 1)
            for name, mb in sizes.items()
        }
        self.exported = [name for name in self.sources if config.corpora[name].export]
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

    @property
    def own_functions(self) -> list[str]:
        """A user's annotators and pipelines."""
        annotators = [step.function for step in self.steps if not step.is_ours]
        pipelines = [sweep.variant.pipeline for sweep in self.sweeps if sweep.variant.pipeline]
        return list(dict.fromkeys([*annotators, *pipelines]))

    def check(self) -> None:
        """Stop at whatever would fail later, and say how much there is to do."""
        earlier = leftovers(self.results, self.experiments)
        protect_inputs([*self._outputs(), *earlier], self._inputs())
        if self.ships_tagger and not is_ours(self.tagger_folder):
            raise InputError(
                f"{self.tagger_folder.absolute()} holds files of yours, and a run would replace "
                "it. Move it, or name another results folder."
            )
        best = self.results / "best"
        if self.experiments and not all(map(_is_only_a_detector, best.glob("[!.]*"))):
            raise InputError(
                f"{best.absolute()} holds files of yours, and a run would replace it. "
                "Move them, or name another results folder."
            )
        sweeps, previews = self.sweeps, {}
        in_experiments = {name for sweep in sweeps for name in sweep.variant.design.corpora}
        for name, source in self.sources.items():
            rows = checks.PREVIEW_ROWS if name in in_experiments or self.positives[name] else 0
            previews[name] = checks.preview(source, self._current_records(name), rows)
        for name, preview in previews.items():
            checks.check_positive(name, self.positives[name], preview)
        checks.check_variants([sweep.variant for sweep in sweeps], previews, self.tagger)
        if not self.config.annotators:  # whose columns are known only once they have run
            checks.check_features([sweep.variant for sweep in sweeps], previews)
        for function in self.own_functions:
            load_function(function)
        fits = checks.count_fits(sweeps, previews)
        absent = [name for name in self.config.corpora if name not in self.sources]
        without = f" Not here: {', '.join(absent)}." if absent else ""
        say(
            f"Planned: {len(self.sources)} corpora, {len(sweeps)} variants, {fits:,} fits.{without}"
        )

    def is_damaged(self, output: Path) -> bool:
        """Two outputs stand for several files: the tagger, and a job's list of fits."""
        if output == self.tagger_folder:
            return not is_intact(output)
        experiments = self.results / "work" / "experiments"
        if output.is_relative_to(experiments) and output.exists():
            return not has_all_fits(output, output.parents[1] / "fits")
        return False

    @property
    def ships_tagger(self) -> bool:
        return bool(self.tagger and not self.tagger.model)

    def source_stamp(self, corpus: str) -> str:
        if corpus not in self._source_stamps:
            self._source_stamps[corpus] = source_stamp(self.sources[corpus], self.known_digests)
        return self._source_stamps[corpus]

    def step_files(self, corpus: str, steps: Iterable[str]) -> list[Path]:
        work = self.works[corpus]
        return [work.records, *(path for step in steps for path in work.side_tables(step))]

    @property
    def all_fits(self) -> Job:
        """Any of them may turn out to be a task's best."""
        return Job(self.sweeps, model_seed=0)

    def job_steps(self, job: Job) -> list[str]:
        needed = {step for sweep in job.sweeps for step in sweep.variant.steps(self.steps)}
        return [step.name for step in self.steps if step in needed]

    def job_files(self, job: Job) -> list[Path]:
        steps = self.job_steps(job)
        return [path for corpus in job.corpora for path in self.step_files(corpus, steps)]

    def targets_of(self, corpus: str) -> list[str]:
        """The other corpora on which detectors trained on this one are tested."""
        designs = {sweep.variant.design for sweep in self.sweeps}
        return sorted({n for d in designs if corpus in d.sources for n in d.tested} - {corpus})

    def _current_records(self, corpus: str) -> Path | None:
        records = self.works[corpus].records
        stamp = records.with_suffix(".stamp")
        current = stamp.exists() and stamp.read_text("utf-8") == self.source_stamp(corpus)
        return records if current and records.exists() else None

    def _inputs(self) -> list[Path]:
        models = [model for sweep in self.sweeps for model in sweep.variant.pretrained]
        models += [self.tagger.model or self.tagger.base] if self.tagger else []
        code = [function.rpartition(":")[0] for function in self.own_functions]
        corpora = [file for source in self.sources.values() for file in source_files(source)]
        return [self.path, *map(Path, [*models, *code]), *corpora]

    def _outputs(self) -> list[Path]:
        """The files that a run writes for its user, and the folders that it replaces whole."""
        names = ["report.html", "exhibits", *SCORE_TABLES]
        for corpus in self.sources:
            names += [f"corpora/{corpus}.parquet", f"audits/{corpus}.json"]
            names += [f"work/corpora/{corpus}"]
        for experiment in self.experiments:
            names += [f"{folder}/{experiment}.parquet" for folder in ROW_TABLES]
            names += [f"models/{experiment}"]
        names += ["best"] if self.experiments else []
        names += [f"exports/{corpus}" for corpus in self.exported]
        outputs = [self.results / name for name in names]
        return [*outputs, self.tagger_folder] if self.ships_tagger else outputs

    def _locate_corpora(self, starting: bool) -> dict[str, Source]:
        downloads, corpora = (self.results / "downloads").absolute(), self.config.corpora
        found = {n: locate(n, c, self.data, downloads, starting) for n, c in corpora.items()}
        if starting and not any(found.values()):
            raise InputError(
                f"None of the corpora is in {self.data}. Name their folder with --data."
            )
        return {name: source for name, source in found.items() if source}

    def _runnable(self, experiment: ExperimentSection) -> list[Sweep]:
        """Its sweeps under the chosen protocol, on the corpora that are here."""
        sweeps = experiment.sweeps(self._nearby, self._nearby_function)
        sweeps = [s for s in sweeps if set(s.variant.design.corpora) <= set(self.sources)]
        return [s for s in sweeps if self.config.protocol in (None, s.variant.protocol)]

    def _nearby_tagger(self, tagger: Any) -> TaggerSettings:
        folders = {"model": tagger.model and self._nearby(tagger.model)}
        return TaggerSettings(**tagger.model_dump() | folders | {"base": self._nearby(tagger.base)})

    def _nearby(self, name: str) -> str:
        """A model's folder or an annotator's file may be given from the config's folder."""
        path = self.folder / Path(name).expanduser()
        return os.path.normpath(path) if path.exists() else name

    def _nearby_function(self, name: str) -> str:
        module, _, function = name.rpartition(":")
        return f"{self._nearby(module) if module.endswith('.py') else module}:{function}"


def _is_only_a_detector(folder: Path) -> bool:
    names = {path.name for path in folder.glob("[!.]*")}
    return "detector.json" in names and names <= SAVED_NAMES


def _megabytes(source: Source) -> float:
    return sum(file.stat().st_size for file in source_files(source)) / 2**20

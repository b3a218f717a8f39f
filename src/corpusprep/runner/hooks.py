"""Where the plan meets Snakemake. With gpus.py, this is all that leans on its internals."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corpusprep.config import read_yaml
from corpusprep.runner.calls import as_json
from corpusprep.runner.leftovers import leftovers, set_aside
from corpusprep.runner.plan import Plan
from corpusprep.runner.runs import end_with_command
from corpusprep.runner.stamps import Stamps
from corpusprep.support import hub
from corpusprep.support.bundle import ROOT
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import InputError, explain
from corpusprep.support.files import atomic


def load_plan(workflow: Any) -> Plan:
    """For the Snakefile. A user's config replaces the demo's, where `configfile:` would merge."""
    paths = [Path(path) for path in workflow.overwrite_configfiles or [ROOT / "config.yaml"]]
    main = workflow.is_main_process
    if main:
        end_with_command()
    if os.environ.get("SLURM_CONF") == os.devnull:
        del os.environ["SLURM_CONF"]
    with _explained():
        values = {key: value for path in paths for key, value in read_yaml(path).items()}
        values |= workflow.config_settings.config
        plan = Plan(values, paths[0], main and not workflow.output_settings.dryrun)
        if main:
            plan.check()
            _use_stamps(plan)
    return plan


def model_identity(plan: Plan, model: str) -> str:
    """For a rule's `watch`. A real run fetches the model here, so that no job needs a network."""
    with _explained():
        if plan.lock or hub.is_here(model):
            return hub.identity(model, plan.known_digests)
        return model


def start_jobs(workflow: Any, plan: Plan) -> None:
    """For `onstart`, by when it is known where the jobs run."""
    with _explained():
        if workflow.local_exec and plan.config.device != "auto":
            choose_device(plan.config.device)
        settings = workflow.executor_settings
        on_slurm = hasattr(settings, "status_command")
        # The plugin takes `sacct` wherever it is installed, and without accounting waits forever.
        if on_slurm and settings.status_command == "sacct" and not _has_accounting():
            settings.status_command = "squeue"
        if plan.lock:
            plan.lock.guard_jobs(workflow.scheduler._executor.run_uuid if on_slurm else None)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Snakemake would wait for its jobs
            set_aside(plan.results, leftovers(plan.results, plan.experiments))
            with atomic(plan.sweeps_file) as partial:
                partial.write_text(as_json(plan.experiments), "utf-8")


def _has_accounting() -> bool:
    query = ["sacct", "--noheader", "--allocations", "--starttime=now"]
    return subprocess.run(query, capture_output=True, check=False).returncode == 0


def _use_stamps(plan: Plan) -> None:
    """Snakemake takes an output that it has no record of for current. Make it ask our stamps."""
    import snakemake.workflow
    from snakemake.dag import DAG

    stamps = Stamps(plan.results)
    expected: dict[Any, str] = {}

    def stamped(jobs: Any) -> list[Any]:
        """A profile may group jobs. A dry run goes through the same motions, and stamps none."""
        members = [member for job in jobs for member in (job if job.is_group() else [job])]
        return [job for job in members if plan.lock and job in expected]

    class StampedDag(DAG):
        async def update_needrun(self, *arguments: Any, **options: Any) -> None:
            if not expected:
                for job in self.jobs:
                    if job.output and not self._is_current(job):
                        self.forcefiles.update(f for f in job.output if os.path.exists(f))
            await super().update_needrun(*arguments, **options)

        def register_running(self, jobs: Any) -> None:
            # Or a kill could leave a new output under the stamp of the old one.
            for job in stamped(jobs):
                stamps.remove(job.output[0])
            super().register_running(jobs)

        async def finish(self, job: Any, *arguments: Any, **options: Any) -> Any:
            for done in stamped([job]):
                stamps.save(done.output[0], expected[done])
            return await super().finish(job, *arguments, **options)

        def _is_current(self, job: Any) -> bool:
            output = job.output[0]
            return self._stamp(job) == stamps.saved(output) and not plan.is_damaged(Path(output))

        def _stamp(self, job: Any) -> str:
            if job not in expected:
                makers = self.job_dependencies(job)
                inputs = {f: self._stamp(m) for m in makers for f in m.output if f in job.input}
                expected[job] = stamps.expected(job.params.call, inputs)
            return expected[job]

    snakemake.workflow.DAG = StampedDag


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        print(explain(error), file=sys.stderr, flush=True)
        os._exit(2)  # Snakemake would dress any exception, even SystemExit, in a traceback

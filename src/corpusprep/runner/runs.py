"""One run at a time in a results folder, and nothing left of it once it ends, however it ends.

A process cannot tidy up after SIGKILL, so Snakemake watches the command, and a guard process
(`python -m corpusprep.runner.runs RUN`) watches Snakemake.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from corpusprep.support.errors import InputError
from corpusprep.support.files import remove, write_json

COMMAND_PID = "CORPUSPREP_COMMAND_PID"  # the command tells Snakemake which process to watch
RUN_TOKEN = "CORPUSPREP_RUN"  # every job inherits it, and is found by it
LOCK_SECONDS = 2  # long enough for a run that was just killed to let go
SLURM_SECONDS = 120


@dataclass(frozen=True)
class Run:
    results: str
    host: str
    pid: int
    token: str
    slurm_name: str | None = None  # the name that all its Slurm jobs share

    def stop(self) -> None:
        """Return once none of its jobs is left, here or on Slurm."""
        while processes := self._processes():
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.02)
        if self.slurm_name and shutil.which("scancel"):
            _cancel_on_slurm(self.slurm_name)

    def _processes(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(RUN_TOKEN) == self.token:
                    found += [process, *process.children(recursive=True)]
        return found


class RunLock:
    """Unlike Snakemake's own, this lock ends with its process, so a killed run leaves none."""

    def __init__(self, results: Path) -> None:
        self.results = results
        (results / "work").mkdir(parents=True, exist_ok=True)
        self.file = FileLock(results / "work" / "run.lock")
        try:
            self.file.acquire(timeout=LOCK_SECONDS)
        except Timeout as error:
            holder = latest_run(results)
            who = f"Another run (pid {holder.pid} on {holder.host})" if holder else "Another run"
            raise InputError(
                f"{who} is writing to {results.absolute()}. Wait for it, or stop it."
            ) from error
        # In a copy of a results folder, the latest run is the original's, and may be alive.
        here, earlier = str(results.resolve()), latest_run(results)
        if earlier and earlier.results == here:
            earlier.stop()
        for leftover in list(results.rglob(".*.partial")):
            remove(leftover)
        pid = int(os.environ.get(COMMAND_PID) or os.getpid())
        self._record(Run(here, socket.gethostname(), pid, uuid.uuid4().hex))

    def guard_jobs(self, slurm_name: str | None) -> None:
        """Stop every job that this process starts from now on, as soon as it ends."""
        self._record(replace(self.run, slurm_name=slurm_name))
        self.guard = subprocess.Popen(
            [sys.executable, "-m", __name__, json.dumps(asdict(self.run))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of a signal to the whole group
        )
        os.environ[RUN_TOKEN] = self.run.token

    def _record(self, run: Run) -> None:
        self.run = run
        write_json(asdict(run), self.results / "work" / "run.json")


def latest_run(results: Path) -> Run | None:
    try:
        return Run(**json.loads((results / "work" / "run.json").read_text("utf-8")))
    except (OSError, ValueError, TypeError):
        return None


def end_with_command() -> None:
    """If `corpusprep run` started this process, end it as soon as that one is gone."""

    def watch(pid: int) -> None:
        while os.getppid() == pid:
            time.sleep(0.1)
        os._exit(1)

    if pid := os.environ.get(COMMAND_PID):
        threading.Thread(target=watch, args=[int(pid)], daemon=True).start()


def _cancel_on_slurm(name: str) -> None:
    deadline = time.monotonic() + SLURM_SECONDS
    while time.monotonic() < deadline:
        subprocess.run(["scancel", f"--name={name}"], capture_output=True, check=False)
        query = ["squeue", "--noheader", "--format=%i", f"--name={name}"]
        queue = subprocess.run(query, capture_output=True, check=False)
        if queue.returncode == 0 and not queue.stdout.strip():
            return
        time.sleep(2)
    raise InputError(
        f"The Slurm jobs of a stopped run may still be alive. Try again once `squeue -n {name}` "
        "answers and lists none, or delete work/run.json in the results folder to go on regardless."
    )


if __name__ == "__main__":
    sys.stdin.read()  # returns when Snakemake, which holds the other end, has ended
    Run(**json.loads(sys.argv[1])).stop()

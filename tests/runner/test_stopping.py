"""Stopping the command stops all that it started."""

import os
import signal
import socket
import subprocess

import psutil
import pytest
from helpers import COMMAND, corpusprep, posts, pretend_command, wait_until

from corpusprep.runner import runs
from corpusprep.support.errors import InputError

CONFIG = "corpora: {a: {path: a.csv}}\ntagger: false\nannotators: {slow: slow.py:wait}"
SLOW = """
import pathlib, subprocess
def wait(docs):
    sleeper = subprocess.Popen(["sleep", "300"], start_new_session=True)
    pathlib.Path("started").touch()
    sleeper.wait()
"""


def alive(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if running(process)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stopping")
    posts().to_csv(folder / "a.csv", index=False)
    (folder / "config.yaml").write_text(CONFIG)
    (folder / "slow.py").write_text(SLOW)
    return folder


@pytest.fixture
def running(project):
    """A run in the middle of a long job, and all its processes."""
    (project / "started").unlink(missing_ok=True)
    command = subprocess.Popen([*COMMAND, "run"], cwd=project, start_new_session=True)
    wait_until(lambda: (project / "started").exists() or command.poll() is not None)
    processes = psutil.Process(command.pid).children(recursive=True)
    assert "sleep" in [process.name() for process in alive(processes)]
    yield command, processes
    command.kill()
    command.wait()


def test_a_second_run_names_the_first_and_kill_ends_it_whole(project, running):
    command, processes = running
    refusal = corpusprep("run", cwd=project, status=2)
    assert f"pid {command.pid} on {socket.gethostname()}" in refusal
    command.terminate()
    assert command.wait(60) == 128 + signal.SIGTERM
    assert [p for p in alive(processes) if runs.__name__ not in p.cmdline()] == []


@pytest.mark.parametrize(
    ("victim", "sent"),
    [("command", signal.SIGKILL), ("group", signal.SIGKILL), ("snakemake", signal.SIGTERM)],
)
def test_nothing_outlives_a_signal_that_the_command_cannot_catch(running, victim, sent):
    command, processes = running
    pids = {"command": command.pid, "group": -command.pid, "snakemake": processes[0].pid}
    os.kill(pids[victim], sent)
    wait_until(lambda: not alive(processes))
    assert command.wait(60) != 0


def test_a_queue_that_does_not_answer_is_not_taken_for_empty(tmp_path, monkeypatch):
    for tool in ("scancel", "squeue"):
        pretend_command(monkeypatch, tmp_path, tool, "exit 1")
    monkeypatch.setattr(runs, "SLURM_SECONDS", 0.1)
    with pytest.raises(InputError, match="may still be alive"):
        runs.Run("results", "host", 1, "token", "name").stop()


def test_a_run_stops_what_the_last_one_left_unless_the_folder_is_a_copy(tmp_path):
    lock = runs.RunLock(tmp_path / "results")
    with pytest.raises(InputError, match=f"pid {os.getpid()}"):
        runs.RunLock(tmp_path / "results")
    lock.file.release()
    with subprocess.Popen(
        ["sleep", "300"], env=os.environ | {runs.RUN_TOKEN: lock.run.token}
    ) as job:
        subprocess.run(["cp", "-r", tmp_path / "results", tmp_path / "copy"], check=True)
        runs.RunLock(tmp_path / "copy")
        survived = job.poll() is None
        runs.RunLock(tmp_path / "results")
        assert (survived, job.wait(60)) == (True, -signal.SIGKILL)

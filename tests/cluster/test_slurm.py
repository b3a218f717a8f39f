import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from helpers import COMMAND, posts, wait_until

pytestmark = pytest.mark.skipif(
    "CORPUSPREP_TEST_SLURM" not in os.environ, reason="`make test-cluster` starts a Slurm for this"
)


def jobs(*options):
    """Each job's id, comment (which names its rule), state, memory, time limit and GPUs."""
    fields = "JobID:|,Comment:|,State:|,MinMemory:|,TimeLimit:|,tres-per-job:"
    command = ["squeue", "--noheader", "--Format", fields, *options]
    return [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]


def test_the_demo_gives_the_local_results_and_a_cancelled_job_is_retried(demo, tmp_path):
    command = [*COMMAND, "run", "--preset", "demo", "--results", tmp_path, "--profile", "slurm"]
    with subprocess.Popen(command) as run:
        seen, victim = {}, None
        while run.poll() is None:
            seen |= {job[0]: job for job in jobs("--states", "all")}
            tagging = [job for job in jobs("--states", "running") if "tag_emotions" in job[1]]
            if tagging and not victim:
                victim = tagging[0]
                subprocess.run(["scancel", victim[0]], check=True)
            time.sleep(0.5)
    assert run.returncode == 0

    attempts = [job[2:5] for job in seen.values() if job[1] == victim[1]]
    assert attempts == [["CANCELLED", "4000M", "1:00:00"], ["COMPLETED", "8000M", "2:00:00"]]
    rules = {
        re.match("rule_(.*?)(_wildcards|$)", job[1])[1]: "gpu" in job[5] for job in seen.values()
    }
    on_gpus = {"tag_emotions", "fit_detectors", "refit_best"}
    assert {rule for rule, gpu in rules.items() if gpu} == on_gpus
    assert set(rules) == {*on_gpus, "fit_baselines"}  # tiny jobs stay local
    for path in [*demo.glob("corpora/*"), *demo.glob("predictions/*")]:
        pd.testing.assert_frame_equal(
            pd.read_parquet(tmp_path / path.relative_to(demo)), pd.read_parquet(path)
        )
    pd.testing.assert_frame_equal(*(pd.read_csv(run / "metrics.csv") for run in (tmp_path, demo)))


@pytest.fixture
def queued(tmp_path):
    """A run whose job waits for a partition that is down, where no signal reaches it."""
    posts().to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "config.yaml").write_text(
        "corpora: {a: {path: a.csv}}\ntagger: false\nexperiments: {e: {train: a, model: svm}}"
    )
    subprocess.run(["scontrol", "update", "PartitionName=main", "State=DOWN"], check=True)
    with subprocess.Popen([*COMMAND, "run", "--profile", "slurm"], cwd=tmp_path) as run:
        wait_until(jobs)
        yield run
        run.kill()
    subprocess.run(["scontrol", "update", "PartitionName=main", "State=UP"], check=True)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_run_cancels_its_jobs(queued, sent):
    ((number, *_),) = jobs()
    queued.send_signal(sent)
    queued.wait(120)
    wait_until(lambda: not jobs(), seconds=120 if sent == signal.SIGKILL else 0)
    assert jobs("--states", "all", "--jobs", number)[0][2] == "CANCELLED"


def test_after_a_crash_of_the_login_node_the_next_run_cancels_what_is_left(queued, tmp_path):
    processes = [psutil.Process(queued.pid), *psutil.Process(queued.pid).children(recursive=True)]
    for stop in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):  # a query of the queue may just have ended
                stop(process)
    time.sleep(3)
    assert jobs()
    subprocess.run([*COMMAND, "run"], cwd=tmp_path, check=True)
    assert jobs() == []

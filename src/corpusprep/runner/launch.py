"""`corpusprep run`: Snakemake with our settings, one progress bar and a closing summary."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from corpusprep.config import parse_config, read_yaml
from corpusprep.runner.runs import COMMAND_PID, latest_run
from corpusprep.runner.summary import summarize
from corpusprep.support.bundle import ROOT
from corpusprep.support.devices import core_count
from corpusprep.support.errors import InputError, say
from corpusprep.support.files import write_json
from corpusprep.support.hashing import digest

STEPS_DONE = re.compile(r"(\d+) of (\d+) steps \(")
JOB_PROGRESS = re.compile(r"([^:|]+):\s+(\d+%)\|")
PROFILES = ROOT / "profiles"


def preset_path(name: str) -> Path:
    return (
        ROOT / "config.yaml" if name == "demo" else ROOT / "workflow" / "presets" / f"{name}.yaml"
    )


def run(
    path: Path,
    data: Path | None,
    results: Path | None,
    cores: int | None,
    overrides: dict[str, str],
    profile: str | None,
    extra: Sequence[str],
) -> int:
    config = parse_config(read_yaml(path) | overrides, path)
    if data and not data.is_dir():
        raise InputError(f"--data: {data} is not a folder.")
    results = (results or config.results.expanduser()).resolve()
    (results / "logs").mkdir(parents=True, exist_ok=True)
    # For ./results, Snakemake's working folder and its targets' names are plain `snakemake`'s.
    directory = results.parent if results.name == "results" else results
    overrides["results"] = str(results.relative_to(directory))
    overrides |= {"data": str(data.resolve())} if data else {}
    # In a file, because --config has no way to quote a path.
    options = results / "work" / f"options-{digest(overrides)}.json"
    write_json(overrides, options)

    command = [sys.executable, "-m", "snakemake", *extra, "--snakefile", str(ROOT / "Snakefile")]
    command += ["--directory", str(directory), "--workflow-profile", str(PROFILES / "default")]
    command += ["--configfile", str(path.absolute()), str(options)]
    if profile:
        command += [
            "--profile",
            str(PROFILES / profile if profile == "slurm" else Path(profile).absolute()),
        ]
    if cores or not (profile or {"--cores", "-c", "--jobs", "-j", "--profile"} & {*extra}):
        command += ["--cores", str(cores or core_count())]
    if extra:
        with _snakemake(command, results) as process:
            return process.wait()

    log = results / "logs" / "snakemake.log"
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with _snakemake(command, results, **piped) as process:
        steps, explained, lines = _follow(process.stdout or [])
    if steps or not explained or not log.exists():
        log.write_text("".join(lines), "utf-8")
    if process.returncode == 0:
        print(summarize(results, config, steps))
    elif not explained:
        print(
            "".join(lines[-40:]), f"corpusprep: error: a step failed. See {log}.", file=sys.stderr
        )
    if process.returncode and steps and (results / "report.html").exists():
        say(f"The report and any scores in {results} may be an earlier run's, until one succeeds.")
    return process.returncode


@contextmanager
def _snakemake(
    command: list[str], results: Path, **pipes: Any
) -> Iterator["subprocess.Popen[str]"]:
    """If the block is interrupted, Snakemake and all its jobs have ended by the time it is left."""
    # The Slurm plugin queries the cluster as it is imported, for its help text, in a local run too.
    # An empty config keeps that off the network; hooks.load_plan takes it away again.
    environment = {"SLURM_CONF": os.devnull, **os.environ, COMMAND_PID: str(os.getpid())}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            process.wait()
            if (started := latest_run(results)) and started.pid == os.getpid():
                started.stop()
            raise


def _follow(output: Iterable[str]) -> tuple[int, bool, list[str]]:
    """Show progress and our own messages. Return the steps done, if one was an error, the log."""
    lines, said = [], set()
    with tqdm(desc="Steps", unit=" steps", delay=1, leave=False) as bar:
        for line in output:
            if progress := JOB_PROGRESS.match(line):
                bar.set_postfix_str(" ".join(progress.groups()))
            elif line.strip():
                lines.append(line)
            if done := STEPS_DONE.match(line):
                bar.total = int(done[2])
                bar.update(int(done[1]) - bar.n)
            elif line.startswith("corpusprep: ") and line not in said:
                said.add(line)
                bar.write(line.rstrip(), file=sys.stderr)
        return int(bar.n), any(line.startswith("corpusprep: error") for line in said), lines

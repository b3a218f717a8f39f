"""`corpusprep run`: Snakemake with our settings, one progress bar and a closing summary."""

import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from tqdm import tqdm

from corpusprep.bundle import ROOT
from corpusprep.config import parse_config, read_yaml
from corpusprep.devices import core_count
from corpusprep.errors import InputError
from corpusprep.files import write_json
from corpusprep.hashing import digest
from corpusprep.workflow.summary import summarize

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
    # Snakemake keeps its record of what ran in its working folder, which therefore follows from
    # the results folder alone. For ./results it is the one that plain `snakemake` uses.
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
        return subprocess.run(command, check=False).returncode

    log = results / "logs" / "snakemake.log"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        steps, explained, lines = _follow(process.stdout or [])
    if steps or not explained or not log.exists():
        log.write_text("".join(lines), "utf-8")
    if process.returncode == 0:
        print(summarize(results, config, steps))
    elif not explained:
        print(
            "".join(lines[-40:]), f"corpusprep: error: a step failed. See {log}.", file=sys.stderr
        )
    return process.returncode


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

"""What can be checked of Slurm without one. tests/cluster has the rest."""

import tomllib
from importlib.metadata import version
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from helpers import ROOT, pretend_command
from packaging.requirements import Requirement
from packaging.version import Version

from corpusprep.config import read_yaml
from corpusprep.runner.hooks import start_jobs


@pytest.mark.parametrize(("status", "command"), [(0, "sacct"), (1, "squeue")])
def test_jobs_are_followed_with_sacct_where_it_works(tmp_path, monkeypatch, status, command):
    pretend_command(monkeypatch, tmp_path, "sacct", f"exit {status}")
    assert "slurm-status-command" not in read_yaml(ROOT / "profiles" / "slurm" / "config.yaml")
    settings = SimpleNamespace(status_command="sacct")
    start_jobs(Mock(local_exec=False, executor_settings=settings), Mock(lock=None))
    assert settings.status_command == command


@pytest.mark.parametrize("name", ["snakemake", "snakemake-executor-plugin-slurm"])
def test_the_lower_bound_of_what_we_hook_into_is_the_release_under_test(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (wanted,) = (r for r in map(Requirement, project["dependencies"]) if r.name == name)
    (lowest,) = (Version(bound.version) for bound in wanted.specifier if bound.operator == ">=")
    assert lowest.release[:2] == Version(version(name)).release[:2]

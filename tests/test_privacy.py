"""With its models cached, nothing tries the network, and nothing names this machine."""

import subprocess
import sys

import pytest
from helpers import corpusprep, posts

FINE_TUNED = """
corpora: {a: {path: a.csv}}
tagger: false
experiments:
  e: {train: a, model: transformer, layers: 1, protocol: published, seeds: 1, epochs: 1}
"""


@pytest.fixture(autouse=True)
def tracing(without_network):
    if not without_network.traces:
        pytest.skip("it needs strace")


def test_an_attempt_would_be_seen(without_network):
    script = "import socket; s = socket.socket(); s.bind(('', 0)); s.connect_ex(s.getsockname())"
    options = without_network.options("planted")
    subprocess.run([*options["prefix"], sys.executable, "-c", script], check=True)
    assert len(without_network.attempts("planted")) == 1


def test_the_demo_and_a_fine_tuned_fit_try_nothing(demo, without_network, tmp_path):
    posts(40).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "config.yaml").write_text(FINE_TUNED)
    corpusprep("run", "--", "results/models/e", cwd=tmp_path, **without_network.options("fit"))
    assert list(tmp_path.glob("results/models/e/*/model.safetensors"))
    assert without_network.attempts("demo") + without_network.attempts("fit") == []
    written = [path.relative_to(without_network.home) for path in without_network.home.rglob("*/*")]
    assert {path.parts[1] for path in written} <= {"fontconfig", "matplotlib", "snakemake"}

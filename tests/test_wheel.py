import os
import subprocess
import sys

from helpers import ROOT, corpusprep


def test_the_wheel_brings_its_workflow_and_its_tagger(tmp_path):
    site = tmp_path / "site"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        site,
        ROOT,
    ]
    subprocess.run(install, check=True)
    assert (site / "corpusprep" / "report" / "templates" / "page.html").exists()
    assert (site / "corpusprep" / "report" / "papers.csv").exists()
    assert (site / "corpusprep" / "features" / "word_vectors.safetensors").exists()

    environment = os.environ | {"PYTHONPATH": str(site)}
    target = "results/corpora/articles.parquet"
    corpusprep("run", "--preset", "demo", "--", target, cwd=tmp_path, env=environment)
    assert (tmp_path / target).exists()
    log = "".join(path.read_text() for path in tmp_path.glob(".snakemake/log/*"))
    assert "tag_emotions" in log
    assert str(site / "corpusprep" / "bundled" / "Snakefile") in log

"""Data flows one way, and imports point the same way."""

import re
import subprocess
import sys

import pytest

from corpusprep.support.bundle import PACKAGE

ORDER = ["corpora", "annotators", "annotation", "detectors", "experiments", "evaluation", "report"]
ORDER += ["distillation", "config", "starter", "workflow", "cli", "__main__", "__init__"]


def rank(name):
    return ORDER.index(name) if name in ORDER else -1  # the rest are helpers, below everything


def test_no_module_imports_from_a_later_stage():
    edges = {
        (path.relative_to(PACKAGE).with_suffix("").parts[0], imported)
        for path in PACKAGE.rglob("*.py")
        for imported in re.findall(r"from corpusprep(?:\.| import )(\w+)", path.read_text())
    }
    assert ("report", "evaluation") in edges
    assert [edge for edge in edges if rank(edge[1]) > rank(edge[0])] == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import corpusprep.cli", ["numpy", "pyarrow", "pydantic", "snakemake"]),
        (
            "import corpusprep.emotion.tagger, corpusprep.emotion.classifier,"
            " corpusprep.detectors.trainer, corpusprep.detectors.backbone",
            ["snakemake", "textblob", "contractions", "onnxruntime"],
        ),
        (
            "from corpusprep.emotion.tagger import Tagger;"
            " Tagger(device='cpu').probabilities(['a'])",
            ["torch", "transformers"],
        ),
    ],
)
def test_heavy_packages_stay_out(code, absent):
    done = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert set(done.stdout.split()) & set(absent) == set()

"""Data flows one way, and imports point the same way."""

import re
import subprocess
import sys

import pytest

import corpusprep
from corpusprep.support.bundle import PACKAGE, ROOT

ORDER = [
    "__version__",
    "support",
    "corpora",
    "emotion",
    "annotation",
    "curation",
    "features",
    "detectors",
]
ORDER += ["experiments", "report", "emotion/training", "config", "api", "runner", "cli"]
ORDER += ["__main__", "__init__"]


def rank(module):
    path = module.replace(".", "/") + "/"
    return max(index for index, layer in enumerate(ORDER) if path.startswith(f"{layer}/"))


def test_no_module_imports_from_a_later_stage():
    edges = {
        (str(path.relative_to(PACKAGE).with_suffix("")), imported)
        for path in PACKAGE.rglob("*.py")
        for imported in re.findall(r"from corpusprep(?:\.| import )([\w.]+)", path.read_text())
    }
    assert ("report/page", "support.files") in edges
    assert [edge for edge in edges if rank(edge[1]) > rank(edge[0])] == []


def test_no_package_has_the_name_of_a_public_function():
    assert {path.stem for path in PACKAGE.iterdir()} & set(corpusprep.__all__) == set()


def test_the_tests_take_nothing_from_the_benchmarks():
    imports = re.compile(r"(?m)^\s*(from|import) benchmarks")
    assert [p for p in (ROOT / "tests").rglob("*.py") if imports.search(p.read_text())] == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import corpusprep.cli", ["numpy", "pyarrow", "pydantic", "snakemake"]),
        (
            "import corpusprep.emotion.tagger, corpusprep.emotion.classifier,"
            " corpusprep.detectors.trainer, corpusprep.features.backbone",
            ["snakemake", "textblob", "contractions", "onnxruntime", "pydantic"],
        ),
        ("import corpusprep.config", ["pandas", "sklearn", "torch"]),
        ("import corpusprep.api, corpusprep.detectors.saved", ["snakemake", "textblob", "torch"]),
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

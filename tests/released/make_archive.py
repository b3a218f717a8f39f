"""Store what a release makes of project/, for test_released.py to open in every later version.

From the top of a checkout of that release, with its own environment:

    PYTHONPATH=src:. python PATH/TO/make_archive.py COMMIT
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

import corpusprep
from corpusprep.corpora.source import LIAR_COUNTS
from tests.synthetic import save_classifier

HERE = Path(__file__).parent


def write_inputs(folder):
    shutil.copy("workflow/demo/articles.csv", folder)
    statements = pd.read_csv("workflow/demo/statements.csv")
    statements["date"] = pd.date_range("2020-01-01", periods=len(statements)).strftime("%d/%m/%Y")
    for step, name in enumerate(LIAR_COUNTS, 2):
        statements[name] = statements["speaker"].str.len() % step
    statements.to_csv(folder / "statements.csv", index=False)
    save_classifier(folder / "tiny")


def main(commit):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(HERE / "project", Path(name, "project")))
        write_inputs(folder)
        for protocol in ("strict", "published"):
            options = ["--protocol", protocol, "--results", protocol]
            subprocess.run(
                [sys.executable, "-m", "corpusprep", "run", *options], cwd=folder, check=True
            )

        stored = folder / "stored"
        shutil.copytree(folder / "strict" / "corpora", stored / "corpora")
        texts = pd.read_csv(folder / "statements.csv")[::5][["id", "text", "speaker"]]
        texts.to_parquet(stored / "texts.parquet")
        for saved in folder.glob("*/models/*/[!.]*"):
            detector = shutil.copytree(saved, stored / "detectors" / saved.name)
            predicted = corpusprep.predict(detector, texts, device="cpu")
            predicted.to_parquet(f"{detector}.parquet")
        with tarfile.open(HERE / f"{commit}.tar.xz", "w:xz", preset=9) as archive:
            for part in ("stored", "tiny", "articles.csv", "statements.csv"):
                archive.add(folder / part, part)


if __name__ == "__main__":
    main(*sys.argv[1:])

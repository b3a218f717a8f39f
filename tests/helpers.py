"""What several test files share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import settings
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from synthetic import WORDS

import corpusprep as api
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.curation.documents import as_documents
from corpusprep.curation.given import curated
from corpusprep.detectors.detector import fit_detector
from corpusprep.detectors.variant import resolve
from corpusprep.experiments.documents import checked_folds
from corpusprep.features.texts import Texts

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "corpusprep"]
ENGLISH = sorted(word for word in ENGLISH_STOP_WORDS if len(word) > 3)

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def corpusprep(*arguments, status=0, prefix=(), **options):
    """Run the command as a user would, and return all that it printed."""
    done = subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )
    output = done.stdout + done.stderr
    assert (done.returncode == 0) == (status == 0), output
    assert "Traceback" not in output
    return output


def pretend_command(monkeypatch, folder, name, script):
    """Put a shell script of that name first on the PATH."""
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def cases(name):
    lines = (ROOT / "tests" / "cases" / f"{name}.jsonl").read_text("utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def read(path, format="table", **options):
    return pa.concat_tables(read_records(Source(path, format, **options))).to_pydict()


def posts(count=120, seed=0, words=WORDS[2:60]):
    """A separable task: one word among random ones gives the label."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(count) % 2)
    texts = [
        " ".join(rng.permutation([WORDS[label], *rng.choice(words, rng.integers(5, 9))])) + "."
        for label in labels
    ]
    return pd.DataFrame(
        {
            "id": [f"p{seed}-{index}" for index in range(count)],
            "text": texts,
            "label": np.array(["fake", "real"])[labels],
        }
    )


def english_posts(count=120, seed=0):
    """As `posts`, whose invented words the tagger often takes for another language."""
    return posts(count, seed, ENGLISH)


def documents(source, target=None):
    """As a fit sees them, called a and b. Emotions are dealt in turn, so no tagger is needed."""
    corpora = {}
    for name, frame in {"a": source, "b": target}.items():
        if frame is not None:
            emotions = np.resize(["anger", "fear", "joy"], len(frame))
            corpus = api.annotate(frame, emotion=False).assign(ekman=emotions, plutchik=emotions)
            corpora[name] = curated(corpus, {})
    return as_documents(corpora, "b", corpora["a"].columns)


def variant_on(docs, **settings):
    return resolve({"train": "a", "test": docs["corpus"].iloc[-1], **settings})


def train(docs, fold=0, seed=0, checkpoint=None, **settings):
    """Return the detector, its fold, and its predictions for the test rows."""
    variant = variant_on(docs, **settings)
    fold = checked_folds(docs, variant.design, seed)[fold] if isinstance(fold, int) else fold
    detector, inputs = fit_detector(Texts(docs, "cpu"), variant, fold, seed, checkpoint)
    columns = detector.predict(inputs, fold.test)
    return detector, fold, pd.DataFrame({name: c.to_pylist() for name, c in columns.items()})

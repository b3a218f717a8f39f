"""Texts to time: the papers' corpora if they are there, else sentences of the demo recombined."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from corpusprep.bundle import ROOT
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source

SHORT = {"pheme": "pheme", "covid": "covid"}
LONG = {"gossipcop": "fakenewsnet_dataset.tar.xz"}


def data_argument(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of the papers' corpora")
    return parser


def tweets(data):
    return _corpora(data, SHORT) if data else _recombined(10_000, 2)


def articles(data):
    return _corpora(data, LONG) if data else _recombined(3_000, 40)


def spliced(texts, count, seed=0):
    """Any number of texts, nearly all distinct: the start of one and the end of another."""
    rng = np.random.default_rng(seed)
    cuts = [text.find(" ", len(text) // 2) for text in texts]
    pairs = rng.integers(len(texts), size=(count, 2)).tolist()
    return [texts[a][: cuts[a]] + texts[b][cuts[b] :] for a, b in pairs]


def _corpora(data, paths):
    tables = (t for name, path in paths.items() for t in read_records(Source(data / path, name)))
    texts = list(dict.fromkeys(text for t in tables for text in t["text"].to_pylist() if text))
    return [texts[index] for index in np.random.default_rng(0).permutation(len(texts))]


def _recombined(count, sentences):
    statements = pd.read_csv(ROOT / "workflow" / "demo" / "statements.csv")["text"].to_numpy(object)
    drawn = np.random.default_rng(0).choice(statements, (count, sentences))
    return list(dict.fromkeys(" ".join(row) for row in drawn))

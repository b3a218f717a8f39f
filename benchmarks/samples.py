"""Texts to time: the papers' corpora if they are there, else sentences of the demo recombined."""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.config import read_yaml
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.emotion.training.sources import read_sources
from corpusprep.support.bundle import ROOT

CORPORA = read_yaml(ROOT / "workflow" / "presets" / "corpora.yaml")
OTHERS = {
    "coaid": {"path": "other/coaid/coaid.tar.xz", "text": ["title", "content"]},
    "horne": {"path": "other/horne2017/Horne2017_FakeNewsData.zip", "text": ["titles", "text"]},
    "isot": {"path": "other/isot_sample", "text": ["title", "text"]},
    "liar_new": {"path": "other/liar_new/LIAR-New.jsonl.xz", "text": ["statement"]},
}
# Rows, and the demo's sentences in each, for a stand-in of about the corpus's size.
STAND_INS = {"liar": (12_800, 1), "covid": (10_700, 2), "pheme": (6_400, 2)}
STAND_INS |= {"fakenewsamt": (480, 8), "celeb": (500, 30)}
STAND_INS |= {"gossipcop": (16_400, 40), "politifact": (700, 90)}


def data_argument(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of the papers' corpora")
    parser.add_argument("--rounds", type=int, default=2)
    return parser


def corpus(data, name):
    """Its `text` and `label`, shuffled."""
    if not data:
        return _recombined(*STAND_INS[name])
    records = pa.concat_tables(read_records(Source(data / CORPORA[name]["path"], name)))
    return records.select(["text", "label"]).to_pandas().sample(frac=1, random_state=0)


def tweets(data):
    return _distinct(corpus(data, name) for name in ("pheme", "covid"))


def articles(data):
    return _distinct([corpus(data, "gossipcop")])


def short_texts(data):
    """100,000 distinct ones: tweets, statements, comments, subtitles and headlines."""
    if not data:
        return _distinct([_recombined(101_000, 3)])[:100_000]
    frames = [corpus(data, name) for name in ("pheme", "covid", "liar")]
    rows = read_sources(data / "emotion", data / "unlabelled")
    no_tweets = rows[~rows["source"].isin(["covidemo", "crowdflower", "plain_headlines"])]
    return _distinct([*frames, no_tweets])[:100_000]


def spliced(texts, count, seed=0):
    """Any number of texts, nearly all distinct: the start of one and the end of another."""
    rng = np.random.default_rng(seed)
    cuts = [text.find(" ", len(text) // 2) for text in texts]
    pairs = rng.integers(len(texts), size=(count, 2)).tolist()
    return [texts[a][: cuts[a]] + texts[b][cuts[b] :] for a, b in pairs]


def write_config(folder, **config):
    """Return the arguments of `corpusprep` that run it."""
    (folder / "config.yaml").write_text(json.dumps(config))
    return ["run", folder / "config.yaml", "--results", folder / "results"]


def _distinct(frames):
    texts = list(dict.fromkeys(text for frame in frames for text in frame["text"] if text.strip()))
    return [texts[index] for index in np.random.default_rng(0).permutation(len(texts))]


def _recombined(count, sentences):
    statements = pd.read_csv(ROOT / "workflow" / "demo" / "statements.csv")
    drawn = np.random.default_rng(0).integers(len(statements), size=(count, sentences))
    # The demo has few words, which would flatter our memory of them, so each sentence gets a name.
    names = np.random.default_rng(1).zipf(1.1, drawn.shape)
    spelt = str.maketrans("0123456789", "aeiobdklmr")
    texts = [
        " ".join(f"Z{str(name).translate(spelt)}: {text}" for name, text in zip(*row, strict=True))
        for row in zip(names.tolist(), statements["text"].to_numpy(object)[drawn], strict=True)
    ]
    return pd.DataFrame({"text": texts, "label": statements["label"].to_numpy()[drawn[:, 0]]})

"""The texts that the teachers label for the student. No held-out row is among them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from nltk.tokenize import PunktSentenceTokenizer

from corpusprep.annotation.normalize import normalize_text
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.curation.splits import hashed_split
from corpusprep.emotion.training.sources import HEADLINES, balanced_sample
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic

LABELLED = {HEADLINES: 3_407, "goemotions": 11_000, "xed": 10_000, "brighter": 2_282}
# Whole texts of the short corpora, and first lines (titles) of the articles.
LEADS = {"liar": 10_000, "covid": 3_000, "pheme": 4_000, "gossipcop": 7_000, "politifact": 1_000}
LEADS |= {"fakenewsamt": 400, "celeb": 400}
SENTENCES = {"politifact": 9_000, "gossipcop": 5_000, "fakenewsamt": 1_500}
SPLICED_HEADLINES = 16_000
# Beside the headlines themselves, these are what the news teacher labels.
LIKE_HEADLINES = ("spliced", "pheme", "gossipcop", "politifact", "fakenewsamt", "celeb")


def gather_texts(labelled: Path, corpora: Mapping[str, Source], output: Path) -> None:
    if corpora.keys() != LEADS.keys():
        raise InputError(
            f"The tagger learns from {', '.join(LEADS)}, and this run has {', '.join(corpora)}. "
            "Use --preset standard, with all seven in the --data folder."
        )
    rng = np.random.default_rng(0)
    rows = pd.read_parquet(labelled)
    training = rows[rows["split"] == "train"]
    parts = {"labelled": list(balanced_sample(training, LABELLED)["text"])}
    headlines = list(training["text"][training["source"] == HEADLINES])
    parts["spliced"] = _splice(headlines, rng)
    split_sentences = PunktSentenceTokenizer().tokenize
    for name, source in corpora.items():
        texts = [text.strip() for text in _training_texts(source)]
        leads = [text.partition("\n\n")[0] for text in texts]
        parts[name] = _draw(leads, LEADS[name], rng)
        if name in SENTENCES:
            lines = [line for text in _draw(texts, 1_000, rng) for line in text.split("\n")[1:]]
            sentences = [s for line in lines for s in split_sentences(line) if 40 < len(s) < 160]
            parts[name] += _draw(sentences, SENTENCES[name], rng)

    pool = pd.DataFrame(
        [(origin, text) for origin, texts in parts.items() for text in texts],
        columns=["origin", "text"],
    ).drop_duplicates("text")
    pool["news"] = pool["origin"].isin(LIKE_HEADLINES) | pool["text"].isin(headlines)
    held_out = rows["text"][rows["split"] != "train"].map(normalize_text)
    with atomic(output) as partial:
        pool[~pool["text"].map(normalize_text).isin(held_out)].to_parquet(partial, index=False)


def _training_texts(source: Source) -> list[str]:
    return [
        row["text"]
        for table in read_records(source)
        for row in table.select(["split", "group", "text"]).to_pylist()
        if (row["split"] or hashed_split(row["group"] or normalize_text(row["text"]))) == "train"
    ]


def _draw(texts: list[str], count: int, rng: np.random.Generator) -> list[str]:
    distinct = list(dict.fromkeys(filter(None, texts)))
    return [distinct[index] for index in rng.permutation(len(distinct))[:count]]


def _splice(headlines: list[str], rng: np.random.Generator) -> list[str]:
    """Join the start of one headline to the end of another: new texts in the scarcest style."""
    spliced = []
    for first, second in rng.integers(len(headlines), size=(SPLICED_HEADLINES, 2)):
        start, end = headlines[first].split(), headlines[second].split()
        share = rng.uniform(0.25, 0.75)
        words = start[: round(len(start) * share)] + end[round(len(end) * share) :]
        spliced.append(" ".join(words))
    return spliced

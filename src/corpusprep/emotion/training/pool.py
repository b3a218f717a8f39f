"""The texts that the teachers label for the student. No held-out row is among them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from corpusprep.annotation.normalize import normalize_text
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.curation.splits import hashed_split
from corpusprep.emotion.plain_words import EMOJI, plain_words
from corpusprep.emotion.training.sources import HEADLINES, balanced_sample, read_unlabelled
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic

LABELLED = {HEADLINES: 3_500, "goemotions": 42_000, "xed": 15_000, "brighter": 2_300}
LABELLED |= {"covidemo": 1_100, "crowdflower": 6_000, "plain_headlines": 400}
UNLABELLED = {"headlines.tsv.xz": 90_000, "posts.tsv.xz": 22_000}
# Those are mostly older than 2015. These bring later names and topics: whole texts of the short
# corpora, and first lines (titles) of the articles.
LEADS = {"liar": 3_000, "covid": 4_000, "pheme": 1_500, "gossipcop": 3_000, "politifact": 700}
LEADS |= {"fakenewsamt": 400, "celeb": 400}
SPLICED = {HEADLINES: 16_000, "covidemo": 8_000}
POSTS_WITH_EMOJI = 3_000


def gather_texts(
    labelled: Path, unlabelled: Path, corpora: Mapping[str, Source], output: Path
) -> None:
    if corpora.keys() != LEADS.keys():
        raise InputError(
            f"The tagger learns from {', '.join(LEADS)}, and this run has {', '.join(corpora)}. "
            "Use --preset standard, with all seven in the --data folder."
        )
    rng = np.random.default_rng(0)
    rows = pd.read_parquet(labelled)
    training = rows[rows["split"] == "train"]
    parts = {"labelled": list(balanced_sample(training, LABELLED)["text"])}
    for file, count in UNLABELLED.items():
        parts[file] = _draw(read_unlabelled(unlabelled / file), count, rng)
    for name, source in corpora.items():
        leads = [text.strip().partition("\n\n")[0] for text in _training_texts(source)]
        parts[name] = _draw(leads, LEADS[name], rng)
    for name, count in SPLICED.items():
        texts = list(training["text"][training["source"] == name])
        parts[f"spliced {name}"] = _splice(texts, count, rng)
    parts["emoji"] = _with_emoji(_draw(parts["posts.tsv.xz"], POSTS_WITH_EMOJI, rng), rng)

    pool = pd.DataFrame(
        [(origin, text) for origin, texts in parts.items() for text in texts],
        columns=["origin", "text"],
    )
    keys = pool["text"].map(reading_key)
    held_out = rows["text"][rows["split"] != "train"].map(reading_key)
    with atomic(output) as partial:
        pool[~keys.isin(held_out) & ~keys.duplicated()].to_parquet(partial, index=False)


def reading_key(text: str) -> str:
    """Equal for texts that a model would read as nearly the same."""
    return normalize_text(plain_words(text))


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


def _splice(texts: list[str], count: int, rng: np.random.Generator) -> list[str]:
    """Join the start of one text to the end of another: new texts in a scarce style."""
    spliced = []
    for first, second in rng.integers(len(texts), size=(count, 2)):
        start, end = texts[first].split(), texts[second].split()
        share = rng.uniform(0.25, 0.75)
        words = start[: round(len(start) * share)] + end[round(len(end) * share) :]
        spliced.append(" ".join(words))
    return spliced


def _with_emoji(posts: list[str], rng: np.random.Generator) -> list[str]:
    """Few of our posts have any. Each gets one after its first words, or in place of them all."""
    emoji = [group[0] for group in EMOJI.values()]
    starts = [" ".join(post.split()[: rng.integers(12)]) for post in posts]
    return [f"{start} {rng.choice(emoji)}" for start in starts]

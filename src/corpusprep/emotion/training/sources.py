"""The labelled sources as one table: source, split, text and a column per tag.

A tag is 1 (present), 0 (absent) or NaN (unknown), and an unknown one never enters a loss or
a score. GoodNewsEveryone also has `dominant`.
"""

import csv
import lzma
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corpusprep.emotion.labels import PLUTCHIK, TAGS
from corpusprep.support.bundle import PLAIN_HEADLINES
from corpusprep.support.files import atomic
from corpusprep.support.hashing import digest, unit_hash

Row = dict[str, Any]

HEADLINES = "goodnewseveryone"
# By the last character of a headline's id. All other headlines are for training.
HEADLINE_SPLITS = {"0": "test", "1": "test", "2": "test", "3": "valid", "4": "valid"}
HEADLINE_LABELS = {
    "anger": "anger",
    "annoyance": "anger",
    "negative_anticipation_including_pessimism": "anticipation",
    "positive_anticipation_including_optimism": "anticipation",
    "disgust": "disgust",
    "fear": "fear",
    "joy": "joy",
    "love_including_like": "joy",
    "pride": "joy",
    "sadness": "sadness",
    "guilt": "sadness",
    "shame": "sadness",
    "negative_surprise": "surprise",
    "positive_surprise": "surprise",
    "trust": "trust",
}
# For each emotion: the GoEmotions labels that express it, and those that leave it open.
GOEMOTIONS_LABELS = {
    "anger": ("anger annoyance", "disapproval disgust"),
    "anticipation": ("optimism desire excitement", "curiosity nervousness"),
    "disgust": ("disgust", "disapproval anger annoyance embarrassment"),
    "fear": ("fear nervousness", ""),
    "joy": ("joy amusement love pride excitement relief gratitude", "admiration optimism"),
    "sadness": ("sadness grief disappointment remorse embarrassment", ""),
    "surprise": ("surprise", "realization confusion curiosity"),
    "trust": ("admiration approval caring", "love gratitude"),
    "neutral": ("neutral", ""),
}
# The same for CrowdFlower, whose tweets have one label each, and none for disgust or trust.
CROWDFLOWER_LABELS = {
    "anger": ("anger hate", ""),
    "anticipation": ("enthusiasm", "worry fun happiness"),
    "fear": ("", "worry"),
    "joy": ("happiness love fun relief", "enthusiasm"),
    "sadness": ("sadness", "worry empty boredom"),
    "surprise": ("surprise", ""),
    "neutral": ("neutral", "empty boredom"),
}


def save_sources(folder: Path, unlabelled: Path, output: Path) -> None:
    with atomic(output) as partial:
        read_sources(folder, unlabelled).to_parquet(partial)


def read_sources(folder: Path, unlabelled: Path) -> pd.DataFrame:
    """Read every source. A text that any source holds out is never a training row."""
    sources = {
        HEADLINES: _headlines(folder / HEADLINES),
        "goemotions": _goemotions(folder / "goemotions"),
        "xed": _xed(folder / "xed"),
        "brighter": _brighter(folder / "brighter"),
        "covidemo": _covidemo(folder / "covidemo"),
        "crowdflower": _crowdflower(folder / "crowdflower"),
        "plain_headlines": _plain_headlines(unlabelled),
    }
    rows = pd.DataFrame({"source": name, **row} for name, read in sources.items() for row in read)
    lowered = rows["text"].str.lower()
    leaked = (rows["split"] == "train") & lowered.isin(lowered[rows["split"] != "train"])
    return rows[~leaked].reset_index(drop=True)


def read_unlabelled(path: Path) -> list[str]:
    """The texts of a compressed file of lines `source<tab>text`, below a header."""
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as stream:
        return [line.rstrip("\n").partition("\t")[2] for line in stream][1:]


def balanced_sample(rows: pd.DataFrame, sizes: dict[str, int], seed: int = 0) -> pd.DataFrame:
    """Draw from each source, favouring rare emotions; a source that is too small is repeated."""
    parts = []
    for source, part in rows.groupby("source"):
        repeats, rest = divmod(sizes[str(source)], len(part))
        labels = part[list(TAGS)]
        rarity = (labels / labels.sum()).max(axis=1).fillna(0).clip(lower=1 / len(part))
        # An exponential race draws without replacement, in proportion to the weights.
        finish = np.random.default_rng(seed).exponential(size=len(part)) / rarity.to_numpy()
        parts += [part] * repeats + [part.iloc[np.argsort(finish)[:rest]]]
    return pd.concat(parts, ignore_index=True)


def validation_sample(rows: pd.DataFrame) -> pd.DataFrame:
    """Enough validation rows to watch training by, and few enough to score often."""
    return rows[rows["split"] == "valid"].groupby("source").head(700)


def _headlines(folder: Path) -> Iterator[Row]:
    with (folder / "gne-release-v1.0.tsv").open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            split = HEADLINE_SPLITS.get(row["id"][-1], "train")
            dominant = HEADLINE_LABELS[row["dominant_emotion"]]
            secondary = HEADLINE_LABELS.get(row["other_emotions"], "")
            # Its annotators had to choose an emotion, however plain the headline.
            labelled = _row(row["headline"], split, [dominant], [secondary, "neutral"])
            yield {**labelled, "dominant": dominant}


def _goemotions(folder: Path) -> Iterator[Row]:
    names = (folder / "labels.txt").read_text("utf-8").split()
    for split, name in {"train": "train.tsv", "valid": "dev.tsv", "test": "test.tsv"}.items():
        with (folder / name).open(encoding="utf-8", newline="") as stream:
            for text, numbers, _ in csv.reader(stream, delimiter="\t"):
                given = {names[int(number)] for number in numbers.split(",")}
                yield _row(text, split, *_mapped(given, GOEMOTIONS_LABELS))


def _xed(folder: Path) -> Iterator[Row]:
    lines = [line.split("\t") for line in _lines(folder / "en-annotated.tsv")]
    labelled = [(text, [PLUTCHIK[int(n) - 1] for n in ns.split(",")]) for text, ns in lines]
    neutral = [line.partition("\t")[2] for line in _lines(folder / "neu_en.txt")]
    for text, present in [*labelled, *((text, ["neutral"]) for text in neutral)]:
        # Only the emotional lines have spaces before their punctuation, which would give them away.
        joined = re.sub(r" (?=[.,!?;:])", "", text).strip()
        if any(character.isalpha() for character in joined):
            yield _row(joined, _hashed_split(joined), present)


def _brighter(folder: Path) -> Iterator[Row]:
    # Its test file has no labels, so the held-out rows come from the other two.
    for name in ("train.csv", "dev.csv"):
        with (folder / name).open(encoding="utf-8", newline="") as stream:
            for row in csv.DictReader(stream):
                present = [emotion for emotion in PLUTCHIK if row.get(emotion) == "1"]
                unasked = [emotion for emotion in PLUTCHIK if emotion not in row]
                # A text without these five may still have one of the others.
                unasked += [] if present else ["neutral"]
                yield _row(row["text"], _hashed_split(row["text"]), present, unasked)


def _covidemo(folder: Path) -> Iterator[Row]:
    # It has no training split, so its `dev` rows are both training and validation rows.
    for row in _compressed_csv(folder / "covidemo.csv.xz"):
        split = "test" if row["split"] == "test" else _hashed_split(row["text"], test=0, valid=0.25)
        present = [emotion for emotion in PLUTCHIK if row[emotion] == "1"]
        yield _row(row["text"], split, present or ["neutral"])


def _crowdflower(folder: Path) -> Iterator[Row]:
    for row in _compressed_csv(folder / "crowdflower.csv.xz"):
        present, unsure = _mapped({row["emotion"]}, CROWDFLOWER_LABELS)
        yield _row(row["text"], _hashed_split(row["text"]), present, [*unsure, "disgust", "trust"])


def _plain_headlines(unlabelled: Path) -> Iterator[Row]:
    """A sample of the unlabelled headlines, model-labelled as plain or not."""
    is_plain = pd.read_csv(PLAIN_HEADLINES, index_col="digest")["neutral"].to_dict()
    for text in dict.fromkeys(read_unlabelled(unlabelled / "headlines.tsv.xz")):
        if (key := digest(text)) in is_plain:
            split = _hashed_split(text, test=0.25, valid=0.15)
            yield _row(text, split, ["neutral"] if is_plain[key] else [], PLUTCHIK)


def _mapped(given: set[str], table: dict[str, tuple[str, str]]) -> tuple[list[str], list[str]]:
    """The tags that a source's own labels express, and those that they leave open."""
    present = [tag for tag, (sure, _) in table.items() if given.intersection(sure.split())]
    unsure = [tag for tag, (_, related) in table.items() if given.intersection(related.split())]
    return present, unsure


def _compressed_csv(path: Path) -> Iterator[dict[str, str]]:
    with lzma.open(path, "rt", encoding="utf-8", newline="") as stream:
        yield from csv.DictReader(stream)


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").split("\n") if "\t" in line]


def _hashed_split(text: str, test: float = 0.1, valid: float = 0.1) -> str:
    position = unit_hash(text.lower())
    if position < test:
        return "test"
    return "valid" if position < test + valid else "train"


def _row(text: str, split: str, present: Collection[str], unknown: Collection[str] = ()) -> Row:
    values = dict.fromkeys(unknown, np.nan) | dict.fromkeys(present, 1.0)
    labels = {tag: values.get(tag, 0.0) for tag in TAGS}
    return {"split": split, "text": text, **labels}

"""The four emotion corpora as one table: source, split, text and a column per emotion.

An emotion is 1 (present), 0 (absent) or NaN (unknown), and an unknown one never enters a loss or
a score. GoodNewsEveryone also has `dominant`.
"""

import csv
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.support.files import atomic
from corpusprep.support.hashing import unit_hash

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
}


def save_sources(folder: Path, output: Path) -> None:
    with atomic(output) as partial:
        read_sources(folder).to_parquet(partial)


def read_sources(folder: Path) -> pd.DataFrame:
    """Read every source. A text that any source holds out is never a training row."""
    readers = {HEADLINES: _headlines, "goemotions": _goemotions, "xed": _xed, "brighter": _brighter}
    rows = pd.DataFrame(
        {"source": name, **row} for name, read in readers.items() for row in read(folder / name)
    )
    lowered = rows["text"].str.lower()
    leaked = (rows["split"] == "train") & lowered.isin(lowered[rows["split"] != "train"])
    return rows[~leaked].reset_index(drop=True)


def balanced_sample(rows: pd.DataFrame, sizes: dict[str, int]) -> pd.DataFrame:
    """Draw from each source, favouring rare emotions; a source that is too small is repeated."""
    parts = []
    for source, part in rows.groupby("source"):
        repeats, rest = divmod(sizes[str(source)], len(part))
        labels = part[list(PLUTCHIK)]
        rarity = (labels / labels.sum()).max(axis=1).clip(lower=1 / len(part))
        # An exponential race draws without replacement, in proportion to the weights.
        finish = np.random.default_rng(0).exponential(size=len(part)) / rarity.to_numpy()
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
            yield {**_row(row["headline"], split, [dominant], [secondary]), "dominant": dominant}


def _goemotions(folder: Path) -> Iterator[Row]:
    names = (folder / "labels.txt").read_text("utf-8").split()
    for split, name in {"train": "train.tsv", "valid": "dev.tsv", "test": "test.tsv"}.items():
        with (folder / name).open(encoding="utf-8", newline="") as stream:
            for text, numbers, _ in csv.reader(stream, delimiter="\t"):
                given = {names[int(number)] for number in numbers.split(",")}
                present = [e for e, (yes, _) in GOEMOTIONS_LABELS.items() if given & {*yes.split()}]
                unsure = [e for e, (_, may) in GOEMOTIONS_LABELS.items() if given & {*may.split()}]
                yield _row(text, split, present, unsure)


def _xed(folder: Path) -> Iterator[Row]:
    lines = [line.split("\t") for line in _lines(folder / "en-annotated.tsv")]
    labelled = [(text, [PLUTCHIK[int(n) - 1] for n in ns.split(",")]) for text, ns in lines]
    neutral = [line.partition("\t")[2] for line in _lines(folder / "neu_en.txt")]
    for text, present in [*labelled, *((text, []) for text in neutral)]:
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
                yield _row(row["text"], _hashed_split(row["text"]), present, unasked)


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").split("\n") if "\t" in line]


def _hashed_split(text: str) -> str:
    position = unit_hash(text.lower())
    if position < 0.1:
        return "test"
    return "valid" if position < 0.2 else "train"


def _row(text: str, split: str, present: Collection[str], unknown: Collection[str] = ()) -> Row:
    values = dict.fromkeys(unknown, np.nan) | dict.fromkeys(present, 1.0)
    labels = {emotion: values.get(emotion, 0.0) for emotion in PLUTCHIK}
    return {"split": split, "text": text, **labels}

"""A corpus's emotions: by label, over time, and by where its texts come from."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from corpusprep.corpora.source import fold_case
from corpusprep.emotion.labels import TAGS
from corpusprep.report.exhibits import (
    EMOTION_COLOURS,
    Exhibit,
    Picture,
    Table,
    add_legend,
    clipped,
    with_legend,
)
from corpusprep.report.results import SavedCorpus, by_label

SCHEMES = {"dominant_emotion": "Emotion", "ekman": "Ekman", "plutchik": "Plutchik"}
ORIGINS = ("source", "speaker", "domain", "group")
MAX_VALUES, LEAST_ROWS = 10, 10
PERIODS, MAX_PERIODS = ("D", "W", "M", "Q", "Y"), 20
CURVES, EXAMPLES, EXCERPT = 4, 2, 240
Z = 1.96
TABLE_NOTE = (
    "Shares, with 95% intervals that allow for stories. Effect is Cohen's h against the other "
    "texts: 0.2 is small, and 0.5 medium."
)


def describe_emotions(corpus: SavedCorpus) -> Iterator[Exhibit]:
    docs, name = corpus.docs, corpus.name
    if "dominant_emotion" not in docs or docs["dominant_emotion"].isna().all():
        return
    tagged = docs[docs["dominant_emotion"].notna()]
    tagged = tagged[tagged["junk_reason"].isna()] if "junk_reason" in tagged else tagged
    labelled = by_label(tagged)
    for scheme, title in SCHEMES.items():
        if labelled[scheme].notna().any():
            stem = "emotions" if scheme == "dominant_emotion" else scheme
            yield from _by_label(f"{stem}-{name}", f"{title} by label", labelled, scheme)
    if "date" in tagged and tagged["date"].nunique() > 1:
        yield from _over_time(f"emotions-by-date-{name}", tagged.dropna(subset="date"))
    for column in tagged:
        if fold_case(str(column)) in ORIGINS:
            yield from _by_origin(name, tagged, str(column))
    yield _examples(f"emotion-examples-{name}", tagged)


def breakdown(docs: pd.DataFrame, values: "pd.Series[Any]", scheme: str) -> pd.DataFrame:
    """For each value and emotion: its share, Wilson's interval, and its effect size."""
    stories = docs["story_cluster"] if "story_cluster" in docs else docs["text_norm"]
    counts = docs.groupby([values, stories, scheme]).size().unstack(fill_value=0)
    counts = counts[[tag for tag in TAGS if tag in counts]]
    sizes, everyone = counts.sum(axis=1), docs[scheme].value_counts()[counts.columns]
    parts = []
    for value, part in counts.groupby(level=0):
        rows, hits = sizes[part.index].to_numpy(), part.sum()
        total = rows.sum()
        shares = hits / total
        # The texts of a story feel alike, and so count for fewer.
        variance = np.square(part - np.outer(rows, shares)).sum() / total**2
        effective = (shares * (1 - shares) / variance).fillna(len(rows)).clip(upper=total)
        effective = effective.where(variance > 1e-12, len(rows))
        middle = (shares + Z**2 / (2 * effective)) / (1 + Z**2 / effective)
        margin = Z * np.sqrt(effective * shares * (1 - shares) + Z**2 / 4) / (effective + Z**2)
        others = (everyone - hits) / (everyone.sum() - total)
        columns = {"Texts": total, "Share": shares}
        columns |= {"Share low": (middle - margin).clip(lower=0), "Share high": middle + margin}
        columns["Effect"] = 2 * (np.arcsin(shares**0.5) - np.arcsin(others**0.5))
        parts.append(pd.DataFrame(columns).reset_index(names="Emotion").assign(Value=value))
    table = pd.concat(parts, ignore_index=True)
    return table[["Value", *table.columns[:-1]]]


def _association(docs: pd.DataFrame, values: "pd.Series[Any]", scheme: str) -> str:
    """Cramér's V, less what chance gives a table of this size (Bergsma 2013)."""
    counts = pd.crosstab(values, docs[scheme]).to_numpy()
    total, freedoms = counts.sum(), np.array(counts.shape) - 1
    if freedoms.min() < 1 or total <= max(counts.shape):
        return ""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    excess = (np.square(counts - expected) / expected).sum() / total - freedoms.prod() / (total - 1)
    size = (max(excess, 0) / (freedoms - freedoms**2 / (total - 1)).min()) ** 0.5
    return f"Corrected Cramér's V {size:.2f}, on a scale from 0 to 1."


def _by_label(name: str, title: str, docs: pd.DataFrame, scheme: str) -> Iterator[Exhibit]:
    table = breakdown(docs, docs["label"], scheme)
    labels, emotions = list(table["Value"].unique()), list(table["Emotion"].unique())
    height = len(emotions) * max(0.24, 0.07 * len(labels)) + 0.5
    figure, ax = with_legend(height, len(labels), columns=3, left=0.95)
    dots = []
    for index, (_, rows) in enumerate(table.groupby("Value")):
        places = np.arange(len(emotions)) + 0.7 * ((index + 0.5) / len(labels) - 0.5)
        dots += ax.plot(100 * rows["Share"], places, "o", clip_on=False)
        ends = 100 * rows["Share low"], 100 * rows["Share high"]
        ax.hlines(places, *ends, color=dots[-1].get_color(), linewidth=1)
    add_legend(figure, dots, labels, columns=3)
    ax.set_yticks(range(len(emotions)), emotions)
    ax.set(xlabel="% of the label's texts", xlim=(0, None), ylim=(len(emotions) - 0.5, -0.5))
    yield Picture.of(name, title, figure, _association(docs, docs["label"], scheme))
    yield Table(name, title, table.rename(columns={"Value": "Label"}), TABLE_NOTE)


def _over_time(name: str, docs: pd.DataFrame) -> Iterator[Exhibit]:
    """In the shortest periods of which few have texts."""
    dates = docs["date"].dt.tz_localize(None)
    for period in PERIODS:
        starts = dates.dt.to_period(period).dt.start_time
        if starts.nunique() <= MAX_PERIODS:
            break
    table = breakdown(docs, starts, "dominant_emotion")
    drawn = table[table["Texts"] >= LEAST_ROWS]
    if drawn["Value"].nunique() > 1:
        emotions = list(docs["dominant_emotion"].value_counts().index[:CURVES])
        figure, ax = with_legend(2.4, len(emotions), columns=2)
        lines = []
        for emotion in emotions:
            rows, colour = drawn[drawn["Emotion"] == emotion], EMOTION_COLOURS[emotion]
            lines += ax.plot(rows["Value"], 100 * rows["Share"], ".-", color=colour)
            ends = 100 * rows["Share low"], 100 * rows["Share high"]
            ax.fill_between(rows["Value"], *ends, color=colour, alpha=0.15, linewidth=0)
        add_legend(figure, lines, emotions, columns=2)
        ticks = pd.date_range(drawn["Value"].min(), drawn["Value"].max(), periods=5)[[0, 2, 4]]
        labels = ax.set_xticks(ticks, ticks.strftime("%Y-%m-%d"))
        labels[-1].label1.set_horizontalalignment("right")
        ax.set(ylabel="% of the period's texts", ylim=(0, None))
        note = f"The commonest emotions, in periods of {LEAST_ROWS} texts or more."
        yield Picture.of(name, "Emotion over time", figure, note)
    table["Value"] = table["Value"].dt.strftime("%Y-%m-%d")
    yield Table(name, "Emotion over time", table.rename(columns={"Value": "From"}), TABLE_NOTE)


def _by_origin(corpus: str, docs: pd.DataFrame, column: str) -> Iterator[Exhibit]:
    values = docs[column].astype("str")
    counts = values.value_counts()[:MAX_VALUES]
    commonest = counts.index[counts >= LEAST_ROWS]
    if len(commonest) < 2:
        return
    values, origin = values.where(values.isin(commonest)), fold_case(column)
    table = breakdown(docs, values, "dominant_emotion")
    shares = table.pivot(index="Value", columns="Emotion", values="Share").loc[commonest]
    emotions = [tag for tag in TAGS if tag in shares]
    figure, ax = with_legend(0.22 * len(shares) + 0.5, len(emotions), columns=3, left=1.3)
    starts, bars = np.zeros(len(shares)), []
    for emotion in emotions:
        widths = 100 * shares[emotion].to_numpy()
        bars.append(
            ax.barh(range(len(shares)), widths, left=starts, color=EMOTION_COLOURS[emotion])
        )
        starts = starts + widths
    add_legend(figure, bars, emotions, columns=3)
    ax.set_yticks(range(len(shares)), [clipped(value, 17) for value in shares.index])
    ax.set(xlabel="% of its texts", xlim=(0, 100), ylim=(len(shares) - 0.5, -0.5))
    name, title = f"emotions-by-{origin}-{corpus}", f"Emotion by {origin}"
    yield Picture.of(name, title, figure, _association(docs, values, "dominant_emotion"))
    yield Table(name, title, table.rename(columns={"Value": origin.capitalize()}), TABLE_NOTE)


def _examples(name: str, docs: pd.DataFrame) -> Table:
    lines = []
    for emotion, rows in docs.drop_duplicates("text_norm").groupby("dominant_emotion"):
        for _, row in rows.nlargest(EXAMPLES, f"emotion_{emotion}").iterrows():
            text = clipped(row["text"][: 2 * EXCERPT], EXCERPT)
            lines.append((emotion, float(row[f"emotion_{emotion}"]), row["label"], text))
    frame = pd.DataFrame(lines, columns=["Emotion", "Probability", "Label", "Text"])
    note = "The texts of which the tagger is surest."
    return Table(name, "Example texts", frame.astype({"Label": "str"}), note, decimals=2)

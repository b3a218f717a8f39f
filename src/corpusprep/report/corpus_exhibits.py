"""What a corpus is like, label by label."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from wordcloud import WordCloud

from corpusprep.annotation.counts import STOP_WORDS
from corpusprep.report.exhibits import (
    COLOURS,
    EMOTION_COLOURS,
    WIDTH,
    Exhibit,
    Picture,
    Table,
    add_legend,
    clipped,
    with_legend,
)
from corpusprep.report.results import SavedCorpus, by_label

MAX_GROUPS, TOP_WORDS = 20, 10
MEANS = {"n_words": "Words", "polarity": "Polarity", "subjectivity": "Subjectivity"}
MASKS = ("url", "user", "http")  # what stands for a link or a handle, in an export and elsewhere


def describe(corpus: SavedCorpus) -> Iterator[Exhibit]:
    docs = by_label(corpus.docs)
    yield _statistics(corpus, sorted({*docs["label"]} & {*corpus.docs["label"]}))
    yield from _sentiment(corpus.name, docs)
    yield from _words(corpus.name, docs)
    if cues := corpus.audit["shortcuts"]["cues"]:
        frame = pd.DataFrame(cues[:10]).rename(columns=str.capitalize)
        frame["Flagged"] = frame["Flagged"].map({True: "yes", False: ""})
        majority = corpus.audit["shortcuts"]["majority_accuracy"]
        note = f"Each cue alone, cross-validated. The majority class scores {majority:.3f}."
        yield Table(f"shortcuts-{corpus.name}", "Shortcuts", frame, note)


def _statistics(corpus: SavedCorpus, labels: list[str]) -> Table:
    docs = corpus.docs
    parts = [("all", "", docs)]
    for column in ("split", "label", "group", "domain"):
        if docs[column].nunique() <= MAX_GROUPS:
            parts += [(column, value, rows) for value, rows in docs.groupby(column)]
    rows = [
        {
            "By": column,
            "Value": value,
            "Rows": len(part),
            **{f"{label} rows": int((part["label"] == label).sum()) for label in labels},
            **{heading: part[name].mean() for name, heading in MEANS.items()},
        }
        for column, value, part in parts
    ]
    frame = pd.DataFrame(rows).round({"Words": 0}).astype({"Words": int})
    note = "Counts of all rows, junk included, and means per text."
    if len(docs) < corpus.rows:
        note += f" From a sample of {len(docs):,} of {corpus.rows:,} rows."
    return Table(f"statistics-{corpus.name}", "Statistics", frame, note)


def _sentiment(name: str, docs: pd.DataFrame) -> Iterator[Picture]:
    for column, low in {"polarity": -1, "subjectivity": 0}.items():
        labels = dict(list(docs.dropna(subset=column).groupby("label")[column]))
        figure, ax = with_legend(2.2, len(labels), columns=3)
        for values in labels.values():
            counts, edges = np.histogram(values, 21, (low, 1))
            ax.stairs(100 * counts / len(values), edges, linewidth=1.4)
        add_legend(figure, list(ax.patches), list(map(str, labels)), columns=3)
        ax.set(xlabel=column.capitalize(), ylabel="% of the label's texts")
        yield Picture.of(f"{column}-{name}", f"{column.capitalize()} by label", figure)


def _words(name: str, docs: pd.DataFrame) -> Iterator[Exhibit]:
    dull = {*STOP_WORDS, *MASKS}
    counts = {}
    for label, texts in docs.groupby("label")["text_norm"]:
        words = Counter(word for text in texts for word in dict.fromkeys(text[:2_000].split()))
        telling = (pair for pair in words.most_common(500) if pair[0] not in dull)
        if top := {word[:30]: count for word, count in telling if len(word) > 1}:
            counts[str(label)] = top
    if not counts:
        return
    figure = Figure((WIDTH, 1.45 * len(counts)))
    axes = figure.subplots(len(counts), squeeze=False)[:, 0]
    figure.subplots_adjust(0, 0, 1, 1 - 0.15 / len(counts), hspace=0.2)
    for ax, (label, top), colour in zip(axes, counts.items(), COLOURS, strict=False):
        cloud = WordCloud(
            width=400,
            height=130,
            scale=2,
            max_words=40,
            background_color=None,
            mode="RGBA",
            min_font_size=10,
            random_state=0,
            color_func=_one_colour(colour),
        )
        ax.imshow(cloud.generate_from_frequencies(top).to_array(), interpolation="none")
        ax.set_title(clipped(label, 40), pad=2)
        ax.set_axis_off()
    note = "Sized by the number of texts with the word."
    yield Picture.of(f"clouds-{name}", "Word clouds", figure, note)
    rows = [(label, *pair) for label, top in counts.items() for pair in [*top.items()][:TOP_WORDS]]
    frame = pd.DataFrame(rows, columns=["Label", "Word", "Texts"])
    yield Table(f"words-{name}", "Top words", frame, "Stop words aside.")


def _one_colour(colour: str) -> Callable[..., str]:
    return lambda *args, **kwargs: colour


def still_views(name: str, points: list[dict[str, Any]]) -> Iterator[Picture]:
    """The page's 3-D plot of embeddings, as a figure for a paper: the first and last label."""
    frame = pd.DataFrame(points)
    labels = dict.fromkeys([frame["label"].min(), frame["label"].max()])
    limits = {f"{axis}lim": (frame[axis].min() - 0.1, frame[axis].max() + 0.1) for axis in "xyz"}
    schemes = [scheme for scheme in ("ekman", "plutchik") if frame[scheme].any()]
    for scheme in schemes:
        figure, dots = Figure((4.5 * len(labels), 4.5)), {}
        for place, label in enumerate(labels, 1):
            ax = figure.add_subplot(1, len(labels), place, projection="3d", title=label, **limits)
            ax.set(xticks=[], yticks=[], zticks=[], xlabel="PC1", ylabel="PC2", zlabel="PC3")
            for emotion, rows in frame[frame["label"] == label].groupby(scheme):
                xyz = rows[["x", "y", "z"]].to_numpy().T
                dots[emotion] = ax.plot(*xyz, ".", markersize=3, color=EMOTION_COLOURS[emotion])[0]
        figure.legend(dots.values(), dots, loc="lower center", ncols=4, markerscale=3)
        yield Picture.of(f"embeddings-{name}-{scheme}", "Embeddings", figure)

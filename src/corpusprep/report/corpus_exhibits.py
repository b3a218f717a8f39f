"""What a corpus is like, label by label."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from wordcloud import WordCloud

from corpusprep.annotation.counts import STOP_WORDS
from corpusprep.report.exhibits import COLOURS, EMOTION_COLOURS, Picture, Table, panels
from corpusprep.report.results import SavedCorpus

MAX_LABELS, MAX_GROUPS, TOP_WORDS = 8, 20, 15
MEANS = {"n_words": "Words", "polarity": "Polarity", "subjectivity": "Subjectivity"}


def describe(corpus: SavedCorpus) -> Iterator[Table | Picture]:
    labels = sorted(corpus.docs["label"].value_counts().index[:MAX_LABELS])
    docs = corpus.docs[corpus.docs["label"].isin(labels)]
    yield _statistics(corpus, labels)
    if "ekman" in docs and docs["ekman"].notna().any():
        yield from _emotions(corpus.name, docs)
    yield _sentiment(corpus.name, docs)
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
    note = "Counts, and means per text."
    if len(docs) < corpus.rows:
        note += f" From a sample of {len(docs):,} of {corpus.rows:,} rows."
    return Table(f"statistics-{corpus.name}", "Statistics", frame, note)


def _emotions(name: str, docs: pd.DataFrame) -> Iterator[Table | Picture]:
    schemes = [scheme for scheme in ("ekman", "plutchik") if docs[scheme].notna().any()]
    figure, axes = panels(len(schemes), width=5)
    tables = []
    for ax, scheme in zip(axes, schemes, strict=True):
        counts = pd.crosstab(docs[scheme], docs["label"])
        shares = counts / counts.sum()
        width = 0.8 / shares.shape[1]
        bars = [
            ax.bar(np.arange(len(shares)) - 0.4 + (i + 0.5) * width, 100 * shares[label], width)
            for i, label in enumerate(shares)
        ]
        title = scheme.capitalize()
        if min(counts.shape) > 1:
            from scipy.stats.contingency import association  # slow to import

            title += f", Cramér's V {association(counts.to_numpy()):.2f}"
        ax.set(title=title, ylabel="% of the label's texts")
        ax.set_xticks(range(len(shares)), shares.index, rotation=30, ha="right")
        tables.append(shares.set_axis([f"{scheme}: {emotion}" for emotion in shares.index]))
    axes[-1].legend(bars, list(shares), fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    note = "Model-labelled emotions. Cramér's V runs from 0 (the same under every label) to 1."
    yield Picture.of(f"emotions-{name}", "Emotion by label", figure, note)
    frame = pd.concat(tables).reset_index(names="Emotion", allow_duplicates=True)
    yield Table(f"emotions-{name}", "Emotion by label, as shares", frame)


def _sentiment(name: str, docs: pd.DataFrame) -> Picture:
    figure, axes = panels(2, width=5, height=2.2)
    for ax, (column, low) in zip(axes, {"polarity": -1, "subjectivity": 0}.items(), strict=True):
        for label, values in docs.dropna(subset=column).groupby("label")[column]:
            counts, edges = np.histogram(values, 21, (low, 1))
            ax.stairs(100 * counts / len(values), edges, label=label, linewidth=1.4)
        ax.set(xlabel=column.capitalize(), ylabel="% of the label's texts")
    labels = sorted(docs.dropna(subset="polarity")["label"].unique())
    axes[0].legend(axes[0].patches, labels, fontsize=8)
    return Picture.of(f"sentiment-{name}", "Polarity and subjectivity by label", figure)


def _words(name: str, docs: pd.DataFrame) -> Iterator[Table | Picture]:
    counts = {}
    for label, texts in docs.groupby("label")["text_norm"]:
        words = Counter(word for text in texts for word in dict.fromkeys(text[:2_000].split()))
        telling = (pair for pair in words.most_common(500) if pair[0] not in STOP_WORDS)
        if top := {word[:30]: count for word, count in telling if len(word) > 1}:
            counts[str(label)] = top
    if not counts:
        return
    figure, axes = panels(len(counts), width=5 if len(counts) < 3 else 3.3, height=2.3)
    for ax, (label, top), colour in zip(axes, counts.items(), COLOURS, strict=False):
        cloud = WordCloud(
            width=400,
            height=200,
            scale=2,
            max_words=50,
            background_color="white",
            random_state=0,
            color_func=_one_colour(colour),
        )
        ax.imshow(cloud.generate_from_frequencies(top).to_array(), interpolation="none")
        ax.set_title(label)
        ax.set_axis_off()
    note = "Sized by the number of texts with the word."
    yield Picture.of(f"clouds-{name}", "Word clouds", figure, note)
    columns = {
        label: pd.Series([f"{w} ({n:,})" for w, n in top.items()][:TOP_WORDS])
        for label, top in counts.items()
    }
    note = "Texts with each word, stop words aside."
    yield Table(f"words-{name}", "Top words", pd.DataFrame(columns), note)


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

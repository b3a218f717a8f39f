"""Counting the rows whose sentiment and emotions are null, for a summary."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from corpusprep.corpora.store import read_tables

SHOWN_LANGUAGES = 5


def describe_unread(paths: Iterable[Path]) -> list[str]:
    """A sentence for each cause, from a corpus or from the sentiment step's side tables."""
    languages: Counter[str | None] = Counter()
    for path in paths:
        for docs in read_tables(path, ["text_language", "polarity"]):
            if "text_language" in docs.column_names:  # format 1 has none
                languages.update(
                    docs["text_language"].filter(docs["polarity"].is_null()).to_pylist()
                )
    empty = languages.pop(None, 0)
    lines = []
    if languages:
        commonest = ", ".join(f"{code} {n:,}" for code, n in languages.most_common(SHOWN_LANGUAGES))
        lines.append(f"Not English: {_rows(languages.total())} ({commonest}).")
    if empty:
        lines.append(f"Nothing to read: {_rows(empty)}.")
    return [f"{line} Sentiment and our tagger's emotions are null there." for line in lines]


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"

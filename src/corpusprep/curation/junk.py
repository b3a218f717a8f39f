"""Texts that say nothing about their label. No rule here reads a label."""

import pandas as pd

BOILERPLATE_REPEATS = 5
# Where more rows than this repeat, repetition is the nature of the corpus and not a fault in it.
BOILERPLATE_MAX_SHARE = 0.25


def is_blank(texts: "pd.Series[str]") -> "pd.Series[bool]":
    return texts.map(lambda text: not text.strip()).astype(bool)


def is_boilerplate(texts: "pd.Series[str]") -> "pd.Series[bool]":
    """Mark texts whose body stands word for word in many rows, as a crawler's error pages do."""
    bodies = texts.map(_body)
    repeated = (bodies.groupby(bodies).transform("size") >= BOILERPLATE_REPEATS) & (bodies != "")
    return repeated & (repeated.mean() <= BOILERPLATE_MAX_SHARE)


def _body(text: str) -> str:
    title, _, rest = text.strip().partition("\n\n")
    return " ".join((rest if len(rest) > len(title) else text).split())

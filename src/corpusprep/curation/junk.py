"""Texts that say nothing about their label. No rule here reads a label."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

BOILERPLATE_REPEATS = 5
# Where more rows than this repeat, repetition is the nature of the corpus and not a fault in it.
BOILERPLATE_MAX_SHARE = 0.25
BLANK = hash("")


def body_hashes(texts: Iterable[str]) -> list[int]:
    """Of each text's body, which follows a shorter title. They hold within one process only."""
    hashes = []
    for text in texts:
        title, _, rest = text.strip().partition("\n\n")
        body = rest if len(rest) > len(title) else text
        hashes.append(hash(" ".join(body.split())))
    return hashes


def junk_reasons(bodies: "pd.Series[int]") -> "pd.Series[str]":
    """Boilerplate is a body that stands word for word in many rows, as a crawler's errors do."""
    blank = bodies == BLANK
    repeated = (bodies.groupby(bodies).transform("size") >= BOILERPLATE_REPEATS) & ~blank
    reasons = pd.Series(np.nan, bodies.index, "str").mask(blank, "blank")
    if repeated.mean() > BOILERPLATE_MAX_SHARE:
        return reasons
    return reasons.mask(repeated, "boilerplate")

"""Texts that say nothing about their label. No rule here reads a label."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from corpusprep.curation.key_file import KeyFile

MANY_REPEATS = 5
# Where more rows than this repeat, repetition is the nature of the corpus and not a fault in it.
MAX_REPEATED_SHARE = 0.25
LEAST_TITLES = 3  # a chain letter may have two
LONGEST_NOTICE = 1_000  # characters
# What a site or a platform says in place of a text.
NOTICE = re.compile(
    r"^(?:(?:error|40[34]|page|file) )*(?:not found|access denied|forbidden|deleted|removed)"
    r"(?: error| 40[34])*$|\berror 40[34]\b|\bpage not found\b"
    r"|^40[34] (?:error|not found|forbidden)|(?:^|sorry |oops )(?:this |that |the )?"
    r"(?:account|article|content|page|post|site|tweet|video)"
    r"(?: you (?:requested|are looking for|were looking for))?(?: is| was| has been| could| can)?"
    r" (?:not (?:be )?found|not available|unavailable|no longer available|offline|removed|deleted)"
    r"(?:$| (?:contact|please|tags|try|in your|by (?:the|its) (?:author|user|owner)))"
    r"|an error (?:has )?occurred|(?:enable|requires) javascript|javascript (?:is|must)"
    r"|(?:use|uses|accept|enable) cookies|(?:your|older|supported) browser|not a robot"
    r"|all rights reserved|need help contact|(?:subscribe|sign in|log in) to (?:continue|read|view)"
    r"|(?:to|for) our newsletter"
)


def describe_bodies(texts: Iterable[str]) -> pd.DataFrame:
    """A text's body is what follows a shorter title. The hashes hold within one process only."""
    rows = []
    for text in texts:
        title, _, rest = text.strip().partition("\n\n")
        title, body = (title, rest) if len(rest) > len(title) else ("", text)
        rows.append((hash(" ".join(body.split())), hash(title), not text.strip()))
    return pd.DataFrame(rows, columns=["body", "title", "blank"])


def find_boilerplate(bodies: pd.DataFrame, keys: KeyFile) -> "pd.Series[bool]":
    """A body in many rows, under several titles or worded like a site's notice.

    Any other text in many rows is a claim that went viral.
    """
    repeated = bodies[is_much_repeated(bodies["body"], ~bodies["blank"])]
    sets = (
        repeated.reset_index()
        .groupby("body")
        .agg(row=("index", "first"), titles=("title", "nunique"))
        .sort_values("row")
    )
    firsts = keys.filter(bodies.index.isin(sets["row"])).to_pylist()
    is_notice = np.array(list(map(_is_notice, firsts)), bool)
    return bodies["body"].isin(sets.index[(sets["titles"] >= LEAST_TITLES) | is_notice])


def is_much_repeated(values: "pd.Series[int]", among: "pd.Series[bool]") -> "pd.Series[bool]":
    counts = values[among & values.duplicated(keep=False)].value_counts()
    repeated = among & values.isin(counts.index[counts >= MANY_REPEATS])
    return repeated & (repeated.mean() <= MAX_REPEATED_SHARE)


def _is_notice(key: str) -> bool:
    return len(key) <= LONGEST_NOTICE and bool(NOTICE.search(key))

"""Curated corpora as one frame of documents, which splits, fits and the audit work on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from corpusprep.corpora.source import ROLES
from corpusprep.curation.design import CorpusSummary
from corpusprep.curation.duplicates import Codes, components
from corpusprep.curation.repeats import find_repeats, text_column

CURATED = ("own_split", "junk_reason", "duplicate_cluster", "story_cluster", "cv_fold")
KEPT = (*ROLES, "text", "text_norm", *CURATED, "duplicate_of")
# Duplicates can chain most groups together; past this share the groups alone are the units.
LARGEST_UNIT = 0.3
LARGEST_STORY = 0.6  # of the rows or of a label's; with it held out, too little is left to learn


def standard_columns(corpus: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """And those of `columns` that it has. The input's others could be taken for ones we add."""
    return corpus.filter(list(dict.fromkeys([*KEPT, *columns])))


def as_documents(
    corpora: Mapping[str, pd.DataFrame], target: str | None = None, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Keep `columns` too, and add `corpus`, `target` and five numberings of the rows.

    Rows of one `exact` are exact duplicates, and of one `cluster` near ones. Rows of one `unit`
    never straddle the splits that we make. Rows of one `resample` are drawn together for
    validation: the unit, or the cluster where units are few or the splits are given. Rows of one
    `related` are drawn together for intervals: the unit, or the story where groups are few.
    """
    parts, offset = [], 0
    for name, corpus in corpora.items():
        part = standard_columns(corpus, columns)
        exact = pd.factorize(part["duplicate_of"].fillna(part["id"]))[0]
        clusters = pd.factorize(part["duplicate_cluster"])[0]
        units = _units(part.assign(label="") if name == target else part, clusters)
        numbers = {"exact": exact, "cluster": clusters}
        numbers |= zip(("unit", "resample", "related"), units, strict=True)
        numbers = {column: values + offset for column, values in numbers.items()}
        parts.append(part.assign(corpus=name, target=name == target, **numbers))
        offset += 2 * len(part)
    docs = pd.concat(parts, ignore_index=True)
    if len(parts) > 1:  # no corpus knows of its duplicates in another
        repeats = find_repeats([text_column(docs)], stories=False)
        docs[["exact", "cluster"]] = repeats[["exact", "cluster"]]
    return docs


def summarize(docs: pd.DataFrame) -> CorpusSummary:
    own_splits = docs["split"].where(docs["own_split"])
    return CorpusSummary.of(docs["label"].tolist(), own_splits.tolist(), docs["group"].tolist())


def number_groups(codes: Codes) -> Codes:
    """-1 is no group. A lone one that holds most of the rows says nothing, and counts as none."""
    says_nothing = codes.max() == 0 and (codes == 0).mean() > LARGEST_STORY
    return np.full_like(codes, -1) if says_nothing else codes


def join_units(groups: Codes, stories: Codes, clusters: Codes) -> Codes:
    """A row's group, or its story if it has none (-1), joined with those of its duplicates."""
    size = len(groups)
    own = np.where(groups >= 0, groups + size, stories)
    if groups.max() < 0:
        return own
    joined = components(np.column_stack([clusters + 2 * size, own]), 3 * size)[own]
    return pd.factorize(joined)[0] if np.bincount(joined).max() <= LARGEST_UNIT * size else own


def usable_stories(stories: Codes, clusters: Codes, labels: Codes) -> Codes:
    """Break a story that is too large to be held out into its duplicates. -1 is no label."""
    rows = pd.DataFrame({"story": stories, "label": labels})[labels >= 0]
    counts = rows.value_counts().rename("rows").reset_index()
    of_story, of_label = (counts.groupby(key)["rows"].transform("sum") for key in rows.columns)
    holds_label = (counts["rows"] > LARGEST_STORY * of_label) & (2 * counts["rows"] >= of_story)
    too_large = counts["story"][holds_label | (of_story > LARGEST_STORY * len(rows))]
    return pd.factorize(np.where(np.isin(stories, too_large), len(stories) + clusters, stories))[0]


def _units(docs: pd.DataFrame, clusters: Codes) -> tuple[Codes, Codes, Codes]:
    groups, labels = number_groups(pd.factorize(docs["group"])[0]), pd.factorize(docs["label"])[0]
    labels[docs["junk_reason"].notna()] = -1
    stories = usable_stories(pd.factorize(docs["story_cluster"])[0], clusters, labels)
    if groups.max() > 0 and summarize(docs).few_groups:
        return groups, clusters, stories
    units = join_units(groups, stories, clusters)
    resamples = join_units(groups, clusters, clusters) if docs["own_split"].all() else units
    return units, resamples, units

"""Curated corpora as one frame of documents, which splits, fits and the audit work on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from corpusprep.corpora.source import ROLES
from corpusprep.curation.design import CorpusSummary
from corpusprep.curation.duplicates import Codes, components, duplicate_clusters

CURATED = ("own_split", "junk_reason", "duplicate_cluster", "cv_fold")
KEPT = (*ROLES, "text", "text_norm", *CURATED, "duplicate_key")
# Duplicates can chain most groups together; past this share the groups alone are the units.
LARGEST_UNIT = 0.3


def standard_columns(corpus: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """And those of `columns` that it has. The input's others could be taken for ones we add."""
    return corpus.filter(list(dict.fromkeys([*KEPT, *columns])))


def as_documents(
    corpora: Mapping[str, pd.DataFrame], target: str | None = None, columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Keep `columns` too, and add `corpus`, `target` and three numberings of the rows.

    Rows of one `cluster` are duplicates. Rows of one `unit` never straddle splits. Rows of one
    `resample` are drawn together by the bootstrap: the unit, unless there are only a few of those.
    """
    parts, offset = [], 0
    for name, corpus in corpora.items():
        part = standard_columns(corpus, columns)
        clusters = pd.factorize(part["duplicate_cluster"])[0]
        units, resamples = _units(part, clusters)
        numbers = {"cluster": clusters, "unit": units, "resample": resamples}
        numbers = {column: values + offset for column, values in numbers.items()}
        parts.append(part.assign(corpus=name, target=name == target, **numbers))
        offset += 2 * len(part)
    docs = pd.concat(parts, ignore_index=True)
    if len(parts) > 1:  # no corpus knows of its duplicates in another
        docs["cluster"] = duplicate_clusters(docs["duplicate_key"])
    return docs


def summarize(docs: pd.DataFrame) -> CorpusSummary:
    own_splits = docs["split"].where(docs["own_split"])
    return CorpusSummary.of(docs["label"].tolist(), own_splits.tolist(), docs["group"].tolist())


def _units(docs: pd.DataFrame, clusters: Codes) -> tuple[Codes, Codes]:
    groups = pd.factorize(docs["group"])[0]
    if groups.max() < 1:
        return clusters, clusters
    if summarize(docs).few_groups:
        return groups, clusters
    group_nodes = np.where(groups >= 0, groups + len(docs), clusters)
    joined = components(np.column_stack([clusters, group_nodes]), 2 * len(docs))[clusters]
    units = joined if np.bincount(joined).max() <= LARGEST_UNIT * len(docs) else group_nodes
    return units, units

"""The rows that a fit draws on, with what the protocols need to know about each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.work import WorkFolder
from corpusprep.corpora.source import LIAR_COUNTS, ROLES
from corpusprep.curation.duplicates import Codes, components, duplicate_clusters
from corpusprep.curation.junk import is_blank, is_boilerplate
from corpusprep.curation.summary import Outline

# Duplicates can chain most groups together; past this share the groups alone are the units.
LARGEST_UNIT = 0.3


def load_documents(corpora: Sequence[WorkFolder], sides: Sequence[str]) -> pd.DataFrame:
    """The training corpus, followed by the target corpus if that is another."""
    columns = [*ROLES, "text", *LIAR_COUNTS]
    tables = [pa.concat_tables(work.read(sides, columns)) for work in corpora]
    frames = [
        table.to_pandas().drop(columns="emotion_embedding", errors="ignore") for table in tables
    ]
    return prepare_documents(frames)


def prepare_documents(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Add `target`, `blank`, `boilerplate`, `wording`, and three numberings of the rows.

    Rows of one `cluster` are duplicates. Rows of one `unit` never straddle splits. Rows of one
    `resample` are drawn together by the bootstrap: the unit, unless there are only a few of those.
    """
    docs = pd.concat(
        [
            frame.assign(target=index > 0, boilerplate=is_boilerplate(frame["text"]))
            for index, frame in enumerate(frames)
        ],
        ignore_index=True,
    )
    docs["blank"] = is_blank(docs["text"])
    docs["wording"] = wording(docs)
    docs["cluster"] = duplicate_clusters(pa.chunked_array([pa.array(docs["wording"])]))
    parts = [_units(part) for _, part in docs.groupby("target")]
    docs["unit"], docs["resample"] = (np.concatenate(c) for c in zip(*parts, strict=True))
    return docs


def wording(docs: pd.DataFrame) -> "pd.Series[str]":
    """What duplicates share. Texts of only links or emoji normalize to nothing, yet differ."""
    return docs["text_norm"].mask(docs["text_norm"] == "", docs["text"])


def outline(docs: pd.DataFrame) -> Outline:
    return Outline.of(docs["label"].tolist(), docs["split"].tolist(), docs["group"].tolist())


def _units(docs: pd.DataFrame) -> tuple[Codes, Codes]:
    clusters = pd.factorize(docs["cluster"])[0]
    groups = pd.factorize(docs["group"])[0]
    if groups.max() < 1:
        return clusters, clusters
    if outline(docs).few_groups:
        return groups, clusters
    group_nodes = np.where(groups >= 0, groups + len(docs), clusters)
    joined = components(np.column_stack([clusters, group_nodes]), 2 * len(docs))[clusters]
    units = joined if np.bincount(joined).max() <= LARGEST_UNIT * len(docs) else group_nodes
    return units, units

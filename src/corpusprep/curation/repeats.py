"""What a corpus's texts alone tell: junk, duplicates and stories."""

import tempfile
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from corpusprep.annotation.markup import visible_text
from corpusprep.curation.duplicates import Signatures, duplicate_clusters, first_rows, sign
from corpusprep.curation.junk import describe_bodies, find_boilerplate
from corpusprep.curation.key_file import KeyFile
from corpusprep.curation.keys import duplicate_keys
from corpusprep.support.errors import say
from corpusprep.support.threads import threaded_map

MAX_STORY_TEXTS = 500_000  # their graph takes about 2 KB a text
ROWS_AT_A_TIME = 16_384


def find_repeats(parts: Iterable[pa.ChunkedArray], stories: bool) -> pd.DataFrame:
    """A row for each text: `blank`, `boilerplate`, and the first row of its `exact` duplicates,
    of its `cluster` of near ones, and of its `story`. No text is held in memory.
    """
    with tempfile.TemporaryFile() as file:
        return _find_repeats(parts, stories, KeyFile(file))


def _find_repeats(parts: Iterable[pa.ChunkedArray], stories: bool, keys: KeyFile) -> pd.DataFrame:
    slices = (
        part[start : start + ROWS_AT_A_TIME]
        for part in parts
        for start in range(0, len(part), ROWS_AT_A_TIME)
    )
    signed, frames = [], []
    for some_keys, signatures, frame in threaded_map(_describe, slices):
        keys.append(some_keys)
        signed.append(signatures)
        frames.append(frame)
    bodies = pd.concat(frames, ignore_index=True)
    del frames
    found = bodies[["blank"]].assign(
        boilerplate=find_boilerplate(bodies, keys), exact=first_rows(bodies["exact"])
    )
    del bodies
    found["story"] = found["cluster"] = clusters = duplicate_clusters(signed, keys)

    told = (clusters == found.index) & ~found["blank"] & ~found["boilerplate"]
    if stories and told.sum() > MAX_STORY_TEXTS:
        say(f"Past {MAX_STORY_TEXTS:,} distinct texts no stories are found. Give a `group`.")
    elif stories and told.sum() > 1:
        from corpusprep.curation.stories import story_clusters

        rows, firsts = np.flatnonzero(told), np.arange(len(found))
        firsts[rows] = rows[first_rows(story_clusters(keys.filter(told.to_numpy())))]
        found["story"] = firsts[clusters]
    return found


def _describe(texts: pa.ChunkedArray) -> tuple[pa.Array, Signatures, pd.DataFrame]:
    seen = visible_text(texts.cast(pa.string()))
    keys, exact = duplicate_keys(seen)
    return keys, sign(keys), describe_bodies(seen.to_pylist()).assign(exact=exact)


def text_column(corpus: pd.DataFrame) -> pa.ChunkedArray:
    return pa.table({"text": corpus["text"]})["text"]

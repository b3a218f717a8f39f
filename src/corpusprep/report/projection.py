"""A sample of a corpus in the first three principal components of the tagger's embeddings."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusprep.annotation.markup import visible_text
from corpusprep.curation.sample import sample_corpus
from corpusprep.emotion.labels import TAGS
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.report.results import by_label
from corpusprep.support.files import write_json

POINTS = 1_000
EXCERPT = 100


def project(corpus: Path, tagger: TaggerSettings, output: Path) -> None:
    """Write a list of points. The components are fitted on all labels together."""
    docs = by_label(sample_corpus(corpus, POINTS)[0]).dropna(subset="ekman")
    points = docs[["label", "dominant_emotion", "ekman", "plutchik"]].fillna("")
    points["text"] = [" ".join(text[:EXCERPT].split()) for text in docs["text"]]
    if len(docs) < 3:
        write_json([], output)
        return
    texts = visible_text(pa.array(docs["text"].tolist(), pa.string()))
    scores = Tagger(replace(tagger, embeddings=True), "cpu").score([texts])
    embeddings = np.concatenate(list(scores))[:, len(TAGS) :].astype(float)
    left, sizes, _ = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)
    points[["x", "y", "z"]] = (left[:, :3] * sizes[:3]).round(2)
    write_json(points.to_dict("records"), output)

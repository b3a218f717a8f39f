"""The targets of the auxiliary task: emotions, domains, or one of the two controls."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.curation.splits import Fold
from corpusprep.detectors.sizing import runs_in_int8
from corpusprep.detectors.variant import Variant
from corpusprep.emotion.labels import EKMAN, PLUTCHIK
from corpusprep.features.inputs import BackboneSettings
from corpusprep.features.states import BackboneStates
from corpusprep.features.texts import Texts
from corpusprep.support.errors import InputError

Targets = NDArray[np.float32]

CLUSTER_TOKENS = 128


def auxiliary_targets(texts: Texts, variant: Variant, fold: Fold, seed: int) -> Targets | None:
    """Shape (documents, classes): a distribution for each row, or zeros where it is unknown."""
    docs, seen = texts.docs, np.concatenate([fold.train, fold.unlabelled])
    if variant.aux == "none":
        return None
    if variant.aux == "clusters":
        return _clusters(texts, variant, fold, seed)
    if variant.aux == "domain":
        domains = sorted(docs["domain"].iloc[seen].dropna().unique())
        if len(domains) < 2:
            raise InputError(f"`aux: domain` needs two domains or more in {variant.train}.")
        return _one_hot(docs["domain"], domains)

    column, emotions = ("plutchik", PLUTCHIK) if variant.aux == "plutchik" else ("ekman", EKMAN)
    if variant.soft_targets:
        shares = docs[[f"emotion_{emotion}" for emotion in emotions]].fillna(0).to_numpy(np.float32)
        targets = shares / shares.sum(axis=1, keepdims=True).clip(min=1e-9)
    else:
        targets = _one_hot(docs[column], list(emotions))
    if variant.aux == "shuffled":
        targets[seen] = targets[np.random.default_rng(seed).permutation(seen)]
    return np.asarray(targets)


def _one_hot(values: "pd.Series[str]", names: list[str]) -> Targets:
    return np.column_stack([(values == name).to_numpy(np.float32) for name in names])


def _clusters(texts: Texts, variant: Variant, fold: Fold, seed: int) -> Targets:
    """As many k-means clusters as Ekman has emotions: a transformer's knowledge, but no emotion."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    name = variant.cluster_backbone or ""
    precision = "int8" if runs_in_int8(name, texts.device) else "float32"
    backbone = BackboneSettings(name, pooling="last", precision=precision)
    reader = BackboneStates("normalized", min(variant.limit, CLUSTER_TOKENS), backbone)
    embeddings = texts.remember(
        "embeddings", reader, lambda: normalize(reader.pooled(texts).astype(np.float32))
    )
    means = KMeans(min(len(EKMAN), len(fold.train)), random_state=seed).fit(embeddings[fold.train])
    return np.eye(len(EKMAN), dtype=np.float32)[means.predict(embeddings)]

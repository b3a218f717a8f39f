"""What a fit learns from its training rows besides weights, and how that turns rows to numbers."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.annotators.emotion.labels import PLUTCHIK
from corpusprep.annotators.history import History, history_fold
from corpusprep.corpora.source import LIAR_COUNTS
from corpusprep.corpora.source import fold as fold_name
from corpusprep.detectors.inputs import Inputs
from corpusprep.detectors.settings import BASELINES, LONG_TEXT_WORDS
from corpusprep.detectors.vocabulary import build_vocabulary, encode
from corpusprep.experiments.folds import Fold
from corpusprep.experiments.texts import Texts, view
from corpusprep.experiments.variants import Variant

COUNTS = ["n_words", "n_unique_words", "n_letters", "n_stopwords"]


@dataclass(frozen=True)
class Recipe:
    variant: Variant
    classes: list[str]
    vocabulary: list[str] = field(default_factory=list)
    idf: list[float] = field(default_factory=list)
    history: dict[str, list[Any]] = field(default_factory=dict)  # the training rows, by column
    shipped_counts: dict[str, list[float]] = field(default_factory=dict)  # LIAR's, by speaker
    mean: list[float] = field(default_factory=list)
    scale: list[float] = field(default_factory=list)

    def inputs(self, texts: Texts, folds: NDArray[np.int64] | None = None) -> Any:
        """A matrix for a baseline, else `Inputs`. `folds` marks the training rows, for history."""
        variant = self.variant
        if variant.input == "emotions":
            return texts.docs[[f"emotion_{e}" for e in PLUTCHIK]].fillna(0).to_numpy(np.float32)
        if variant.model == "majority":
            return np.zeros((len(texts.docs), 1))
        if variant.model in BASELINES:
            from corpusprep.detectors.baselines import tfidf

            words = texts.words(variant)
            key = (view(variant), self.vocabulary, self.idf)
            return texts.remember("tfidf", key, lambda: tfidf(words, self.vocabulary, self.idf))
        if not variant.backbone:
            return Inputs(encode(texts.words(variant), self.vocabulary))
        subwords, features = texts.subwords(variant), None
        if self.mean:
            standardized = (self.features(texts.docs, folds) - self.mean) / self.scale
            features = standardized.astype(np.float32)
        return Inputs(subwords.tokens, features, subwords.frozen)

    def features(self, docs: pd.DataFrame, folds: NDArray[np.int64] | None) -> NDArray[np.float64]:
        """X-CapsNet's indirect features. Counts have long tails, so their logarithms are taken."""
        columns = [np.log1p(docs[COUNTS]), docs[["polarity", "subjectivity"]]]
        if self.shipped_counts:
            # A row without counts of its own takes its speaker's; a stranger's are zero.
            none = [0.0] * len(LIAR_COUNTS)
            saved = [self.shipped_counts.get(name, none) for name in _speakers(docs)]
            shipped = _shipped(docs).fillna(pd.DataFrame(saved, docs.index, LIAR_COUNTS))
            columns += [np.log1p(shipped), np.log1p(shipped.sum(axis=1))]
        if self.history:
            rows = docs.assign(fold=-1 if folds is None else folds)
            columns.append(History([pd.DataFrame(self.history)]).shares(rows, self.classes))
        return np.column_stack(columns).astype(np.float64)


def learn_recipe(texts: Texts, variant: Variant, fold: Fold) -> tuple[Recipe, Any]:
    """Return the recipe, and every document's inputs under it."""
    training = texts.docs.iloc[fold.train]
    if variant.model == "xcapsnet":
        long = training["n_words"].mean() > LONG_TEXT_WORDS
        variant = replace(variant, model="dcnn_capsnet" if long else "mlp_capsnet")
    recipe, folds = Recipe(variant, sorted(training["label"].unique())), None

    if "mlp" in variant.encoders:
        folds = np.full(len(texts.docs), -1)
        folds[fold.train] = [history_fold(str(unit)) for unit in training["resample"]]
        recipe = _with_history(recipe, training, folds[fold.train])
        features = recipe.features(training, folds[fold.train])
        scale = np.where(features.std(axis=0) > 1e-6, features.std(axis=0), 1.0)
        recipe = replace(recipe, mean=features.mean(axis=0).tolist(), scale=scale.tolist())
    elif not (variant.backbone or variant.model == "majority" or variant.input == "emotions"):
        words = texts.words(variant)
        seen = [words[row] for row in [*fold.train.tolist(), *fold.unlabelled.tolist()]]
        if variant.model in BASELINES:
            from corpusprep.detectors.baselines import learn_terms

            key = (view(variant), fold.train.tobytes())
            terms, idf = texts.remember("terms", key, lambda: learn_terms(seen))
            recipe = replace(recipe, vocabulary=terms, idf=idf)
        else:
            recipe = replace(recipe, vocabulary=build_vocabulary(seen))
    return recipe, recipe.inputs(texts, folds)


def _with_history(recipe: Recipe, training: pd.DataFrame, folds: NDArray[np.int64]) -> Recipe:
    shipped = _shipped(training)
    if shipped.notna().any(axis=None) and recipe.variant.protocol == "published":
        counts = dict(zip(_speakers(training), shipped.fillna(0).to_numpy().tolist(), strict=True))
        return replace(recipe, shipped_counts=counts | {"": [0.0] * len(LIAR_COUNTS)})
    known = training.reindex(columns=["speaker", "label", "date"]).assign(fold=folds)
    known = known.dropna(subset="speaker")
    known["date"] = [None if pd.isna(date) else date.isoformat() for date in known["date"]]
    history = {str(name): known[name].tolist() for name in known}
    return replace(recipe, history=history) if len(known) else recipe


def _shipped(docs: pd.DataFrame) -> pd.DataFrame:
    counts = docs.reindex(columns=LIAR_COUNTS).apply(pd.to_numeric, errors="coerce")
    return counts.astype(float).clip(lower=0)


def _speakers(docs: pd.DataFrame) -> list[str]:
    return [fold_name(name) for name in docs["speaker"].fillna("")]

"""What a fit learns from its training rows besides weights, and how that turns rows to numbers."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corpusprep.corpora.source import LIAR_COUNTS
from corpusprep.corpora.source import fold_case as fold_name
from corpusprep.curation.history import History, history_fold
from corpusprep.curation.splits import Fold
from corpusprep.detectors.settings import BASELINES, LONG_TEXT_WORDS, X_CAPSNETS
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.experiments.variants import Variant
from corpusprep.features.inputs import Inputs
from corpusprep.features.texts import Texts, view
from corpusprep.features.words import build_vocabulary, encode

COUNTS = ["n_words", "n_unique_words", "n_letters", "n_stopwords"]


@dataclass(frozen=True)
class Recipe:
    variant: Variant
    classes: list[str]
    vocabulary: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    idf: list[float] = field(default_factory=list)
    history: dict[str, list[Any]] = field(default_factory=dict)  # the training rows, by column
    shipped_counts: dict[str, list[float]] = field(default_factory=dict)  # LIAR's, by speaker
    mean: list[float] = field(default_factory=list)
    scale: list[float] = field(default_factory=list)
    state_mean: list[float] = field(default_factory=list)  # of a frozen backbone's pooled states
    state_scale: list[float] = field(default_factory=list)
    target_mean: list[float] = field(default_factory=list)  # takes `state_mean`'s place there

    def inputs(self, texts: Texts, folds: NDArray[np.int64] | None = None) -> Any:
        """A matrix for a baseline, else `Inputs`. `folds` marks the training rows, for history."""
        variant = self.variant
        if variant.input == "emotions":
            return texts.docs[[f"emotion_{e}" for e in PLUTCHIK]].fillna(0).to_numpy(np.float32)
        if variant.model == "majority":
            return np.zeros((len(texts.docs), 1))
        terms = None
        if self.terms:
            counts, key = texts.term_counts(variant), (view(variant), self.terms, self.idf)
            terms = texts.remember("tfidf", key, lambda: counts.tfidf(self.terms, self.idf))
        if variant.model in BASELINES:
            return terms
        if not variant.backbone:
            return Inputs(encode(texts.words(variant), self.vocabulary), terms=terms)
        inputs = replace(texts.subwords(variant), terms=terms)
        if self.mean:
            features = (self.features(texts.docs, folds) - self.mean) / self.scale
            inputs = replace(inputs, features=features.astype(np.float32))
        if self.state_mean:
            means = np.array([self.state_mean, self.target_mean or self.state_mean])
            in_target = texts.docs["target"].to_numpy(int)
            states = (np.array(inputs.frozen) - means[in_target, None]) / self.state_scale
            inputs = replace(inputs, frozen=list(states.clip(-100, 100).astype(np.float16)))
        return inputs

    def features(self, docs: pd.DataFrame, folds: NDArray[np.int64] | None) -> NDArray[np.float64]:
        """X-CapsNet's indirect features. Counts have long tails, so their logarithms are taken."""
        columns = [np.log1p(docs[COUNTS]), docs[["polarity", "subjectivity"]]]
        if self.shipped_counts:
            # A row without counts of its own takes its speaker's; a stranger's are zero.
            none = [0.0] * len(LIAR_COUNTS)
            saved = [self.shipped_counts.get(name, none) for name in _speakers(docs)]
            shipped = _shipped(docs).fillna(pd.DataFrame(saved, docs.index, LIAR_COUNTS))
            total = shipped.sum(axis=1)
            columns += [np.log1p(shipped), np.log1p(total)]
            if self.variant.model not in X_CAPSNETS:  # those keep to the paper's twelve
                columns.append(shipped.div(total.clip(lower=1), axis=0))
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
        mean, scale = _moments(recipe.features(training, folds[fold.train]))
        recipe = replace(recipe, mean=mean, scale=scale)
    if variant.pooled:
        # A few of a transformer's dimensions dwarf the rest, and say little.
        states = texts.pooled(variant)
        mean, scale = _moments(states[fold.train])
        target_mean = _moments(states[fold.unlabelled])[0] if variant.adapt else []
        recipe = replace(recipe, state_mean=mean, state_scale=scale, target_mean=target_mean)
    if variant.blend or (variant.model in BASELINES[1:] and variant.input != "emotions"):
        counts, key = texts.term_counts(variant), (view(variant), fold.train.tobytes())
        terms, idf = texts.remember("terms", key, lambda: counts.learn(fold.train))
        recipe = replace(recipe, terms=terms, idf=idf)
    if not variant.backbone and variant.model not in BASELINES:
        words = texts.words(variant)
        seen = [words[row] for row in [*fold.train.tolist(), *fold.unlabelled.tolist()]]
        recipe = replace(recipe, vocabulary=build_vocabulary(seen))
    return recipe, recipe.inputs(texts, folds)


def _moments(rows: NDArray[Any]) -> tuple[list[float], list[float]]:
    mean, deviation = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)
    return mean.tolist(), np.where(deviation > 1e-6, deviation, 1.0).tolist()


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

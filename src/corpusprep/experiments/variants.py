"""From an experiment's lists of values to its variants, each with one readable name."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from corpusprep.detectors import settings as models
from corpusprep.detectors.settings import Settings
from corpusprep.support.bundle import MINILM
from corpusprep.support.errors import InputError

TUNED = ("aux_weight", "routing")
EMOTION_TASKS = ("ekman", "plutchik", "shuffled")
# A cap that suits an LSTM would handicap the baseline that it is measured against.
BASELINE_WORDS = 1_000
DEFAULTS: dict[str, Any] = {
    "backbone": MINILM,
    "trainable": "all",
    "branches": "both",
    "routing": 3,
    "aux_weight": 0.3,
    "adversary_weight": 0.2,
    "cluster_backbone": MINILM,
}


@dataclass(frozen=True, kw_only=True)
class Variant(Settings):
    train: str
    test: str
    protocol: str = "strict"
    folds: int | str | None = None
    cluster_backbone: str | None = None

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys([self.train, self.test]))

    @property
    def sides(self) -> list[str]:
        """The side tables that it reads. A single-task fit does not wait for the tagger."""
        features = self.model in models.WITH_FEATURES
        emotions = self.aux in EMOTION_TASKS or self.input == "emotions"
        return ["normalize", *["counts", "sentiment"] * features, *["emotions"] * emotions]

    @property
    def pretrained(self) -> list[str]:
        return [model for model in (self.backbone, self.cluster_backbone) if model]

    @property
    def fine_tunes(self) -> bool:
        return self.trainable not in (None, "none")

    @property
    def name(self) -> str:
        """Such as covid-lstm-ekman-strict. It lists every value that is not the default."""
        given = asdict(self)
        plain = asdict(resolve({key: given[key] for key in ("train", "model", "aux")}))
        spelt = {"train", "test", "model", "backbone", "aux", "adapt", "protocol", *TUNED}
        plain["adversary_weight"] = DEFAULTS["adversary_weight"] if self.adapt else None
        parts = [
            "-to-".join(self.corpora),
            self.model,
            short_name(self.backbone or ""),
            self.aux * (self.aux != "none"),
            "da" * self.adapt,
            *(
                key if value is True else f"{key}={short_name(str(value))}"
                for key, value in given.items()
                if key not in spelt and value != plain[key]
            ),
            self.protocol,
        ]
        return "-".join(filter(None, parts))

    def columns(self) -> dict[str, Any]:
        """How it appears in every results table."""
        leading = ("train", "test", "protocol", "model", "backbone", "aux", "adapt")
        row = {"variant": self.name, **dict.fromkeys(leading), **asdict(self)}
        mixed = {key: row[key] and str(row[key]) for key in ("trainable", "folds")}
        return {key: value for key, value in (row | mixed).items() if key not in TUNED}


@dataclass(frozen=True)
class Sweep:
    """One variant's fits: every candidate for every seed, chosen among on validation data."""

    variant: Variant
    tuned: tuple[tuple[float | None, int | None], ...]  # aux_weight and routing
    seeds: tuple[int, ...]

    @property
    def candidates(self) -> list[Variant]:
        return [replace(self.variant, aux_weight=a, routing=r) for a, r in self.tuned]


def expand(values: Mapping[str, Sequence[Any]], seeds: Sequence[int]) -> list[Sweep]:
    """Multiply the lists. Combinations that differ only in keys their model ignores are one."""
    combinations = (dict(zip(values, row, strict=True)) for row in product(*values.values()))
    sweeps: dict[Variant, list[tuple[float | None, int | None]]] = {}
    for candidate in dict.fromkeys(map(resolve, combinations)):
        _check(candidate)
        variant = replace(candidate, aux_weight=None, routing=None)
        sweeps.setdefault(variant, []).append((candidate.aux_weight, candidate.routing))
    return [Sweep(variant, tuple(tuned), tuple(seeds)) for variant, tuned in sweeps.items()]


def resolve(given: Mapping[str, Any]) -> Variant:
    """Fill in the defaults, and blank each key that has no effect on this combination."""
    v = Variant(**{**DEFAULTS, "test": given["train"], **given})
    neural = v.model not in models.BASELINES
    aux = v.aux if neural else "none"
    adapt = v.adapt and neural and v.test != v.train
    with_backbone = v.model in models.WITH_BACKBONE
    branches = v.branches if v.model in models.X_CAPSNETS else None
    routed = v.model in models.WITH_CAPSULES and branches != "no_capsules"
    return replace(
        v,
        backbone=v.backbone if with_backbone else None,
        layers=v.layers if with_backbone else None,
        trainable=v.trainable if with_backbone else None,
        branches=branches,
        routing=v.routing if routed else None,
        input=v.input if v.model != "majority" else "normalized",
        aux=aux,
        aux_weight=v.aux_weight if aux != "none" else None,
        soft_targets=v.soft_targets and aux in EMOTION_TASKS,
        cluster_backbone=v.cluster_backbone if aux == "clusters" else None,
        adapt=adapt,
        adversary_weight=v.adversary_weight if adapt else None,
        self_training=v.self_training and adapt,
        class_weights=v.class_weights and v.model != "majority",
        dropout=(v.dropout or None) if v.model in models.POOLING else None,
        blend=(v.blend or None) if neural else None,
        max_tokens=v.max_tokens if neural else BASELINE_WORDS,
        epochs=v.epochs if neural else None,
        batch_size=v.batch_size if neural else None,
        learning_rate=v.learning_rate if neural else None,
        folds=v.folds if v.protocol == "strict" and v.test == v.train else None,
    )


def _check(variant: Variant) -> None:
    if (variant.aux_weight or 0) + (variant.adversary_weight or 0) >= 1:
        raise InputError(
            f"aux_weight {variant.aux_weight} and adversary_weight {variant.adversary_weight} "
            "leave no weight for the label. Their sum must be below 1."
        )
    if isinstance(variant.trainable, int) and variant.trainable >= (variant.layers or math.inf):
        raise InputError(
            f"`trainable` is {variant.trainable} of {variant.layers} layers. Give fewer, or `all`."
        )
    if variant.input == "emotions" and variant.model not in models.BASELINES:
        raise InputError(
            f"{variant.model} reads text, so it cannot take `input: emotions`. "
            f"These can: {', '.join(models.BASELINES[1:])}."
        )


def short_name(value: str) -> str:
    """Of a value, a folder or NAME@REVISION."""
    name, at, revision = (value, "", "") if value.startswith("/") else value.partition("@")
    return re.sub(r"[^\w.-]+", "_", name.rstrip("/").rpartition("/")[2] + at + revision[:12])

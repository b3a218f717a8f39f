"""From an experiment's lists of values to its variants."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from corpusprep.corpora.source import NO_FEATURES, fold_case
from corpusprep.detectors.registry import find_model
from corpusprep.detectors.variant import Variant, resolve
from corpusprep.support.errors import InputError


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
    models = [find_model(name) for name in values.get("model", [])]
    if "input" not in values and (auto := next((m for m in models if m.is_ridge), None)):
        # Its baselines read what it reads, or they could not be compared with it.
        shared = {"input": auto.defaults["input"]}
        combinations = (
            c | shared if find_model(c["model"]).is_baseline else c for c in combinations
        )
    tuned: dict[Variant, list[tuple[float | None, int | None]]] = {}
    for candidate in dict.fromkeys(map(resolve, combinations)):
        _check(candidate)
        variant = replace(candidate, aux_weight=None, routing=None)
        tuned.setdefault(variant, []).append((candidate.aux_weight, candidate.routing))
    if True in values.get("adapt", []):
        if all(len(variant.design.corpora) == 1 for variant in tuned):
            raise InputError(
                "`adapt` needs a target: name another corpus under `test`, or train on several."
            )
    elif True in values.get("self_training", []):
        raise InputError("`self_training` is a part of adapting: add `adapt: true`.")
    return [Sweep(variant, tuple(pairs), tuple(seeds)) for variant, pairs in tuned.items()]


def _check(variant: Variant) -> None:
    design = variant.design
    if len({*design.sources}) < len(design.sources) or len({*design.tested}) < len(design.tested):
        raise InputError(f"{variant.task_name} names a corpus twice.")
    if len(design.tested) > 1 and not {*design.tested} <= {*design.sources}:
        raise InputError(
            f"`test` may join only corpora of `train`. For others, give a list: {design.tested}."
        )
    for name in variant.features:
        if fold_case(name) in NO_FEATURES:
            raise InputError(
                f"`features` cannot name {name!r}, which is the text or would give away labels."
            )
    if (variant.aux_weight or 0) + (variant.adversary_weight or 0) >= 1:
        raise InputError(
            f"aux_weight {variant.aux_weight} and adversary_weight {variant.adversary_weight} "
            "leave no weight for the label. Their sum must be below 1."
        )
    if isinstance(variant.trainable, int) and variant.trainable >= (variant.layers or math.inf):
        raise InputError(
            f"`trainable` is {variant.trainable} of {variant.layers} layers. Give fewer, or `all`."
        )
    if variant.input == "emotions" and not variant.entry.is_baseline:
        raise InputError(
            f"{variant.model} reads text, so it cannot take `input: emotions`. "
            "A baseline, such as logreg, can."
        )

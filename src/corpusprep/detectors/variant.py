"""Every setting of an experiment, each declared once. docs/experiments.md explains them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from corpusprep.annotation.steps import STEPS, Step, steps_giving
from corpusprep.corpora.source import LIAR_COUNTS, fold_case
from corpusprep.curation.design import Design
from corpusprep.detectors.registry import (
    BASELINE_WORDS,
    CAPSULES,
    INDIRECT,
    MEAN,
    MLP,
    MODELS,
    Model,
    find_model,
)
from corpusprep.emotion.labels import EMOTION_COLUMNS
from corpusprep.features.inputs import COUNTS, SENTIMENT, BackboneSettings
from corpusprep.support.bundle import MINILM
from corpusprep.support.hashing import digest

PROTOCOLS = ("strict", "published")
EMOTION_TASKS = ("ekman", "plutchik", "shuffled")
TUNED = ("aux_weight", "routing")  # validation picks one value of their lists
LEADING = ("train", "test", "protocol", "model", "backbone", "aux", "adapt")
LONGEST_NAME_PART = 60  # a variant's name is also a file's


@dataclass(frozen=True)
class Values:
    """What a config may give: one of `choices`, or a `kind` within pydantic's `limits`."""

    kind: Any = None
    limits: Mapping[str, Any] = field(default_factory=dict)
    choices: tuple[str, ...] = ()
    or_function: bool = False  # FILE.py:FUNCTION is allowed beside the choices
    multiplies: bool = True  # a list is several variants, and not one value


NAME, SWITCH = Values(str), Values(bool)
COUNT, WEIGHT = Values(int, {"ge": 1}), Values(float, {"ge": 0, "lt": 1})


def setting(
    default: Any,
    values: Values,
    used: Callable[["Variant"], object] = lambda v: True,
    unused: Any = None,
) -> Any:
    """Where `used` is false the setting has no effect, and its value becomes `unused`."""
    return field(default=default, metadata={"values": values, "used": used, "unused": unused})


def _network(variant: "Variant") -> bool:
    return variant.entry.is_network


def _backbone(variant: "Variant") -> bool:
    return "states" in variant.entry.featurizers or variant.entry.is_ridge


def _reads(variant: "Variant") -> bool:
    return bool(variant.entry.featurizers)


def _ours(variant: "Variant") -> bool:
    return _reads(variant) and not variant.entry.is_pipeline


def _can_adapt(variant: "Variant") -> object:
    """An adversary can also work among pooled corpora."""
    design = variant.design
    return design.corpora[1:] if _network(variant) else variant.entry.is_ridge and design.target


@dataclass(frozen=True, kw_only=True)
class Variant:
    """Make one with `resolve`. A setting's `used` may look only at the settings above it."""

    model: str = setting("lstm", Values(choices=tuple(MODELS), or_function=True))
    backbone: str | None = setting(MINILM, NAME, _backbone)
    layers: int | None = setting(None, COUNT, _backbone)
    trainable: str | int | None = setting(
        "all", replace(COUNT, choices=("all", "none")), lambda v: _backbone(v) and _network(v)
    )
    int8: bool | None = setting(None, SWITCH, lambda v: _backbone(v) and v.trainable != "all")
    branches: str | None = setting(
        "both", Values(choices=("both", "capsules", "no_capsules")), lambda v: v.entry.x_capsnet
    )
    routing: int | None = setting(3, COUNT, lambda v: CAPSULES in v.encoders)
    readout: str | None = setting(
        None, Values(choices=("max", "mean")), lambda v: "readout" in v.entry.defaults
    )
    input: str = setting(
        "normalized",
        Values(choices=("normalized", "raw", "masked", "emotions")),
        _reads,
        "normalized",
    )
    max_tokens: int | None = setting(
        256, Values(int, {"ge": 4}), lambda v: v.entry.is_neural, BASELINE_WORDS
    )
    aux: str = setting(
        "none", Values(choices=("none", *EMOTION_TASKS, "domain", "clusters")), _network, "none"
    )
    aux_weight: float | None = setting(0.3, WEIGHT, lambda v: v.aux != "none")
    soft_targets: bool = setting(False, SWITCH, lambda v: v.aux in EMOTION_TASKS, False)
    adapt: bool = setting(False, SWITCH, _can_adapt, False)
    adversary_weight: float | None = setting(0.2, WEIGHT, lambda v: v.adapt and _network(v))
    self_training: bool = setting(
        False, SWITCH, lambda v: v.adversary_weight is not None and v.design.target, False
    )
    class_weights: bool = setting(False, SWITCH, _ours, False)
    dropout: float | None = setting(None, WEIGHT, lambda v: v.dropout and MEAN in v.encoders)
    blend: float | None = setting(None, WEIGHT, lambda v: v.blend and _network(v))
    epochs: int | None = setting(10, COUNT, _network)
    batch_size: int | None = setting(None, COUNT, _network)
    learning_rate: float | None = setting(None, Values(float, {"gt": 0}), _network)
    train: str = setting(Design.train, NAME)
    test: str = setting(Design.test, NAME)
    protocol: str = setting("strict", Values(choices=PROTOCOLS))
    folds: int | str | None = setting(
        None,
        Values(int, {"ge": 2}, ("groups", "date")),
        lambda v: v.protocol == "strict" and not v.design.target,
    )
    cluster_backbone: str | None = setting(MINILM, NAME, lambda v: v.aux == "clusters")
    features: tuple[str, ...] = setting((), Values(str, multiplies=False), _ours, ())
    # No setting: for a user's own model, its estimator, or the function that returns one.
    pipeline: Any = field(default=None, compare=False)

    @property
    def entry(self) -> Model:
        return find_model(self.model)

    @property
    def design(self) -> Design:
        design = Design(self.train, self.test, self.protocol, self.folds)
        return replace(design, adapt=True) if self.adapt and design.target else design

    @property
    def encoders(self) -> tuple[str, ...]:
        names = self.entry.encoders
        names = {"capsules": names[-1:], "no_capsules": names[:-1]}.get(self.branches or "", names)
        return (*names, MLP) if self.features and names and MLP not in names else names

    @property
    def featurizers(self) -> list[str]:
        names = ["emotions"] if self.input == "emotions" else list(self.entry.featurizers)
        if self.branches == "capsules":
            names = [name for name in names if name not in INDIRECT]
        if self.blend:
            names.append("terms")
        if self.feature_columns:
            names.append("columns")
        if self.feature_columns != self.features:
            names.append("history")
        return names

    @property
    def feature_columns(self) -> tuple[str, ...]:
        """The corpus's `history_*` is from its first fold, so each fit works out its own."""
        return tuple(name for name in self.features if not fold_case(name).startswith("history_"))

    @property
    def reading(self) -> str:
        """The form of the text. `strict` lets no model see a link's address or the layout."""
        return "masked" if (self.input, self.protocol) == ("raw", "strict") else self.input

    @property
    def backbone_settings(self) -> BackboneSettings:
        name, precision = self.backbone or "", "int8" if self.int8 else "float32"
        if self.entry.is_ridge:
            return BackboneSettings(name, self.layers, "none", "each", precision)
        pooling = "last" if MEAN in self.encoders and self.trainable == "none" else None
        return BackboneSettings(name, self.layers, self.trainable or "all", pooling, precision)

    @property
    def limit(self) -> int:
        """The most tokens of a text that its network or backbone reads."""
        return self.max_tokens or BASELINE_WORDS

    @property
    def words_read(self) -> int:
        """By any of its featurizers."""
        return max(self.limit, BASELINE_WORDS) if "terms" in self.featurizers else self.limit

    @property
    def input_columns(self) -> list[str]:
        """The corpus's columns that it reads to predict, beyond the roles."""
        columns = ["text_norm"]
        if MLP in self.entry.encoders:
            columns += [*COUNTS, *SENTIMENT, *LIAR_COUNTS]
        if self.input == "emotions":
            columns += EMOTION_COLUMNS
        return columns

    @property
    def training_columns(self) -> list[str]:
        """A single-task fit reads no emotions, and so does not wait for the tagger."""
        if self.aux in EMOTION_TASKS:
            return [*self.input_columns, "ekman", "plutchik", *EMOTION_COLUMNS]
        return self.input_columns

    def steps(self, available: Sequence[Step] = STEPS, to_train: bool = True) -> list[Step]:
        """The annotation steps whose columns it reads."""
        columns = ["split", *self.training_columns] if to_train else self.input_columns
        # An input's `polarity` is `source_polarity` only beside ours.
        features = [fold_case(name).removeprefix("source_") for name in self.feature_columns]
        ours = steps_giving([*columns, *features], available)
        ours += [step for step in available if step.name in {later.after for later in ours}]
        may_be_a_users = not all(steps_giving([name]) for name in features)
        return [step for step in available if step in ours or (may_be_a_users and not step.is_ours)]

    @property
    def needs_emotions(self) -> bool:
        return any(step.scope == "tagger" for step in self.steps())

    @property
    def reads_emotions(self) -> bool:
        """It needs the tagger to predict, and not only to train."""
        return any(step.scope == "tagger" for step in self.steps(to_train=False))

    @property
    def code(self) -> list[str]:
        """The functions that it names, and that no import leads to."""
        return [self.pipeline] if isinstance(self.pipeline, str) else list(self.entry.encoders)

    @property
    def settings(self) -> dict[str, Any]:
        return {key.name: getattr(self, key.name) for key in SETTINGS}

    @property
    def pretrained(self) -> list[str]:
        return [model for model in (self.backbone, self.cluster_backbone) if model]

    @property
    def fine_tunes(self) -> bool:
        return self.trainable not in (None, "none")

    @property
    def task_name(self) -> str:
        return self.train if self.train == self.test else f"{self.train}-to-{self.test}"

    @property
    def name(self) -> str:
        """Such as covid-lstm-ekman-strict. It lists every value that is not the default."""
        plain = resolve({key: getattr(self, key) for key in LEADING if key != "backbone"})
        parts = [self.task_name, self.model.rpartition(":")[2]]
        if self.backbone and self.backbone != self.entry.defaults.get("backbone"):
            parts.append(short_name(self.backbone))
        if self.aux != "none":
            parts.append(self.aux)
        if self.adapt:
            parts.append("da")
        for key, value in self.settings.items():
            if key not in (*LEADING, *TUNED) and value != getattr(plain, key):
                parts.append(key if value is True else f"{key}={_spelt(value)}")
        return "-".join(filter(None, [*parts, self.protocol]))

    def columns(self) -> dict[str, Any]:
        """How it appears in every results table."""
        row = {"variant": self.name, **dict.fromkeys(LEADING), **self.settings}
        for key in ("trainable", "folds"):  # a number or a word
            row[key] = row[key] and str(row[key])
        row["features"] = "+".join(self.features) or None
        return {key: value for key, value in row.items() if key not in TUNED}


SETTINGS = [key for key in fields(Variant) if key.metadata]


def resolve(given: Mapping[str, Any]) -> Variant:
    """Fill in the defaults, and blank each setting that has no effect on this combination."""
    entry = find_model(given.get("model", Variant.model))
    defaults = {"test": given.get("train", Design.train), **entry.defaults}
    variant = Variant(**{**defaults, **given})
    for key in SETTINGS:
        used, unused = key.metadata["used"], key.metadata["unused"]
        if getattr(variant, key.name) != unused and not used(variant):
            variant = replace(variant, **{key.name: unused})
    return variant


def _spelt(value: object) -> str:
    if not isinstance(value, tuple):
        return short_name(str(value))
    joined = "+".join(re.sub(r"[^\w.-]+", "_", name) for name in value)
    is_long = len(joined.encode()) > LONGEST_NAME_PART
    return f"{joined[:16]}+{digest(value)[:8]}" if is_long else joined


def short_name(value: str) -> str:
    """Of a value, a folder or NAME@REVISION."""
    name, at, revision = (value, "", "") if value.startswith("/") else value.partition("@")
    return re.sub(r"[^\w.-]+", "_", name.rstrip("/").rpartition("/")[2] + at + revision[:12])

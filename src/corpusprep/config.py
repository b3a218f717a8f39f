"""The config file's schema. Every mistake in it is reported before any job starts."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
)

from corpusprep.corpora.source import FORMATS, Source, split_names
from corpusprep.detectors.variant import PROTOCOLS, SETTINGS, Values, Variant
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.variants import Sweep, expand
from corpusprep.support.devices import check_device_name
from corpusprep.support.errors import InputError, list_choices


def _one_of(*valid: str, or_at_least: int | None = None, or_function: bool = False) -> Any:
    def check(value: Any) -> Any:
        if value in valid or (or_at_least and type(value) is int and value >= or_at_least):
            return value
        if or_function and isinstance(value, str) and ":" in value:
            return value
        others = [f"a number from {or_at_least} up"] if or_at_least else []
        others += ["FILE.py:FUNCTION"] if or_function else []
        raise InputError(f"{value!r} is not allowed. {list_choices(str(value), [*valid, *others])}")

    return BeforeValidator(check)


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _spelt(value: Any) -> Any:
    """YAML reads LIAR's labels `true` and `false` as booleans, and a label 1 as a number."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


type Several[T] = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=60)]
Label = Annotated[str, BeforeValidator(_spelt)]
Count = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def _section_of(settings: Any, **types: Any) -> Any:
    """A section with a dataclass's fields and defaults. `types` overrides their types."""
    keys: dict[str, Any] = {}
    for key in fields(settings):
        default = key.default if key.default_factory is MISSING else key.default_factory()
        keys[key.name] = (types.get(key.name, key.type), ... if default is MISSING else default)
    return create_model(settings.__name__, __base__=Section, **keys)


def _list_of(values: Values) -> Any:
    value: Any = Annotated[values.kind, Field(**values.limits)]
    if values.choices:
        least = values.limits.get("ge")
        check = _one_of(*values.choices, or_at_least=least, or_function=values.or_function)
        value = Annotated[Any, check]
    return Several[value] if values.multiplies else Annotated[list[value], BeforeValidator(_listed)]


SourceKeys: Any = _section_of(
    Source,
    format=Annotated[str, _one_of(*FORMATS)],
    text=Several[str],
    columns=Annotated[tuple[str, ...], BeforeValidator(split_names)],
    labels=dict[Label, Label | None],
)
TaggerKeys: Any = _section_of(TaggerSettings, labels=dict[Label, str])
_LISTS: dict[str, Any] = {key.name: (_list_of(key.metadata["values"]), []) for key in SETTINGS}
VariantKeys: Any = create_model("Variant", __base__=Section, **_LISTS)


class CorpusSection(SourceKeys):
    positive: Label | None = None
    url: Several[Annotated[str, Field(pattern=r"^https?://")]] | None = None
    rows: Count | None = None
    terms: str = ""
    optional: bool = False
    export: bool = False

    def source(self, path: Path) -> Source:
        values = {field.name: getattr(self, field.name) for field in fields(Source)}
        return Source(**{**values, "path": path, "text": tuple(self.text)})


class ExperimentSection(VariantKeys):
    train: Several[str]
    seeds: Count | Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1)] = 3

    def sweeps(
        self, locate: Callable[[str], str] = str, find_pipeline: Callable[[str], Any] = str
    ) -> list[Sweep]:
        """`locate` finds a backbone's folder, and `find_pipeline` a user's own model."""
        values = self.model_dump(exclude_unset=True, exclude={"seeds"})
        for key in values.keys() & {"backbone", "cluster_backbone"}:
            values[key] = list(map(locate, values[key]))
        for key in values.keys() & {"train", "test"}:
            values[key] = [re.sub(r"\s*\+\s*", "+", names) for names in values[key]]
        if "features" in values:
            values["features"] = [tuple(dict.fromkeys(values["features"]))]
        seeds = range(self.seeds) if isinstance(self.seeds, int) else dict.fromkeys(self.seeds)
        sweeps = expand(values, list(seeds))
        for index, sweep in enumerate(sweeps):
            if sweep.variant.entry.is_pipeline:
                variant = replace(sweep.variant, pipeline=find_pipeline(sweep.variant.model))
                sweeps[index] = replace(sweep, variant=variant)
        return sweeps


def _tagger_section(value: Any) -> Any:
    """`tagger: false` turns it off, and `tagger: NAME` is short for `tagger: {model: NAME}`."""
    if value in (False, "no", "off", "none"):
        return None
    if value in (True, None, "yes", "on"):
        return {}
    return {"model": value} if isinstance(value, str) else value


class Config(Section):
    corpora: Annotated[dict[Name, CorpusSection], Field(min_length=1)]
    experiments: Annotated[dict[Name, ExperimentSection], BeforeValidator(lambda v: v or {})] = {}
    tagger: Annotated[TaggerKeys | None, BeforeValidator(_tagger_section)] = TaggerKeys()
    annotators: dict[Name, str] = {}
    device: Annotated[str, AfterValidator(check_device_name)] = "auto"
    protocol: Annotated[str, _one_of(*PROTOCOLS)] | None = None  # runs only these variants
    data: Path | None = None
    results: Path = Path("results")
    shard_mb: Annotated[float, Field(gt=0)] = 64


SECTIONS: dict[tuple[str, ...], type[Section]] = {
    (): Config,
    ("corpora",): CorpusSection,
    ("experiments",): ExperimentSection,
    ("tagger",): TaggerKeys,
}


def parse_config(values: Mapping[str, Any], path: Path) -> Config:
    if isinstance(shared := values.get("corpora"), str) and shared.endswith((".yaml", ".yml")):
        values = {**values, "corpora": read_yaml(path.parent / shared)}
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {line}" for line in _explain(error))) from error
    variants: dict[str, Variant] = {}
    for name, experiment in config.experiments.items():
        try:
            _check_names(experiment.sweeps(), config.corpora, variants)
        except InputError as error:
            raise InputError(f"{path}: experiments.{name}: {error}") from error
    return config


def parse_experiment(settings: Mapping[str, Any], corpora: Sequence[str]) -> list[Sweep]:
    """For the Python calls, in which `train` may go without saying and a `model` be an object."""
    values: dict[str, Any] = {"train": corpora[0]} if len(corpora) == 1 else {}
    for key, value in settings.items():
        if value is not None:
            values[key] = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    pipelines: dict[str, Any] = {}
    if "model" in values:
        models = _listed(values["model"])
        values["model"] = [
            m if isinstance(m, str) else _name_pipeline(m, pipelines) for m in models
        ]
    try:
        TypeAdapter(list[Name]).validate_python(corpora)
        experiment = ExperimentSection.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(_explain(error, within=("experiments",)))) from error
    sweeps = experiment.sweeps(os.path.expanduser, lambda name: pipelines.get(name, name))
    _check_names(sweeps, corpora, {})
    return sweeps


def _name_pipeline(model: Any, pipelines: dict[str, Any]) -> str:
    """Enter it into `pipelines` under the name of its function, or of its last step's class."""
    if not (callable(model) or hasattr(model, "fit")):
        raise InputError(f"model: {model!r} is neither a name nor a scikit-learn estimator.")
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    name = stem = "pipeline:" + getattr(last, "__name__", type(last).__name__).strip("<>")
    number = 1
    while name in pipelines:
        number += 1
        name = f"{stem}_{number}"
    pipelines[name] = model
    return name


def _check_names(sweeps: list[Sweep], corpora: Collection[str], seen: dict[str, Variant]) -> None:
    for variant in (sweep.variant for sweep in sweeps):
        for name in variant.design.corpora:
            if name not in corpora:
                raise InputError(f"There is no corpus {name!r}. {list_choices(name, corpora)}")
        if seen.setdefault(variant.name, variant) != variant:
            raise InputError(
                f"Two variants would be called {variant.name}, since the names of their "
                "backbones, functions or features end alike. Rename one."
            )


def _explain(error: ValidationError, within: tuple[str, ...] = ()) -> Iterator[str]:
    for problem in error.errors():
        keys = [str(key) for key in problem["loc"] if not isinstance(key, int)]
        place = ".".join(keys) or "A name"
        if problem["type"] == "extra_forbidden":
            valid = SECTIONS[within or tuple(keys[:-1][:1])].model_fields
            yield f"{place}: unknown key. {list_choices(keys[-1], valid)}"
        elif problem["type"] == "missing":
            yield f"{place} is missing, and is required."
        elif problem["type"] == "value_error":
            yield f"{place}: {problem['ctx']['error']}"
        elif problem["type"] in ("model_type", "dict_type"):
            yield f"{place}: expected `key: value` pairs, not {problem['input']!r}."
        else:
            yield f"{place}: {problem['msg']}, not {problem['input']!r}."


class _Loader(yaml.SafeLoader):
    def construct_yaml_bool(self, node: Any) -> Any:
        """YAML 1.1 would make booleans of the labels yes and no."""
        return {"true": True, "false": False}.get(node.value.lower(), node.value)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """PyYAML lets the second of two equal keys silently replace the first."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_constructor("tag:yaml.org,2002:bool", _Loader.construct_yaml_bool)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            values = yaml.load(stream, _Loader)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). `corpusprep init` writes a config."
        ) from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold keys such as `corpora:`. `corpusprep init` writes one.")
    return values

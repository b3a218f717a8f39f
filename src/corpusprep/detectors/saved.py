"""A trained detector's folder: detector.json, the weights, and any model that came from a folder.

Format 3 recorded neither a backbone's revision nor digests, and kept a baseline in model.skops.
"""

import json
import shutil
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from zipfile import BadZipFile

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from corpusprep.detectors.baselines import Baseline, as_arrays, from_arrays
from corpusprep.detectors.format3 import read_classifier
from corpusprep.detectors.settings import BASELINES, MODELS
from corpusprep.emotion.assemble import MANIFEST
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.experiments.fitted import Fitted
from corpusprep.experiments.recipe import Recipe
from corpusprep.support import hub
from corpusprep.support.errors import InputError, first_line
from corpusprep.support.files import atomic, write_json
from corpusprep.support.hashing import file_digest

FORMAT_VERSION = 4
READABLE_VERSIONS = (3, 4)


@dataclass(frozen=True)
class Description:
    """What detector.json holds."""

    format_version: int
    recipe: Recipe
    tagger: TaggerSettings | None  # for a baseline on the emotions alone
    shape: dict[str, int] | None = None  # of the network
    pinned_backbone: str | None = None  # NAME@COMMIT, if it came from the hub
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each other file


def save(fitted: Fitted, path: Path, tagger: TaggerSettings | None = None) -> None:
    description = Description(FORMAT_VERSION, fitted.recipe, None)
    with atomic(path) as folder:
        folder.mkdir()
        if fitted.baseline is not None:
            save_file(asdict(fitted.baseline), folder / "baseline.safetensors")
        if fitted.detector is not None:
            fitted.detector.save_trained(folder / "model.safetensors")
            description = replace(description, shape=asdict(fitted.detector.shape))
        if backbone := fitted.recipe.variant.backbone:
            pinned = _keep_model(backbone, folder / "backbone")
            description = replace(description, pinned_backbone=pinned)
        if tagger and tagger.model:
            pinned = _keep_model(tagger.model, folder / "tagger")
            description = replace(description, tagger=replace(tagger, model=pinned or tagger.model))
        written = sorted(file for file in folder.rglob("*") if file.is_file())
        files = {file.relative_to(folder).as_posix(): file_digest(file) for file in written}
        write_json(asdict(replace(description, files=files)), folder / "detector.json")


def _keep_model(model: str, copy: Path) -> str | None:
    """A model from a folder travels along. For one from the hub, return its pinned name."""
    if not Path(model).is_dir():
        return hub.pinned(model)
    copy.mkdir()
    for file in [*hub.model_files(Path(model)), *Path(model).glob(MANIFEST)]:
        shutil.copyfile(file, copy / file.name)
    return None


def read_description(folder: Path) -> Description:
    path = folder / "detector.json"
    try:
        values = dict(json.loads(path.read_text("utf-8")))
    except (OSError, ValueError, TypeError) as error:
        inside = sorted(str(found.parent) for found in folder.glob("*/detector.json"))
        raise InputError(
            f"{folder} holds no readable detector.json. Give a folder such as "
            f"{inside[0] if inside else 'results/models/EXPERIMENT/VARIANT'}."
        ) from error
    version = values.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {version}, of a later corpusprep. Upgrade this one."
        )
    if version not in READABLE_VERSIONS:
        raise _damaged(path, f"no release wrote the format_version {version}")
    try:
        description = TypeAdapter(Description).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise _damaged(path, f"{place}: {problem['msg']}") from error
    # A default in place of a lost key would change the predictions without a word.
    recipe = description.recipe
    for part, stored in ((recipe, values["recipe"]), (recipe.variant, values["recipe"]["variant"])):
        if lost := [key.name for key in fields(part) if key.name not in stored]:
            raise _damaged(path, f"it lacks {', '.join(lost)}")
    if recipe.variant.model not in MODELS:
        raise _damaged(path, f"there is no model {recipe.variant.model!r}")
    if recipe.variant.input == "emotions" and description.tagger is None:
        raise _damaged(path, "it lacks tagger")
    _check_files(folder, description)
    if description.tagger and (folder / "tagger").is_dir():
        carried = replace(description.tagger, model=str(folder / "tagger"))
        return replace(description, tagger=carried)
    return description


def _check_files(folder: Path, description: Description) -> None:
    if description.format_version == 3:
        return
    if not description.files:
        raise _damaged(folder / "detector.json", "it lacks files")
    for name, saved in description.files.items():
        if not (folder / name).is_file():
            raise _damaged(folder, f"it lacks {name}")
        if file_digest(folder / name) != saved:
            raise _damaged(folder / name, "it is not the file that was saved")


def load(folder: Path, description: Description, device: str) -> Fitted:
    variant = description.recipe.variant
    if (folder / "backbone").is_dir():
        variant = replace(variant, backbone=str(folder / "backbone"))
    elif description.pinned_backbone:
        variant = replace(variant, backbone=description.pinned_backbone)
    recipe = replace(description.recipe, variant=variant)
    if variant.model in BASELINES:
        return Fitted(recipe, None, _load_baseline(folder, description, variant.model))

    from corpusprep.detectors.network import Network, Shape

    if set(description.shape or {}) != {key.name for key in fields(Shape)}:
        raise _damaged(folder / "detector.json", "it lacks shape")
    detector = Network(variant, Shape(**description.shape or {}))
    detector.load_trained(folder / "model.safetensors")
    baseline = _load_baseline(folder, description, "logreg") if variant.blend else None
    return Fitted(recipe, detector.to(device), baseline)


def _load_baseline(folder: Path, description: Description, model: str) -> Baseline:
    skops = description.format_version == 3
    path = folder / ("model.skops" if skops else "baseline.safetensors")
    try:
        return as_arrays(model, read_classifier(path)) if skops else from_arrays(load_file(path))
    except (OSError, BadZipFile, SafetensorError, LookupError, TypeError, AttributeError) as error:
        raise _damaged(path, first_line(error)) from error


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(f"{path} is damaged ({problem}). Copy the detector's whole folder again.")

"""A detector's folder: detector.json, the weights, and any model that came from a folder."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError

from corpusprep.detectors import format3
from corpusprep.detectors.detector import Detector
from corpusprep.detectors.registry import MODELS
from corpusprep.detectors.variant import SETTINGS, Variant
from corpusprep.emotion.assemble import MANIFEST
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.features.familiarity import Familiarity
from corpusprep.support import hub
from corpusprep.support.errors import InputError, first_line
from corpusprep.support.files import atomic, write_json
from corpusprep.support.hashing import file_digest

FORMAT_VERSION = 4


@dataclass(frozen=True)
class Description:
    """What detector.json holds."""

    format_version: int
    variant: Variant
    classes: list[str]
    featurizers: dict[str, dict[str, Any]]  # what each has learnt
    shape: dict[str, int] | None  # of the network
    pinned_backbone: str | None  # NAME@COMMIT, if it came from the hub
    tagger: TaggerSettings | None
    temperature: float
    familiarity: Familiarity | None
    held_out: dict[str, Any] | None  # its task's row of best.csv
    files: dict[str, str]  # the SHA-256 of each other file


def save(detector: Detector, path: Path) -> None:
    variant, tagger = detector.variant, detector.tagger
    with atomic(path) as folder:
        folder.mkdir()
        shape = detector.estimator.save(folder)
        pinned = _keep_model(variant.backbone, folder / "backbone") if variant.backbone else None
        if tagger and tagger.model:
            tagger = replace(tagger, model=_keep_model(tagger.model, folder / "tagger"))
        learnt = {name: featurizer.save() for name, featurizer in detector.featurizers.items()}
        written = sorted(file for file in folder.rglob("*") if file.is_file())
        files = {file.relative_to(folder).as_posix(): file_digest(file) for file in written}
        description = Description(
            format_version=FORMAT_VERSION,
            variant=variant,
            classes=detector.classes,
            featurizers=learnt,
            shape=shape,
            pinned_backbone=pinned,
            tagger=tagger,
            temperature=detector.temperature,
            familiarity=detector.familiarity,
            held_out=detector.held_out,
            files=files,
        )
        write_json(asdict(description), folder / "detector.json")


def _keep_model(model: str, copy: Path) -> str | None:
    """A model from a folder travels along. For one from the hub, return its pinned name."""
    if not Path(model).is_dir():
        return hub.pinned(model)
    copy.mkdir()
    for file in [*hub.model_files(Path(model)), *Path(model).glob(MANIFEST)]:
        shutil.copyfile(file, copy / file.name)
    return None


def load(folder: Path, device: str) -> Detector:
    description = _read_description(folder)
    for name, digest in description.files.items():
        if not (folder / name).is_file():
            raise _damaged(folder, f"it lacks {name}")
        if file_digest(folder / name) != digest:
            raise _damaged(folder / name, "it is not the file that was saved")
    variant, tagger = description.variant, description.tagger
    if (folder / "backbone").is_dir():
        variant = replace(variant, backbone=str(folder / "backbone"))
    elif description.pinned_backbone:
        variant = replace(variant, backbone=description.pinned_backbone)
    if tagger and (folder / "tagger").is_dir():
        tagger = replace(tagger, model=str(folder / "tagger"))

    detector = Detector(variant, description.classes, device, tagger)
    detector.temperature, detector.held_out = description.temperature, description.held_out
    detector.familiarity = description.familiarity
    try:
        for name, featurizer in detector.featurizers.items():
            featurizer.load(description.featurizers[name])
        detector.estimator.load(folder, description.shape)
    except (KeyError, ValidationError, TypeError) as error:
        raise _damaged(folder / "detector.json", _problem(error)) from error
    except (OSError, BadZipFile, SafetensorError, AttributeError) as error:
        raise _damaged(folder, first_line(error)) from error
    return detector


def _read_description(folder: Path) -> Description:
    path = folder / "detector.json"
    try:
        values = dict(json.loads(path.read_text("utf-8")))
    except (OSError, ValueError, TypeError) as error:
        inside = sorted(str(found.parent) for found in folder.glob("*/detector.json"))
        raise InputError(
            f"{folder} holds no readable detector.json. Give a folder such as "
            f"{inside[0] if inside else 'results/best/TASK'}."
        ) from error
    version = values.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {version}, of a later corpusprep. Upgrade this one."
        )
    if version not in (3, FORMAT_VERSION):
        raise _damaged(path, f"no release wrote the format_version {version}")
    try:
        values = format3.upgrade(values) if version == 3 else values
        description = TypeAdapter(Description).validate_python(values)
    except (KeyError, ValidationError, TypeError) as error:
        raise _damaged(path, _problem(error)) from error
    # A default in place of a lost key would change the predictions without a word.
    if lost := [key.name for key in SETTINGS if key.name not in values["variant"]]:
        raise _damaged(path, f"it lacks {', '.join(lost)}")
    if description.variant.model not in MODELS:
        raise _damaged(path, f"there is no model {description.variant.model!r}")
    return description


def _problem(error: Exception) -> str:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    return f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(f"{path} is damaged ({problem}). Copy the detector's whole folder again.")

"""Reading detector format 3, which recorded neither a backbone's revision nor digests.

Its baselines are skops files. skops rebuilds scikit-learn's own objects, and that fails under any
other version of it. The file is a zip of JSON and .npy, so the numbers are read from there.
"""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np

from corpusprep.detectors.registry import MODELS

TEXT_STATISTICS = 6
NEEDED = ("class_prior_", "coef_", "intercept_", "tree_", "init_", "estimators_", "learning_rate")
WITH_READOUT = [name for name, model in MODELS.items() if "readout" in model.defaults]


def upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """Its detector.json as format 4. One `recipe` held what all the featurizers had learnt."""
    recipe = values["recipe"]
    history = {"part" if key == "fold" else key: rows for key, rows in recipe["history"].items()}
    statistics = {key: recipe[key][:TEXT_STATISTICS] for key in ("mean", "scale")}
    speakers = {key: recipe[key][TEXT_STATISTICS:] for key in ("mean", "scale")}
    states = {"mean": recipe["state_mean"], "scale": recipe["state_scale"]}
    states["boundary"] = [0.0] * len(recipe["state_mean"]) + [1.0]  # every text is the target's
    featurizers = dict.fromkeys(["words", "sentences", "terms", "emotions"], recipe) | {
        "states": recipe | states,
        "statistics": statistics,
        "speakers": recipe | speakers | {"history": history},
    }
    absent: dict[str, Any] = {"shape": None, "pinned_backbone": None, "files": {}}
    absent |= {"temperature": 1.0, "familiarity": None, "held_out": None}
    readout = "max" if recipe["variant"]["model"] in WITH_READOUT else None
    variant = recipe["variant"] | {"features": [], "int8": None, "readout": readout}
    moved = {"variant": variant, "classes": recipe["classes"], "featurizers": featurizers}
    if values.get("shape"):
        moved["shape"] = values["shape"] | {"shared": 0, "word_size": 32}
    return absent | values | moved


def read_classifier(path: Path) -> Any:
    """Return the fitted attributes that `baselines.AS_ARRAYS` read."""
    with ZipFile(path) as archive:
        return _value(json.loads(archive.read("schema.json")), archive)


def _value(node: dict[str, Any], archive: ZipFile) -> Any:
    if "file" in node:
        with archive.open(node["file"]) as stream:
            return np.load(stream, allow_pickle=False)
    if node["__loader__"] == "JsonNode":
        return json.loads(node["content"])
    if isinstance(node["content"], list):
        return [_value(item, archive) for item in node["content"]]
    attributes = node["content"]["content"]
    if node["__loader__"] == "TreeNode":
        nodes = _value(attributes["nodes"], archive)
        return SimpleNamespace(
            children_left=nodes["left_child"],
            children_right=nodes["right_child"],
            feature=nodes["feature"],
            threshold=nodes["threshold"],
            value=_value(attributes["values"], archive),
        )
    present = [name for name in NEEDED if name in attributes]
    return SimpleNamespace(**{name: _value(attributes[name], archive) for name in present})

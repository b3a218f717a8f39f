"""The baselines of detector format 3, which are skops files.

skops rebuilds scikit-learn's own objects, and that fails under any other version of it. The file
is a zip of JSON and .npy, so the numbers are read from there, and no class is looked up.
"""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np

NEEDED = ("class_prior_", "coef_", "intercept_", "tree_", "init_", "estimators_", "learning_rate")


def read_classifier(path: Path) -> Any:
    """Return the fitted attributes that `baselines.as_arrays` reads."""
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

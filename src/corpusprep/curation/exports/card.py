"""An export's README.md: a data set card, whose front matter `datasets.load_dataset` reads."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from corpusprep import __version__

HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}
LIKE_A_VALUE = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|true|false")
HUB_TYPES = {"double": "float64", "float": "float32", "large_string": "string"}


@dataclass
class Contents:
    """What an export holds, as counted while it is written."""

    name: str
    extension: str
    masked: bool
    own_splits: bool
    has_stories: bool
    provenance: dict[str, Any]
    has_padded_ids: bool = False  # such as 007
    schema: pa.Schema = field(default_factory=lambda: pa.schema([]))
    labels: dict[str, Counter[str | None]] = field(default_factory=dict)  # by split
    removed: dict[str, int] = field(default_factory=dict)  # by reason


def write_card(contents: Contents, audit: dict[str, Any]) -> str:
    labels = sorted({label for counts in contents.labels.values() for label in counts if label})
    findings = [found["unquoted" if contents.masked else "finding"] for found in audit["ranked"]]
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["plain"] = _plain
    return templates.get_template("card.md").render(
        front_matter=yaml.safe_dump(_front_matter(contents, labels), sort_keys=False),
        contents=contents,
        labels=labels,
        findings=findings,
        version=__version__,
    )


def _front_matter(contents: Contents, labels: list[str]) -> dict[str, Any]:
    files = [
        {"split": HUB_SPLITS[split], "path": f"{split}.{contents.extension}"}
        for split, counts in contents.labels.items()
        if counts
    ]
    config: dict[str, Any] = {"config_name": "default", "data_files": files}
    if contents.extension == "csv":  # or a text such as "NA" would be missing
        config |= {"keep_default_na": False, "na_values": [""]}
    # With a ClassLabel, `datasets` guesses a CSV's types, and takes a 1 for the second label.
    misread = contents.has_padded_ids or any(LIKE_A_VALUE.fullmatch(label) for label in labels)
    as_classes = bool(labels) and not (contents.extension == "csv" and misread)
    features: list[dict[str, Any]] = []
    for column in contents.schema:
        kind: Any = HUB_TYPES.get(str(column.type), str(column.type))
        if column.name == "label" and as_classes:
            kind = {"class_label": {"names": {str(n): label for n, label in enumerate(labels)}}}
        elif column.name == "date" and contents.extension == "csv":
            kind = "string"
        is_list = pa.types.is_list(column.type)
        features.append(
            {"name": column.name, **({"list": "float32"} if is_list else {"dtype": kind})}
        )
    return {"configs": [config], "dataset_info": {"features": features}}


def _plain(value: object) -> str:
    """A user's text, in a form that Markdown shows as it is."""
    text = " ".join(str(value).split())
    return "".join(f"\\{mark}" if mark in "\\`*_[]<>|&~$!#" else mark for mark in text)

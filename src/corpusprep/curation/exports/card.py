"""An export's README.md: a data set card, whose front matter `datasets.load_dataset` reads."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from corpusprep import __version__
from corpusprep.curation.exports.masking import mask_texts

HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}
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
    schema: pa.Schema = field(default_factory=lambda: pa.schema([]))
    labels: dict[str, Counter[str | None]] = field(default_factory=dict)  # by split
    removed: dict[str, int] = field(default_factory=dict)  # by reason


def write_card(contents: Contents, findings: list[str]) -> str:
    labels = sorted({label for counts in contents.labels.values() for label in counts if label})
    if contents.masked and findings:  # they quote texts
        findings = mask_texts(pa.chunked_array([findings])).to_pylist()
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
    features: list[dict[str, Any]] = []
    for column in contents.schema:
        kind: Any = HUB_TYPES.get(str(column.type), str(column.type))
        if column.name == "label" and labels:
            kind = {"class_label": {"names": {str(n): label for n, label in enumerate(labels)}}}
        is_list = pa.types.is_list(column.type)
        features.append(
            {"name": column.name, **({"list": "float32"} if is_list else {"dtype": kind})}
        )
    return {"configs": [config], "dataset_info": {"features": features}}


def _plain(value: object) -> str:
    """A user's text, in a form that Markdown shows as it is."""
    text = " ".join(str(value).split())
    return "".join(f"\\{mark}" if mark in "\\`*_[]<>|&~$!#" else mark for mark in text)

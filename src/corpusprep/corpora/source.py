"""Where a corpus is, and what its columns mean."""

import pkgutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpusprep.corpora import named
from corpusprep.support.errors import InputError, list_choices
from corpusprep.support.nfkc import nfkc

# Every corpus has these columns, in this order, and then `text`. `date` exists only if given.
LEADING_COLUMNS = ("id", "label", "split", "group", "speaker", "domain")
ROLES = (*LEADING_COLUMNS, "date")
SPLITS = ("train", "valid", "test")
# Each file in named/ is a format. None is imported here, so that the command starts quickly.
NAMED_FORMATS = tuple(sorted(module.name for module in pkgutil.iter_modules(named.__path__)))
FORMATS = ("table", *NAMED_FORMATS)
LIAR_COUNTS = tuple(
    f"{verdict}_count"
    for verdict in ("barely_true", "false", "half_true", "mostly_true", "pants_fire")
)


@dataclass(frozen=True)
class Source:
    """A role left as None takes the column of its own name, if any; "" takes none."""

    path: Path
    format: str = "table"
    text: tuple[str, ...] = ("text",)
    id: str | None = None
    label: str | None = None
    split: str | None = None
    group: str | None = None
    speaker: str | None = None
    domain: str | None = None
    date: str | None = None
    labels: dict[str, str | None] = field(default_factory=dict)
    day_first: bool | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()  # the names for a file without a header
    records: str | None = None  # the dotted path to the list of rows in a JSON file
    stories: bool = True  # whether they are found, and kept whole where there is no group

    @property
    def first_text(self) -> str | None:
        """The name by which a header is known. `init` has yet to find it."""
        return self.text[0] if self.text else None


def split_names(names: Any) -> tuple[str, ...]:
    """`columns` may be given as a list or as "id,text"."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = str(names).split(",") if names else []
    return tuple(str(name).strip() for name in names)


def alternatives(name: str) -> list[str]:
    """The names in `a|b`, of which each row takes the first that it has."""
    return [part.strip() for part in name.split("|") if part.strip()] or [name]


# The text itself, and what would give away labels or folds.
NO_FEATURES: tuple[str, ...] = (
    "id",
    "label",
    "text",
    "text_norm",
    "split",
    "own_split",
    "cv_fold",
    "junk_reason",
)
NO_FEATURES += ("duplicate_of", "duplicate_cluster", "story_cluster")


def find_feature(name: str, columns: Sequence[object], holder: str) -> object:
    """The column that `features` means by this name, in any letter case."""
    for column in [name] if name in columns else columns:
        if fold_case(str(column)) == fold_case(name):
            return column
    raise InputError(
        f"{holder} has no column {name!r}, which `features` names. "
        f"{list_choices(name, [str(c) for c in columns if c not in NO_FEATURES])}"
    )


def fold_case(name: str) -> str:
    """The form in which headers, labels and speakers are compared: any case, any spacing."""
    return " ".join(nfkc(name).lower().split())

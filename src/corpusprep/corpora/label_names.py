"""What labels mean: the names that a table's metadata gives to numbers, and which is positive."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.corpora.source import Source, alternatives, fold_case
from corpusprep.support.errors import InputError

NO_LABEL = -1
# Of two labels, the first of these is the positive class. "true" and "1" could mean either.
FAKE_LABELS = ("fake", "rumour", "rumor", "misinformation", "disinformation", "hoax", "unreliable")


def positive_class(labels: set[str], chosen: str | None) -> str | None:
    known = [label for label in FAKE_LABELS if label in labels and len(labels) <= 2]
    return chosen or (known[0] if known else None)


def with_label_names(table: pa.Table, source: Source, holder: str) -> pa.Table:
    """The numbers stay if the user's `labels` maps them."""
    if source.label == "" or any(label.isdecimal() for label in source.labels):
        return table
    wanted = [fold_case(name) for name in alternatives(source.label or "label")]
    for index, field in enumerate(table.schema):
        is_numbered = fold_case(field.name) in wanted and pa.types.is_integer(field.type)
        if is_numbered and (names := _names(table.schema, field.name)):
            numbers = table.column(index).cast(pa.int64())
            numbers = pc.if_else(pc.equal(numbers, NO_LABEL), None, numbers)
            try:
                table = table.set_column(index, field.name, pa.array(names).take(numbers))
            except pa.ArrowIndexError as error:
                raise InputError(
                    f"{holder}: {field.name!r} has a number beyond its names {names} ({error}). "
                    "Map the numbers with `labels` in the config."
                ) from error
    return table


def _names(schema: pa.Schema, column: str) -> list[str]:
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"]
        return [str(name) for name in features[column]["names"]]
    except (KeyError, TypeError, ValueError):
        return []

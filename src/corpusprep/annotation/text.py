"""Running an annotator, ours or a user's, over one shard."""

import re
from collections.abc import Callable

import pyarrow as pa

from corpusprep.annotation.work import Shard, WorkFolder, beside
from corpusprep.corpora.store import read_tables, with_progress, write_tables
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError

BUILT_IN = {
    "normalize": "corpusprep.annotation.normalize:normalize",
    "counts": "corpusprep.annotation.counts:count",
    "sentiment": "corpusprep.annotation.sentiment:score_sentiment",
}
ON_RAW_TEXT = ("normalize", "sentiment")
OUR_COLUMNS = re.compile(
    "label|split|group|speaker|domain|date|text(_norm)?|n_(words|unique_words|letters|stopwords)"
    "|polarity|subjectivity|(history|emotion)_.*|ekman|plutchik|duplicate_of"
)


def annotate_shard(work: WorkFolder, name: str, function: str, shard: Shard) -> None:
    """An annotator maps a table of records, with `text_norm`, to `id` and its own columns."""
    annotator: Callable[[pa.Table], pa.Table] = load_function(function)
    groups = read_tables(work.records, ["id", "text"] if name in BUILT_IN else None, shard.groups)
    if name not in ON_RAW_TEXT:
        normalized = zip(groups, read_tables(work.side("normalize", shard.index)), strict=False)
        groups = (beside(docs, [side]) for docs, side in normalized)

    schemas: list[pa.Schema] = []

    def annotate(docs: pa.Table) -> pa.Table:
        result = annotator(docs)
        return result if name in BUILT_IN else _checked(result, docs, function, schemas)

    tables = with_progress(map(annotate, groups), name.capitalize(), work.rows(shard))
    write_tables(tables, work.side(name, shard.index), {})


def _checked(result: pa.Table, docs: pa.Table, function: str, schemas: list[pa.Schema]) -> pa.Table:
    whole = isinstance(result, pa.Table) and "id" in result.column_names
    if not whole or result["id"].to_pylist() != docs["id"].to_pylist():
        raise InputError(
            f"The annotator {function} must return a pyarrow.Table with the `id` column that it "
            "was given, in the same order, and its own columns."
        )
    for name in set(filter(OUR_COLUMNS.fullmatch, result.column_names)):
        raise InputError(f"The annotator {function} returns `{name}`, which is ours. Rename it.")
    schemas[:] = schemas or [result.schema]
    if result.schema != schemas[0] or pa.null() in result.schema.types:
        raise InputError(
            f"The annotator {function} must return the same columns and types for all rows. "
            "Give each column its type, as in pyarrow.array(values, pyarrow.string())."
        )
    return result

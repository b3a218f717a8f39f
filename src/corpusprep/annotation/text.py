"""Running an annotator, ours or a user's, over one shard."""

from collections.abc import Callable

import pyarrow as pa

from corpusprep.annotation.sides import Shard, Work, beside
from corpusprep.code import load_function
from corpusprep.corpora.source import ROLES
from corpusprep.corpora.store import progress_bar, read_tables, write_tables
from corpusprep.errors import InputError

BUILT_IN = {
    "normalize": "corpusprep.annotators.normalize:normalize",
    "counts": "corpusprep.annotators.counts:count",
    "sentiment": "corpusprep.annotators.sentiment:score_sentiment",
}
ON_RAW_TEXT = ("normalize", "sentiment")
SLICE_ROWS = 2_048  # how often the progress bar moves


def annotate_shard(work: Work, name: str, function: str, shard: Shard) -> None:
    """An annotator maps a table of records, with `text_norm`, to `id` and its own columns."""
    annotator: Callable[[pa.Table], pa.Table] = load_function(function)
    groups = read_tables(work.records, ["id", "text"] if name in BUILT_IN else None, shard.groups)
    if name not in ON_RAW_TEXT:
        normalized = zip(groups, read_tables(work.side("normalize", shard.index)), strict=False)
        groups = (beside(docs, [side]) for docs, side in normalized)

    def annotate(docs: pa.Table) -> pa.Table:
        parts = []
        for start in range(0, len(docs), SLICE_ROWS):
            part = docs.slice(start, SLICE_ROWS)
            parts.append(_checked(annotator(part), part, function))
            bar.update(len(part))
        return pa.concat_tables(parts, promote_options="permissive")

    with progress_bar(name.capitalize(), work.rows(shard)) as bar:
        write_tables(map(annotate, groups), work.side(name, shard.index), {})


def _checked(result: pa.Table, docs: pa.Table, function: str) -> pa.Table:
    whole = isinstance(result, pa.Table) and "id" in result.column_names
    if not whole or result["id"].to_pylist() != docs["id"].to_pylist():
        raise InputError(
            f"The annotator {function} must return a pyarrow.Table with the `id` column that it "
            "was given, in the same order, and its own columns."
        )
    for name in {*result.column_names} & {*ROLES, "text"} - {"id"}:
        raise InputError(f"The annotator {function} returns `{name}`. Return only new columns.")
    return result

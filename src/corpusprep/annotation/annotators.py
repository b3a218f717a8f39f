"""Running an annotator, ours or a user's, over one shard."""

from collections.abc import Iterator

import pyarrow as pa

from corpusprep.annotation.steps import Step, steps_giving
from corpusprep.annotation.work import Shard, WorkFolder, add_columns
from corpusprep.corpora.source import ROLES
from corpusprep.corpora.store import read_tables, with_progress, write_tables
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError


def annotate_shard(work: WorkFolder, step: Step, shard: Shard) -> None:
    groups = read_tables(work.records, ["id", "text"] if step.is_ours else None, shard.groups)
    if step.after:
        earlier = zip(groups, read_tables(work.side_table(step.after, shard.index)), strict=False)
        groups = (add_columns(docs, [side_table]) for docs, side_table in earlier)
    tables = map(load_function(step.function), groups) if step.is_ours else _checked(step, groups)
    tables = with_progress(tables, step.name.capitalize(), work.rows(shard))
    write_tables(tables, work.side_table(step.name, shard.index), {})


def _checked(step: Step, groups: Iterator[pa.Table]) -> Iterator[pa.Table]:
    annotator, first_schema = load_function(step.function), None
    subject = f"The annotator {getattr(step.function, '__name__', step.function)}"
    for docs in groups:
        result = annotator(docs)
        has_ids = isinstance(result, pa.Table) and "id" in result.column_names
        if not has_ids or result["id"].to_pylist() != docs["id"].to_pylist():
            raise InputError(
                f"{subject} must return a pyarrow.Table with the `id` column that it was given, "
                "in the same order, and its own columns."
            )
        for name in result.drop_columns("id").column_names:
            if name in (*ROLES, "text") or steps_giving([name]):
                raise InputError(f"{subject} returns `{name}`, which is ours. Rename it.")
        first_schema = first_schema or result.schema
        if result.schema != first_schema or pa.null() in result.schema.types:
            raise InputError(
                f"{subject} must return the same columns and types for all rows. "
                "Give each column its type, as in pyarrow.array(values, pyarrow.string())."
            )
        yield result

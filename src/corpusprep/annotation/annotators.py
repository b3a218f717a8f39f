"""Running an annotator, ours or a user's, over one shard."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from corpusprep.annotation.steps import Step, steps_giving
from corpusprep.annotation.work import Shard, WorkFolder
from corpusprep.corpora.source import ROLES
from corpusprep.corpora.store import with_progress, write_tables
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError


def annotate_shard(work: WorkFolder, step: Step, shard: Shard) -> None:
    earlier = [step.after] if step.after else []
    groups = work.read(earlier, ["id", "text"] if step.is_ours else None, shard)
    tables = map(load_function(step.function), groups) if step.is_ours else _checked(step, groups)
    tables = with_progress(tables, step.name.capitalize(), work.rows(shard))
    write_tables(tables, work.side_table(step.name, shard.index), {})


def annotate_group(step: Step, docs: pa.Table, output: Path) -> None:
    """One of our steps on a row group that is not yet on disk."""
    write_tables([load_function(step.function)(docs)], output, {})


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

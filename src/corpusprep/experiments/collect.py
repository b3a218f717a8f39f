"""An experiment's finished fits as results: its predictions, its folds and its models."""

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.corpora.store import write_tables
from corpusprep.detectors.variant import TUNED
from corpusprep.support.files import atomic, write_json


def collect(
    experiment: str,
    jobs: Sequence[Path],
    folder: Path,
    predictions: Path,
    validation: Path,
    folds: Path,
    models: Path,
    fits: Path,
) -> None:
    listed = [json.loads(job.read_text("utf-8")) for job in jobs]
    rows = [{"experiment": experiment, **row} for job in listed for row in job]
    order = {name: index for index, name in enumerate(dict.fromkeys(r["variant"] for r in rows))}
    rows.sort(key=lambda row: (order[row["variant"]], row["seed"], row["fold"]))
    chosen = [row for row in rows if row["chosen"]]

    for row_group, path in enumerate([predictions, validation]):
        write_tables(_predictions(chosen, folder, row_group), path, {}, "zstd")
    write_tables(_fold_tables(chosen, folder), folds, {}, "zstd")
    with atomic(models) as partial:
        partial.mkdir()
        for row in chosen:
            if row["has_model"]:
                shutil.copytree(
                    (folder / row["file"]).with_suffix(".model"), partial / row["variant"]
                )
    private = ("file", "folds_file", "has_model", "settings")
    flat = [_constants(row) | {k: v for k, v in row.items() if k not in private} for row in rows]
    write_json(flat, fits)


def has_all_fits(job: Path, folder: Path) -> bool:
    """Is all that `collect` would read for this job still in the cache?"""
    try:
        chosen = [row for row in json.loads(job.read_text("utf-8")) if row["chosen"]]
        needed = [folder / row[key] for row in chosen for key in ("file", "folds_file")]
    except (ValueError, KeyError):
        return False
    needed += [(folder / row["file"]).with_suffix(".model") for row in chosen if row["has_model"]]
    return all(path.exists() for path in needed)


def _predictions(fits: Sequence[dict[str, Any]], folder: Path, group: int) -> Iterator[pa.Table]:
    # One table of all fits' constants settles each column's type, whichever are null in a fit.
    constants = pa.Table.from_pylist([_constants(fit) for fit in fits])
    tables = [pq.ParquetFile(folder / fit["file"]).read_row_group(group) for fit in fits]
    schema = pa.unify_schemas([constants.schema, *(table.schema for table in tables)])
    for index, table in enumerate(tables):
        repeated = constants.take(pa.repeat(index, len(table)))
        columns = {name: part[name] for part in (repeated, table) for name in part.column_names}
        absent = {f.name: pa.nulls(len(table), f.type) for f in schema if f.name not in columns}
        yield pa.table(columns | absent, schema)


def _fold_tables(fits: Sequence[dict[str, Any]], folder: Path) -> Iterator[pa.Table]:
    """Once for each seed and way of splitting, which many variants and jobs may share."""
    written = set()
    for name, seed in dict.fromkeys((fit["folds_file"], fit["seed"]) for fit in fits):
        table = pq.read_table(folder / name)
        place = table.column_names.index("fold")  # the design's settings stand before it
        key = (seed, *(column[0].as_py() for column in table.columns[:place]))
        if key not in written:
            written.add(key)
            yield table.add_column(place, "seed", pa.repeat(seed, len(table)))


def _constants(row: dict[str, Any]) -> dict[str, Any]:
    tuned = {key: row[key] for key in ("seed", "fold", *TUNED)}
    return {"experiment": row["experiment"], **row["settings"], **tuned}

"""Tables for users, as parquet, CSV or JSON Lines by extension."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from corpusprep.corpora.formulas import escape_formula
from corpusprep.corpora.store import write_tables
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic, protect_inputs, remove_partials

EXTENSIONS = (".parquet", ".csv", ".jsonl")


def prepare_output(output: Path, inputs: Sequence[Path]) -> None:
    if output.suffix.lower() not in EXTENSIONS or output.is_dir():
        raise InputError(
            f"Cannot write {output}. Name a file that ends in {', '.join(EXTENSIONS)}."
        )
    protect_inputs([output], inputs)
    remove_partials(output)


def write_output(tables: Iterable[pa.Table], path: Path, provenance: dict[str, Any]) -> None:
    if path.suffix.lower() == ".parquet":
        write_tables(tables, path, provenance, "zstd")
    elif path.suffix.lower() == ".csv":
        write_csv(tables, path, "utf-8-sig")  # without the mark, Excel reads Windows-1252
    else:
        with atomic(path) as partial, partial.open("w", encoding="utf-8") as stream:
            for table in tables:
                for row in table.to_pylist():
                    stream.write(_json_line(row))


def write_csv(tables: Iterable[pa.Table], path: Path, encoding: str = "utf-8") -> None:
    """A text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with atomic(path) as partial, partial.open("w", encoding=encoding, newline="") as stream:
        writer = csv.writer(stream)
        for index, table in enumerate(tables):
            if index == 0:
                writer.writerow(_escaped(table.column_names))
            writer.writerows(zip(*(_escaped(c.to_pylist()) for c in table.columns), strict=True))


def _json_line(row: dict[str, Any]) -> str:
    """JSON has no NaN and no infinity."""
    finite = {
        k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in row.items()
    }
    return json.dumps(finite, ensure_ascii=False, default=str) + "\n"


def _escaped(cells: Sequence[Any]) -> list[Any]:
    return [escape_formula(cell) if isinstance(cell, str) else cell for cell in cells]

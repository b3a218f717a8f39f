"""What an earlier config left in a results folder."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from corpusprep.experiments.variants import Sweep
from corpusprep.runner.stamps import Stamps
from corpusprep.support.errors import say

SCORE_TABLES = ("metrics.csv", "fits.csv", "comparisons.csv", "pooled.csv", "best.csv")
ROW_TABLES = ("predictions", "validation", "folds")  # folders, with a file for each experiment


def leftovers(results: Path, experiments: Mapping[str, Sequence[Sweep]]) -> list[Path]:
    """The scores that would pass for current, and the detectors that a run would overwrite.

    A removed experiment's detectors are neither, and stay where they are.
    """
    tables = [path for folder in ROW_TABLES for path in results.glob(f"{folder}/*.parquet")]
    found = [path for path in tables if path.stem not in experiments]
    if not experiments:
        found += [results / name for name in SCORE_TABLES if (results / name).exists()]
    found = [path for path in found if _holds_our_scores(path)]
    tasks = {sweep.variant.task_name for sweeps in experiments.values() for sweep in sweeps}
    best = [path.parent for path in results.glob("best/*/detector.json")]
    found += [folder for folder in best if folder.name not in tasks]
    for name, sweeps in experiments.items():
        variants = {sweep.variant.name for sweep in sweeps}
        saved = [path.parent for path in (results / "models" / name).glob("*/detector.json")]
        found += [folder for folder in saved if folder.name not in variants]
    return sorted(found)


def set_aside(results: Path, paths: Sequence[Path]) -> None:
    if not paths:
        return
    earlier = results / "earlier" / datetime.now().strftime("%Y-%m-%d-%H%M%S")
    names = [path.relative_to(results) for path in paths]
    for name in names:
        if name.parts[0] == "models":  # so that the detector comes back if its variant does
            Stamps(results).remove(str(results / "predictions" / f"{name.parts[1]}.parquet"))
        if name.parts[0] == "best":
            Stamps(results).remove(str(results / "best"))
        (earlier / name).parent.mkdir(parents=True, exist_ok=True)
        (results / name).rename(earlier / name)
    shown = ", ".join(map(str, names[:5]))
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    say(f"Not in this run, so moved to {earlier.absolute()}: {shown}{more}.")


def _holds_our_scores(path: Path) -> bool:
    """Users keep files of their own here too, such as the output of `predict`."""
    if path.suffix == ".csv":
        with path.open(errors="replace") as stream:
            columns = stream.readline().strip().split(",")
    else:
        try:
            columns = pq.read_schema(path).names
        except (OSError, pa.ArrowException):
            return False
    return "protocol" in columns and ({"train", "test"} <= set(columns) or "question" in columns)

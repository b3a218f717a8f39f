"""What an earlier config left in a results folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from corpusprep.errors import say
from corpusprep.experiments.variants import Sweep
from corpusprep.files import remove

SCORE_TABLES = ("metrics.csv", "fits.csv", "comparisons.csv")


def leftovers(results: Path, experiments: Mapping[str, Sequence[Sweep]]) -> list[Path]:
    """The scores that would pass for current, and the detectors that a run would overwrite.

    A removed experiment's detectors are neither, and stay where they are.
    """
    found = [p for p in results.glob("predictions/*.parquet") if p.stem not in experiments]
    if not experiments:
        found += [results / name for name in SCORE_TABLES if (results / name).exists()]
    for name, sweeps in experiments.items():
        variants = {sweep.variant.name for sweep in sweeps}
        saved = [path.parent for path in (results / "models" / name).glob("*/detector.json")]
        found += [folder for folder in saved if folder.name not in variants]
    return sorted(found)


def set_aside(results: Path, paths: Sequence[Path]) -> None:
    for path in paths:
        target = results / "earlier" / path.relative_to(results)
        target.parent.mkdir(parents=True, exist_ok=True)
        remove(target)
        path.rename(target)
    if paths:
        names = ", ".join(str(path.relative_to(results)) for path in paths[:5])
        more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
        say(f"Not in this run, so moved to {results.absolute() / 'earlier'}: {names}{more}.")

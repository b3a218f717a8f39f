"""What a finished run wrote, and where."""

import csv
from pathlib import Path
from statistics import fmean

SHOWN_VARIANTS = 40
OUTPUTS = {
    "corpora": "annotated corpora",
    "audits": "what would make a score misleading",
    "predictions": "every test prediction",
    "models": "detectors for `corpusprep predict`",
    "fits.csv": "every fit's validation scores",
    "metrics.csv": "test scores by variant and seed",
    "comparisons.csv": "paired differences, with intervals",
    "exhibits": "tables and figures for a paper",
    "report.html": "all of it, for a reader",
}


def summarize(results: Path, steps: int) -> str:
    lines = _scores(results / "metrics.csv") if steps and (results / "metrics.csv").exists() else []
    lines.append(
        f"Ran {steps} steps. In {results}:" if steps else f"Nothing to be done. In {results}:"
    )
    for name, meaning in OUTPUTS.items():
        if (path := results / name).exists():
            names = sorted(entry.stem for entry in path.glob("[!.]*")) if name == "corpora" else []
            lines.append(f"  {name:<17}{meaning}{': ' * bool(names)}{', '.join(names)}")
    return "\n".join(lines)


def _scores(metrics: Path) -> list[str]:
    variants: dict[str, list[dict[str, str]]] = {}
    with metrics.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream):
            variants.setdefault(row["variant"], []).append(row)
    if len(variants) > SHOWN_VARIANTS:
        return []
    width = max(map(len, variants))
    lines = [f"{'Test scores, mean over seeds':<{width}}  accuracy  macro-F1  majority"]
    for name, rows in variants.items():
        means = (
            fmean(float(row[key]) for row in rows)
            for key in ("accuracy", "macro_f1", "majority_accuracy")
        )
        lines.append(f"{name:<{width}}" + "".join(f"{mean:10.3f}" for mean in means))
    return [*lines, ""]

"""What a finished run wrote, and where."""

from pathlib import Path

from corpusprep.config import Config

SHOWN_VARIANTS = 40
ALWAYS = {
    "report.html": "all of it, for a reader",
    "exhibits/": "its tables and figures, for a paper",
    "audits/": "what would make a score misleading",
}
WITH_EXPERIMENTS = {
    "best/": "each task's best detector, trained on all its rows, for `corpusprep predict`",
    "best.csv": "their held-out scores",
    "metrics.csv": "test scores by variant and seed",
    "comparisons.csv": "paired differences, with intervals",
    "pooled.csv": "each question's estimate over all tasks",
    "fits.csv": "every fit's validation scores",
    "predictions/": "every test prediction",
    "validation/": "every validation prediction",
    "folds/": "the rows of every fold, for a model that runs elsewhere",
    "models/": "every variant's detector, from its first fold",
}


def summarize(results: Path, config: Config, steps: int) -> str:
    """The folder may also hold an earlier config's results, which are not listed."""
    corpora = [
        name for name in config.corpora if (results / "corpora" / f"{name}.parquet").exists()
    ]
    outputs = {**ALWAYS, "corpora/": f"annotated: {', '.join(corpora)}"}
    if any(corpus.export for corpus in config.corpora.values()):
        outputs["exports/"] = "clean splits, to train on or share"
    lines = []
    if config.experiments and (results / "best.csv").exists():
        outputs |= WITH_EXPERIMENTS
        lines = [*_scores(results / "metrics.csv"), *_best(results)] if steps else []
    if steps:
        lines += _unread(results, corpora)
    lines.append(f"{f'Ran {steps} steps' if steps else 'Nothing to be done'}. In {results}:")
    return "\n".join([*lines, *(f"  {name:<17}{meaning}" for name, meaning in outputs.items())])


def _unread(results: Path, corpora: list[str]) -> list[str]:
    from corpusprep.annotation.unread import describe_unread

    paths = {name: results / "corpora" / f"{name}.parquet" for name in corpora}
    return [f"{name}: {line}" for name, path in paths.items() for line in describe_unread([path])]


def _best(results: Path) -> list[str]:
    from corpusprep.experiments.best import strict_first
    from corpusprep.experiments.results import read_scores
    from corpusprep.report.names import folder_name
    from corpusprep.report.trust import judge_best

    lines = []
    for best in strict_first(read_scores(results / "best.csv")).itertuples():
        trust, folder = judge_best(best, results), results / "best" / folder_name(best)
        lines += [
            f"Best: {best.variant}" + (f", in {folder}" if folder.is_dir() else ""),
            f"  Accuracy {best.accuracy:.3f}, macro-F1 {best.macro_f1:.3f}. "
            + " ".join([f"{trust.level}.", *trust.reasons]),
        ]
    return [*lines, ""]


def _scores(metrics: Path) -> list[str]:
    from corpusprep.experiments.results import read_scores

    variants = read_scores(metrics).groupby("variant", sort=False)
    means = variants[["accuracy", "macro_f1", "majority_accuracy"]].mean()
    if len(means) > SHOWN_VARIANTS:
        return []
    width = max(map(len, means.index))
    lines = [f"{'Test scores, mean over seeds':<{width}}  accuracy  macro-F1  majority"]
    for name, *scores in means.itertuples():
        lines.append(f"{name:<{width}}" + "".join(f"{score:10.3f}" for score in scores))
    return [*lines, ""]

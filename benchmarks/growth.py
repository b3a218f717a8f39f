"""Everything else, at a usual size and at ten times that. Nothing should grow faster."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import corpusprep
from benchmarks import samples
from benchmarks.timing import print_header, print_row, process, seconds
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.detectors.registry import MODELS

ROWS = 3_000
WRITERS = {
    "csv": partial(pd.DataFrame.to_csv, index=False),
    "tsv": partial(pd.DataFrame.to_csv, index=False, sep="\t"),
    "jsonl": partial(pd.DataFrame.to_json, orient="records", lines=True),
    "json": partial(pd.DataFrame.to_json, orient="records"),
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": partial(pd.DataFrame.to_excel, index=False),
}
# The networks are cut down, so that all around them shows.
SMALL = {"train": "posts", "seeds": 1, "epochs": 1, "layers": 1, "trainable": "none"}
EXPERIMENTS = {
    "models": {
        **SMALL,
        "model": [name for name in MODELS if not MODELS[name].by_length],
        "max_tokens": 32,
    },
    "emotion": {**SMALL, "model": "cnn", "aux": ["ekman", "plutchik"], "max_tokens": 32},
}


def timings(texts, rows, folder):
    posts = pd.DataFrame({"text": samples.spliced(texts, rows)}).replace(
        r"[\0-\x1f]", " ", regex=True
    )
    posts["label"] = ["fake" if len(text) % 3 else "real" for text in posts["text"]]
    posts["speaker"] = posts.index % (rows // 10)
    for extension, write in WRITERS.items():
        write(posts, path := folder / f"posts.{extension}")
        yield f"Reading {extension}", seconds(partial(list, read_records(Source(path))))

    config = {"corpora": {"posts": {"path": "posts.csv"}}, "tagger": {"max_tokens": 8}}
    run = samples.write_config(folder, **config, experiments=EXPERIMENTS, device="cpu")
    results = folder / "results"
    yield "Workflow: in all", process("corpusprep", *run)[0]
    for rule in sorted((results / "benchmarks").iterdir()):
        jobs = [pd.read_csv(path, sep="\t")["s"].sum() for path in rule.rglob("*.tsv")]
        yield f"Workflow: `{rule.name}`", sum(jobs)
    fits = pd.read_csv(results / "fits.csv").query("experiment == 'models'")
    yield from zip("Fitting `" + fits["model"] + "`", fits["seconds"], strict=True)

    (model,) = (results / "models" / "models").glob("posts-lstm-*")
    files = [folder / "posts.csv", "-o", folder / "out.parquet"]
    for name, command in {
        "annotate --no-emotion": ["annotate", *files, "--no-emotion"],
        "audit": ["audit", results / "corpora" / "posts.parquet"],
        "export": ["export", results / "corpora" / "posts.parquet", "-o", folder / "export"],
        "init": ["init", folder / "posts.csv", "-o", folder / "proposed.yaml"],
        "predict": ["predict", model, *files],
    }.items():
        yield f"Command: `{name}`", process("corpusprep", *command)[0]
    yield "Python: `annotate`", seconds(partial(corpusprep.annotate, posts, emotion=False))
    corpus = pd.read_parquet(results / "corpora" / "posts.parquet")
    yield "Python: `audit`", seconds(partial(corpusprep.audit, corpus))
    yield "Python: `export`", seconds(partial(corpusprep.export, corpus, folder / "clean"))
    yield "Python: `evaluate`", seconds(partial(corpusprep.evaluate, corpus, model="svm", folds=2))
    yield "Python: `fit`", seconds(partial(corpusprep.fit, corpus, model="svm", features="speaker"))
    yield "Python: `predict`", seconds(partial(corpusprep.predict, model, posts))


def main():
    data = samples.data_argument(__doc__).parse_args().data
    texts, sizes = samples.tweets(data), []
    for rows in (ROWS, 10 * ROWS):
        with tempfile.TemporaryDirectory() as folder:
            sizes.append(dict(timings(texts, rows, Path(folder))))
    print_header("Seconds", f"{ROWS:,} tweets", f"{10 * ROWS:,}")
    for work in sizes[0]:
        print_row(work, *(f"{size[work]:.2f}" for size in sizes))
    if data:
        print_header("Reader", "Seconds")
        for name in samples.CORPORA:
            print_row(name, f"{seconds(partial(samples.corpus, data, name)):.2f}")


if __name__ == "__main__":
    main()

"""Annotation with emotions: in full, after a small change, and where there is little to do."""

import shutil
import statistics
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import samples
from benchmarks.rivals.emotions import DISTILROBERTA
from benchmarks.timing import (
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
    process,
)
from corpusprep.emotion.assemble import assembled
from corpusprep.support.bundle import MINILM

# The script needs an hour for all of the seven corpora. It gets a share of our rows, and its time
# after start-up is multiplied.
OUR_SHARE, THEIR_SHARE = 6, 16
ROWS = 200_000


def in_full(data, rounds, folder):
    corpora = [samples.corpus(data, name) for name in samples.CORPORA]
    # In order of length, so that a share is a fair one. That also spares `pipeline` its padding.
    posts = pd.concat(corpora).sort_values("text", key=lambda t: t.str.len())[::OUR_SHARE]
    ours, theirs, output = folder / "ours.csv", folder / "theirs.csv", folder / "out.parquet"
    posts.sample(frac=1, random_state=0).to_csv(ours, index=False)
    posts[THEIR_SHARE // 2 :: THEIR_SHARE].to_csv(theirs, index=False)

    models = {"the same weights": assembled(MINILM), "distilroberta-base": DISTILROBERTA}

    def one_round():
        for model in models.values():
            whole, working = process("benchmarks.rivals.emotions", theirs, output, model)
            yield whole + float(working) * (THEIR_SHARE - 1)
        yield process("corpusprep", "annotate", ours, "-o", output, "--device", "cpu")[0]

    *their_times, our_times = zip(*([*one_round()] for _ in range(rounds)), strict=True)
    work = f"Features and emotions of {len(posts):,} texts from the seven corpora"
    for name, times in zip(models, their_times, strict=True):
        print_comparison(work, f"The script, then `pipeline` with {name}", times, our_times)


def after_a_change(texts, rounds, folder):
    """Return the arguments of a run that now has nothing to do."""
    posts = pd.DataFrame({"id": range(ROWS), "text": samples.spliced(texts, ROWS)})
    run = samples.write_config(folder, corpora={"posts": {"path": "posts.csv"}}, device="cpu")
    shutil.rmtree(folder / "results", ignore_errors=True)
    annotate = ["corpusprep", "annotate", folder / "posts.csv", "-o"]
    times, plain, onto = [], [], []
    for index in range(rounds + 1):
        posts.loc[index::100, "text"] = samples.spliced(texts, ROWS // 100, seed=index + 1)
        posts.to_csv(folder / "posts.csv", index=False)
        times.append(process("corpusprep", *run)[0])
        plain.append(process(*annotate, folder / "plain.parquet", "--no-emotion")[0])
        if index == 0:
            shutil.copy(folder / "results" / "corpora" / "posts.parquet", folder / "onto.parquet")
        else:
            onto.append(process(*annotate, folder / "onto.parquet", "--device", "cpu")[0])
    work = f"The workflow, after 1% of {ROWS:,} rows change"
    print_comparison(work, "Our first run", times[:1] * rounds, times[1:])
    print_comparison(work, "`annotate --no-emotion`", plain[1:], times[1:])
    print_comparison("`annotate` onto its output", "`annotate --no-emotion`", plain[1:], onto)
    return run


def main():
    args = samples.data_argument(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, texts = Path(name), samples.short_texts(args.data)
        print_comparison_header()
        in_full(args.data, args.rounds, folder)
        run = after_a_change(texts, args.rounds, folder)
        pd.DataFrame({"text": texts[:10]}).to_csv(folder / "ten.csv", index=False)
        print_header("Command", "Seconds")
        for work, command in {
            "`corpusprep --help`": ["--help"],
            "A workflow with nothing to do": run,
            "Annotating ten rows": ["annotate", folder / "ten.csv", "-o", folder / "ten.parquet"],
        }.items():
            times = [process("corpusprep", *command)[0] for _ in range(5)]
            print_row(
                work, f"{statistics.median(times):.2f} ({min(times):.2f} to {max(times):.2f})"
            )


if __name__ == "__main__":
    main()

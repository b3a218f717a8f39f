"""Normalization, counts and sentiment beside the usual script and datatrove, as whole processes."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import samples
from benchmarks.timing import print_comparison, print_comparison_header, process

LARGE_SIZES = (200_000, 1_000_000)
SCRIPT_ROWS = 200_000  # the script takes minutes on more


def write_posts(texts, path):
    posts = pd.DataFrame({"id": [f"post{row}" for row in range(len(texts))], "text": texts})
    posts.to_csv(path, index=False)
    return posts


def compare(work, texts, rounds, folder):
    source, parts, output = folder / "in.csv", folder / "parts", folder / "out.parquet"
    posts = write_posts(texts, source)
    parts.mkdir()
    for half in (0, 1):
        posts[half::2].to_json(parts / f"{half}.jsonl", orient="records", lines=True)
    annotate = ["corpusprep", "annotate", source, "-o", output, "--no-emotion"]

    def one_round():
        yield process("benchmarks.rivals.features", source, output, cores=1)[0]
        yield process("benchmarks.rivals.features_datatrove", parts, folder / "out", cores=2)[0]
        yield from (process(*annotate, cores=cores)[0] for cores in (1, 2))

    script, datatrove, one, two = zip(*([*one_round()] for _ in range(rounds)), strict=True)
    print_comparison(f"{work}, one core", "The script", script, one)
    print_comparison(f"{work}, two cores", "The script", script, two)
    print_comparison(f"{work}, two cores", "datatrove", datatrove, two)


def compare_large(texts, rounds, folder):
    """The script is timed on a share. Its time, less that of its start, is multiplied."""
    source, share, single = (folder / f"{name}.csv" for name in ("in", "share", "single"))
    output, factor = folder / "out.parquet", len(texts) / SCRIPT_ROWS
    for path, rows in ((source, len(texts)), (share, SCRIPT_ROWS), (single, 1)):
        write_posts(texts[:rows], path)

    def one_round():
        start = process("benchmarks.rivals.features", single, output, cores=1)[0]
        script = process("benchmarks.rivals.features", share, output, cores=1)[0]
        yield start + (script - start) * factor
        yield process("corpusprep", "annotate", source, "-o", output, "--no-emotion", cores=2)[0]

    script, ours = zip(*([*one_round()] for _ in range(rounds)), strict=True)
    rival = "The script" if factor == 1 else f"The script, scaled up from {SCRIPT_ROWS:,} texts"
    print_comparison(f"Features of {len(texts):,} spliced texts, two cores", rival, script, ours)


def main():
    args = samples.data_argument(__doc__).parse_args()
    print_comparison_header()
    for kind, read in (("short texts", samples.short_texts), ("articles", samples.articles)):
        texts = read(args.data)
        with tempfile.TemporaryDirectory() as folder:
            compare(f"Features of {len(texts):,} {kind}", texts, args.rounds, Path(folder))
    short_texts = samples.short_texts(args.data)
    for size in LARGE_SIZES:
        with tempfile.TemporaryDirectory() as folder:
            compare_large(samples.spliced(short_texts, size), args.rounds, Path(folder))


if __name__ == "__main__":
    main()

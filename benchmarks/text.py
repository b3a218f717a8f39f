"""Normalization, counts and sentiment beside the usual script and datatrove, as whole processes."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import samples
from benchmarks.timing import print_comparison, print_comparison_header, process


def compare(work, texts, rounds, folder):
    source, parts, output = folder / "in.csv", folder / "parts", folder / "out.parquet"
    posts = pd.DataFrame({"id": [f"post{row}" for row in range(len(texts))], "text": texts})
    posts.to_csv(source, index=False)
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


def main():
    args = samples.data_argument(__doc__).parse_args()
    print_comparison_header()
    for kind, read in (("short texts", samples.short_texts), ("articles", samples.articles)):
        texts = read(args.data)
        with tempfile.TemporaryDirectory() as folder:
            compare(f"Features of {len(texts):,} {kind}", texts, args.rounds, Path(folder))


if __name__ == "__main__":
    main()

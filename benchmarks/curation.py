"""Near duplicates beside datatrove, `export` of millions of rows, and stories beside tagging."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import samples
from benchmarks.scale import measure, write_posts
from benchmarks.timing import (
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
    process,
)

PLANTED_SHARE = 0.05
THEIR_SHARE = 5  # datatrove and the tagger get a fifth of the rows, and their time is multiplied


def annotate(source, output, *options):
    return process("corpusprep", "annotate", source, "-o", output, *options)[0]


def near_duplicates(texts, rows, folder):
    """A planted copy has one more word, which leaves a Jaccard similarity of .9 or more."""
    posts = pd.DataFrame({"id": np.arange(rows).astype(str), "text": samples.spliced(texts, rows)})
    long_enough = posts.index[posts["text"].str.count(r"\b[A-Za-z]+ ") >= 16]
    originals, copies = np.split(long_enough[: 2 * int(PLANTED_SHARE * rows)].to_numpy(), 2)
    posts.loc[copies, "text"] = (posts["text"][originals] + " again").to_numpy()
    (folder / "parts").mkdir()
    for half in (0, 1):
        share = posts[half :: 2 * THEIR_SHARE]
        share.to_json(folder / "parts" / f"{half}.jsonl", orient="records", lines=True)
    posts.to_json(folder / "posts.jsonl", orient="records", lines=True)

    theirs = (
        THEIR_SHARE * process("benchmarks.rivals.minhash", folder / "parts", folder / "kept")[0]
    )
    annotating = annotate(folder / "posts.jsonl", folder / "posts.parquet", "--no-emotion")
    exporting = process(
        "corpusprep", "export", folder / "posts.parquet", "-o", folder / "out", "--no-mask"
    )[0]
    removed = pd.read_csv(folder / "out" / "removed.csv", dtype={"id": int})["id"]
    found = (np.isin(originals, removed) | np.isin(copies, removed)).mean()
    work = f"Near duplicates among {rows:,} posts ({found:.2%} of planted pairs)"
    print_comparison(f"{work}: `export`", "datatrove", [theirs], [exporting])
    print_comparison("With `annotate` before it", "datatrove", [theirs], [annotating + exporting])


def stories(texts, folder):
    print_header("Labelled posts", "Seconds for stories", "For tagging")
    for rows in (len(texts) // 4, len(texts)):
        posts = pd.DataFrame({"text": texts[:rows], "label": np.arange(rows) % 2})
        posts.to_csv(source := folder / "labelled.csv", index=False)
        without = annotate(source, folder / "a.csv", "--no-emotion", "--no-stories")
        finding = annotate(source, folder / "a.csv", "--no-emotion") - without
        posts[::THEIR_SHARE].to_csv(source, index=False)
        tagging = annotate(source, folder / "a.csv", "--no-stories", "--device", "cpu")
        tagging -= annotate(source, folder / "a.csv", "--no-stories", "--no-emotion")
        print_row(f"{rows:,}", f"{finding:.1f}", f"{THEIR_SHARE * tagging:.1f}")


def exports(texts, sizes, folder):
    print_header("Rows without labels", "Seconds to export", "Peak memory, MB")
    for rows in sizes:
        write_posts(folder / "many.csv", texts, rows, speakers=False)
        annotate(folder / "many.csv", folder / "many.parquet", "--no-emotion")
        export = ["export", folder / "many.parquet", "-o", folder / "many"]
        figures = (rows, *measure([sys.executable, "-m", "corpusprep", *export]))
        print_row(*(f"{figure:,.0f}" for figure in figures))


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument(
        "--rows", type=int, default=1_000_000, help="export takes five times as many"
    )
    args = parser.parse_args()
    texts = samples.short_texts(args.data)
    with tempfile.TemporaryDirectory() as name:
        print_comparison_header()
        near_duplicates(texts, args.rows, Path(name))
        stories(texts[: args.rows // 10], Path(name))
        exports(texts, [args.rows, 5 * args.rows], Path(name))


if __name__ == "__main__":
    main()

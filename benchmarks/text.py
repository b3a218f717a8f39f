"""Normalization, counts and sentiment beside the usual script, as whole processes on one core."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import samples
from benchmarks.timing import print_header, print_row, ratio, seconds

PLAIN_SCRIPT = r"""
import re, sys
import contractions, pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS as STOP
from textblob import TextBlob

posts = pd.read_csv(sys.argv[1], keep_default_na=False)
plain = posts["text"].str.lower().map(contractions.fix)
unwanted = re.compile(r"https?://\S+|[^\w\s]|\b\d+\b")
words = plain.map(lambda text: unwanted.sub(" ", text).split())
posts["text_norm"] = words.map(" ".join)
posts["n_words"] = words.map(len)
posts["n_unique_words"] = words.map(lambda text: len(set(text)))
posts["n_letters"] = words.map(lambda text: sum(map(len, text)))
posts["n_stopwords"] = words.map(lambda text: sum(word in STOP for word in text))
posts[["polarity", "subjectivity"]] = [tuple(TextBlob(text).sentiment) for text in plain]
posts.to_parquet(sys.argv[2])
"""


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    inputs = {
        "short texts": samples.tweets(args.data),
        "articles": samples.articles(args.data)[:3_000],
    }
    run = partial(
        subprocess.run, check=True, capture_output=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    print_header("Input", "Plain script, s", "Ours, s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.parquet")
        commands = (
            [sys.executable, "-c", PLAIN_SCRIPT, source, output],
            [sys.executable, "-m", "corpusprep", "annotate", source, "-o", output, "--no-emotion"],
        )
        for kind, texts in inputs.items():
            # contractions.fix fails on a dotted capital I.
            rows = [text.replace("İ", "I") for text in texts]
            pd.DataFrame({"id": range(len(rows)), "text": rows}).to_csv(source, index=False)
            rounds = [[seconds(partial(run, c)) for c in commands] for _ in range(args.rounds)]
            theirs, ours = zip(*rounds, strict=True)
            medians = (f"{statistics.median(side):.1f}" for side in (theirs, ours))
            print_row(f"{len(rows):,} {kind}", *medians, ratio(theirs, ours))


if __name__ == "__main__":
    main()

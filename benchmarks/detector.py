"""The speed of `model: auto`: its frozen layers, `fit`, `predict`, and their growth.

A rival runs on a part of the rows, and its time is multiplied.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import transformers

import corpusprep
from benchmarks import samples
from benchmarks.scale import measure
from benchmarks.tagger import at_best_batch_size
from benchmarks.timing import (
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
    process,
    seconds,
)
from benchmarks.transformer import VALID_ROWS, their_epoch
from corpusprep.features.backbone import Subwords
from corpusprep.features.frozen import FrozenLayers
from corpusprep.features.inputs import BackboneSettings
from corpusprep.support.bundle import ROBERTA

EPOCHS, TRAINER_ROWS = 3, 320
NEW_ROWS, PIPELINE_ROWS = 20_000, 1_000
FIT = "import sys, corpusprep; corpusprep.fit(sys.argv[1], device='cpu').save(sys.argv[2])"


def frozen_layers(data):
    for kind, texts in (
        ("tweets", samples.tweets(data)[:500]),
        ("articles", samples.articles(data)[:60]),
    ):
        tokens, times = Subwords(ROBERTA, 256)(texts), []
        for precision in ("float32", "int8"):
            layers = FrozenLayers(BackboneSettings(ROBERTA, pooling="each", precision=precision))
            layers.states(tokens[:2], "cpu")
            times.append([seconds(partial(layers.states, tokens, "cpu"))])
        print_comparison(f"Frozen roberta-base, {len(texts)} {kind}", "Ours in float32", *times)


def fit_and_predict(data, folder):
    pheme, model = samples.corpus(data, "pheme"), folder / "detector"
    pheme.to_csv(folder / "pheme.csv", index=False)
    ours = measure([sys.executable, "-c", FIT, folder / "pheme.csv", model])[0]
    trainer = partial(their_epoch, folder=folder / "theirs", sampling="random", model=ROBERTA)
    short, long = (
        seconds(partial(trainer, pheme[: VALID_ROWS + rows])) for rows in (32, 32 + TRAINER_ROWS)
    )
    theirs = (long - short) * EPOCHS * len(pheme) / TRAINER_ROWS
    print_comparison("`fit` on PHEME", f"{EPOCHS} epochs of `Trainer`", [theirs], [ours])

    texts = samples.spliced(samples.tweets(data), NEW_ROWS)
    pd.DataFrame({"text": texts}).to_csv(folder / "new.csv", index=False)
    ours = process("corpusprep", "predict", model, folder / "new.csv", "-o", folder / "out.csv")[0]
    pipeline, size = at_best_batch_size(ROBERTA, texts[:64])
    theirs = seconds(partial(pipeline, texts[:PIPELINE_ROWS])) * NEW_ROWS / PIPELINE_ROWS
    rival = f"`pipeline`, already loaded, in batches of {size}"
    print_comparison(f"`predict` on {NEW_ROWS:,} tweets", rival, [theirs], [ours])


def growth(data, folder, sizes):
    """On PHEME's tweets, each spliced with another of its label."""
    pheme = samples.corpus(data, "pheme")
    print_header("Rows", "Seconds of `fit`", "Peak memory, MB")
    for rows in sizes:
        parts = [
            pd.DataFrame({"text": samples.spliced(list(texts), rows // 2), "label": label})
            for label, texts in pheme.groupby("label")["text"]
        ]
        shuffled = pd.concat(parts).iloc[np.random.default_rng(0).permutation(rows)]
        corpusprep.annotate(shuffled, emotion=False).to_parquet(folder / "posts.parquet")
        figures = measure([sys.executable, "-c", FIT, folder / "posts.parquet", folder / "grown"])
        print_row(*(f"{figure:,.0f}" for figure in (rows, *figures)))


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[20_000, 200_000])
    args = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print_comparison_header()
    frozen_layers(args.data)
    with tempfile.TemporaryDirectory() as name:
        fit_and_predict(args.data, Path(name))
        growth(args.data, Path(name), args.rows)


if __name__ == "__main__":
    main()

"""What adapting gains or costs `auto`, on pairs that the papers lack, with the targets skewed."""

import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import corpusprep
from benchmarks import samples
from benchmarks.stories import TWO_CLASSES
from benchmarks.timing import print_header, print_row
from corpusprep.detectors.detector import fit_detector
from corpusprep.detectors.variant import resolve
from corpusprep.experiments.documents import checked_folds, variant_documents
from corpusprep.features.texts import Texts

SOURCES, TARGETS = ("fakenewsamt", "celeb", "horne", "isot"), ("horne", "isot", "coaid", "liar_new")
LABELS = TWO_CLASSES | {"fake": "fake", "real": "real", "satire": None}
FAKE_SHARES = (0.05, 0.2, 0.5, 0.85)


def read(data, name):
    if name in samples.OTHERS:
        options = dict(samples.OTHERS[name])
    else:
        options = {"path": samples.CORPORA[name]["path"], "format": name}
    return corpusprep.annotate(data / options.pop("path"), emotion=False, labels=LABELS, **options)


def skewed(rows, labels, share):
    """As many of the rows as allow this share of fakes."""
    fake, real = (rows[labels[rows] == label] for label in ("fake", "real"))
    count = min(len(fake) / share, len(real) / (1 - share))
    rng = np.random.default_rng(0)
    parts = [(fake, count * share), (real, count * (1 - share))]
    return np.sort(np.concatenate([rng.permutation(part)[: int(size)] for part, size in parts]))


def gains(corpora, source, target, cache):
    """Each half of the target is scored by a fit that adapted to the other."""
    variant = resolve({"model": "auto", "train": source, "test": target, "adapt": True})
    texts = Texts(variant_documents(corpora, [variant]), "cpu", cache)
    labels, halves = texts.docs["label"].to_numpy(), checked_folds(texts.docs, variant.design, 0)
    unadapted = replace(halves[0], unlabelled=halves[0].unlabelled[:0])
    plain, inputs = fit_detector(texts, variant, unadapted, 0)
    for share in FAKE_SHARES:
        parts, before, after = [skewed(half.test, labels, share) for half in halves], [], []
        for tested, other in (parts, parts[::-1]):
            fold = replace(unadapted, unlabelled=other)
            adapted = fit_detector(texts, variant, fold, 0, trial=plain)[0]
            before += plain.predict(inputs, tested)["predicted"].to_pylist()
            after += adapted.predict(inputs, tested)["predicted"].to_pylist()
        truth = labels[np.concatenate(parts)].tolist()
        scores = [f1_score(truth, guesses, average="macro") for guesses in (before, after)]
        yield share, f"{source} → {target}", len(truth), 100 * (scores[1] - scores[0])


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument("--cache", type=Path, help="a folder for the frozen layers' output")
    args = parser.parse_args()
    if not args.data:
        return
    corpora = {name: read(args.data, name) for name in {*SOURCES, *TARGETS}}
    with tempfile.TemporaryDirectory() as folder:
        pairs = [pair for pair in product(SOURCES, TARGETS) if pair[0] != pair[1]]
        found = [row for pair in pairs for row in gains(corpora, *pair, args.cache or Path(folder))]
    print_header("Fake in the target", "Pairs", "Mean gain", "Losing over 2", "The worst")
    for share, rows in pd.DataFrame(found, columns=["share", "pair", "rows", "gain"]).groupby(
        "share"
    ):
        worst = rows.loc[rows["gain"].idxmin()]
        cells = f"{rows['gain'].mean():+.1f}", (rows["gain"] < -2).sum()
        print_row(
            f"{share:.0%}", len(rows), *cells, "{gain:+.1f}, {pair}, {rows} rows".format(**worst)
        )


if __name__ == "__main__":
    main()

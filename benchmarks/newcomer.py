"""`init`, `run` and `predict --explain` on four other corpora, with no edit but their columns.

It also removes each explanation's words, and as many random ones, and compares how far the
prediction moves.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import corpusprep
from benchmarks import samples
from benchmarks.recorded import figure
from benchmarks.timing import print_header, print_row, process
from corpusprep.annotation.markup import visible
from corpusprep.detectors import saved
from corpusprep.detectors.explanation import distinct_words, log_odds, without

EXPLAINED_WORDS, MOST_EXPLAINED = 1_500, 40  # of each corpus: about this many words, or texts


def run(data, name, folder):
    columns, config = dict(samples.OTHERS[name]), folder / f"{name}.yaml"
    config.unlink(missing_ok=True)
    process("corpusprep", "init", data / columns.pop("path"), "-o", config)
    values = yaml.safe_load(config.read_text())
    (corpus,) = values["corpora"].values()
    corpus |= columns
    config.write_text(yaml.safe_dump(values))
    process("corpusprep", "run", config, "--results", folder / name)
    return folder / name


def faithfulness(results):
    """The log-odds' move without the explanation's words, over that without random ones."""
    (model,), (corpus,) = results.glob("best/[!.]*"), results.glob("corpora/*.parquet")
    docs = pd.read_parquet(corpus).query("junk_reason.isna() and n_words >= 10")
    count = np.clip(EXPLAINED_WORDS // int(docs["n_words"].median()), 6, MOST_EXPLAINED)
    docs.sample(count, random_state=0)[["text"]].to_parquet(new := results / "new.parquet")
    process("corpusprep", "predict", model, new, "-o", results / "explained.parquet", "--explain")
    rows = pd.read_parquet(results / "explained.parquet")
    detector, rng = saved.load(model, "cpu"), np.random.default_rng(0)
    texts, chosen = list(map(visible, rows["text"])), list(rows["explanation"].str.split())
    drawn = [
        rng.permutation(distinct_words(text, detector.variant.words_read))[: len(words)].tolist()
        for text, words in zip(texts, chosen, strict=True)
    ]

    def odds(shortened):
        shares = corpusprep.predict(detector, pd.DataFrame({"text": shortened}))
        shares = shares[[f"p_{label}" for label in detector.classes]].to_numpy()
        labels = map(detector.classes.index, rows["predicted"])
        return np.array([log_odds(shares[[row]], label)[0] for row, label in enumerate(labels)])

    before = odds(texts)
    moves = [np.abs(before - odds(list(map(without, texts, words)))) for words in (chosen, drawn)]
    return f"{np.nanmean(moves[0]) / np.nanmean(moves[1]):.1f}x ({len(rows)} texts)"


def summary(results):
    metrics = pd.read_csv(results / "metrics.csv").groupby("model")
    auto, svm = (metrics.get_group(model).iloc[0] for model in ("auto", "svm"))
    pooled = pd.read_csv(results / "pooled.csv").set_index("question")
    emotion = pooled.loc["emotion vs single task"]
    gain, low, high = (100 * emotion[f"macro_f1_{part}"] for part in ("gain", "low", "high"))
    scores = [auto["macro_f1"], svm["macro_f1"], auto["calibration_error"]]
    verdict = ", ".join(emotion[["verdict", "caveat"]].dropna())
    return [
        *map(figure, scores),
        f"{gain:+.1f} ({low:+.1f} to {high:+.1f}), {verdict}",
    ]


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument("--results", type=Path, help="a folder in which to keep the runs")
    args = parser.parse_args()
    if args.data:
        headings = ["`auto`", "SVM", "Calibration error", "Emotion's gain", "Explanations"]
        print_header("Corpus", *headings)
        with tempfile.TemporaryDirectory() as folder:
            for name in samples.OTHERS:
                results = run(args.data, name, args.results or Path(folder))
                print_row(name, *summary(results), faithfulness(results))


if __name__ == "__main__":
    main()

"""The model card's tables, measured through the tagger that users run."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from corpusprep.annotation.normalize import normalize_text
from corpusprep.annotation.tagger_input import tagger_input
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.emotion.assemble import assemble
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.emotion.training.scores import Scores, class_aucs, dominant_scores
from corpusprep.support.files import atomic

CORPUS_SAMPLE = 1_000
DRAWS = 500


def write_scores(
    labelled: Path, weights: Path, corpora: Mapping[str, Source], output: Path
) -> None:
    test = unseen_test_rows(pd.read_parquet(labelled))
    with tempfile.TemporaryDirectory() as folder:
        assemble(Path(folder, "tagger"), weights=weights)
        int8 = Tagger(TaggerSettings(f"{folder}/tagger", int8=True), "cpu")
        fp32 = Tagger(TaggerSettings(f"{folder}/tagger", int8=False), "cpu")
        scores = int8.probabilities(tagger_input(test["text"]))
        tables = {
            "Held-out headlines, dominant emotion": _dominant(test, scores),
            "ROC AUC on each source's test rows": _by_source(test, scores),
            "Labels given to the seven corpora": _by_corpus(corpora, int8, fp32),
        }
        parts = [f"### {title}\n\n{markdown(list(rows))}\n" for title, rows in tables.items()]
    with atomic(output) as partial:
        partial.write_text("\n".join(parts), "utf-8")


def unseen_test_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Leave out those that differ from a training row in punctuation and the like alone."""
    normalized = rows["text"].map(normalize_text)
    seen = normalized.isin(normalized[rows["split"] == "train"])
    return rows[(rows["split"] == "test") & ~seen].reset_index(drop=True)


def _dominant(test: pd.DataFrame, scores: Scores) -> Iterator[dict[str, str]]:
    single = test["dominant"].notna().to_numpy()
    truth, scores = test["dominant"][single].to_numpy(str), scores[single]

    def measure(rows: np.ndarray) -> dict[str, float]:
        guesses = np.array(PLUTCHIK)[scores[rows].argmax(axis=1)]
        each = f1_score(truth[rows], guesses, labels=PLUTCHIK, average=None, zero_division=0)
        named = {
            f"F1, {e} ({(truth == e).sum()} rows)": f for e, f in zip(PLUTCHIK, each, strict=True)
        }
        overall = dominant_scores(truth[rows], scores[rows])
        return {"Macro AUC": overall["macro_auc"], "Macro-F1": overall["macro_f1"], **named}

    draws = np.random.default_rng(0).integers(len(truth), size=(DRAWS, len(truth)))
    low, high = pd.DataFrame(map(measure, draws)).quantile([0.025, 0.975]).to_dict("records")
    for name, value in measure(np.arange(len(truth))).items():
        interval = f"{low[name]:.3f} to {high[name]:.3f}"
        yield {"": name, "Score": f"{value:.3f}", "95% interval": interval}


def _by_source(test: pd.DataFrame, scores: Scores) -> Iterator[dict[str, str]]:
    for source, at in test.groupby("source").indices.items():
        aucs = class_aucs(test.iloc[at], scores[at])
        labels = test.iloc[at][list(PLUTCHIK)].to_numpy()
        known = ~np.isnan(labels)
        yield {
            "Source": f"{source} ({len(at):,})",
            **{e: f"{aucs[e]:.2f}" if e in aucs else "" for e in PLUTCHIK},
            "Macro": f"{np.mean(list(aucs.values())):.3f}",
            "Calibration error": f"{_calibration_error(labels[known], scores[at][known]):.3f}",
        }


def _calibration_error(labels: Scores, scores: Scores) -> float:
    """The mean gap between probability and frequency, over ten bins of equal width."""
    gaps = np.bincount((scores * 10).astype(int), scores - labels)
    return float(np.abs(gaps).sum() / len(labels))


def _by_corpus(
    corpora: Mapping[str, Source], int8: Tagger, fp32: Tagger
) -> Iterator[dict[str, str]]:
    for name, source in corpora.items():
        texts = [
            t for table in read_records(source) for t in table["text"].to_pylist() if t.strip()
        ]
        texts = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:CORPUS_SAMPLE]]
        texts = tagger_input(texts)
        quick, exact = (tagger.probabilities(texts).argmax(axis=1) for tagger in (int8, fp32))
        shares = {
            emotion: f"{(quick == index).mean():.0%}" for index, emotion in enumerate(PLUTCHIK)
        }
        yield {"Corpus": name, **shares, "int8 = fp32": f"{(quick == exact).mean():.1%}"}


def markdown(rows: list[dict[str, str]]) -> str:
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

"""The model card's tables, measured through the tagger that users run."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.metrics import f1_score

from corpusprep.annotation.emotions import tag_table
from corpusprep.annotation.markup import visible
from corpusprep.annotation.sentiment import score_sentiment
from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.emotion.assemble import assemble
from corpusprep.emotion.labels import PLUTCHIK, TAGS
from corpusprep.emotion.settings import TaggerSettings
from corpusprep.emotion.tagger import Tagger
from corpusprep.emotion.training.pool import reading_key
from corpusprep.emotion.training.scores import Scores, class_aucs, dominant_scores, macro_auc
from corpusprep.emotion.training.sources import HEADLINES
from corpusprep.support.files import atomic

CORPUS_SAMPLE = 1_000
DRAWS = 500


def write_scores(
    labelled: Path, weights: Path, corpora: Mapping[str, Source], output: Path
) -> None:
    table = pd.read_parquet(labelled)
    test, valid = unseen_test_rows(table), table[table["split"] == "valid"]
    with tempfile.TemporaryDirectory() as folder:
        assemble(Path(folder, "tagger"), weights=weights)
        int8 = Tagger(TaggerSettings(f"{folder}/tagger", int8=True), "cpu")
        fp32 = Tagger(TaggerSettings(f"{folder}/tagger", int8=False), "cpu")
        scores = _scores(int8, test)
        tables = {
            "Held-out headlines, dominant emotion": _dominant(test, scores),
            "ROC AUC on each source's test rows": _by_source(test, scores),
            "Headlines that are called neutral": _called_neutral(test, scores),
            "Labels given to the seven corpora": _by_corpus(corpora, int8, fp32),
            "The validation rows, for choosing a student": _by_source(valid, _scores(int8, valid)),
        }
        parts = [f"### {title}\n\n{markdown(list(rows))}\n" for title, rows in tables.items()]
    with atomic(output) as partial:
        partial.write_text("\n".join(parts), "utf-8")


def _scores(tagger: Tagger, rows: pd.DataFrame) -> Scores:
    """A text with nothing to read counts, as one without any emotion."""
    return np.nan_to_num(tagger.probabilities(list(map(visible, rows["text"]))))


def unseen_test_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Leave out those that differ from a training row in links, punctuation and the like alone."""
    normalized = rows["text"].map(reading_key)
    seen = normalized.isin(normalized[rows["split"] == "train"])
    return rows[(rows["split"] == "test") & ~seen].reset_index(drop=True)


def _dominant(test: pd.DataFrame, scores: Scores) -> Iterator[dict[str, str]]:
    single = test["dominant"].notna().to_numpy()
    truth, scores = test["dominant"][single].to_numpy(str), scores[single]

    def measure(rows: np.ndarray) -> dict[str, float]:
        guesses = np.array(PLUTCHIK)[scores[rows, : len(PLUTCHIK)].argmax(axis=1)]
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
        labels = test.iloc[at][list(TAGS)].to_numpy()
        known, macro = ~np.isnan(labels), macro_auc(aucs)
        yield {
            "Source": f"{source} ({len(at):,})",
            **{e: f"{aucs[e]:.2f}" if e in aucs else "" for e in PLUTCHIK},
            "Macro": "" if macro is None else f"{macro:.3f}",
            "neutral": f"{aucs['neutral']:.3f}" if "neutral" in aucs else "",
            "Calibration error": f"{_calibration_error(labels[known], scores[at][known]):.3f}",
        }


def _called_neutral(test: pd.DataFrame, scores: Scores) -> Iterator[dict[str, str]]:
    is_neutral = scores.argmax(axis=1) == TAGS.index("neutral")
    model_labelled = test["source"] == "plain_headlines"
    kinds = {
        "Model-labelled as plain": model_labelled & (test["neutral"] == 1),
        "Model-labelled as emotional": model_labelled & (test["neutral"] == 0),
        "GoodNewsEveryone": test["source"] == HEADLINES,
    }
    for kind, rows in kinds.items():
        yield {"Headlines": f"{kind} ({rows.sum()})", "Share": f"{is_neutral[rows].mean():.0%}"}


def _calibration_error(labels: Scores, scores: Scores) -> float:
    """The mean gap between probability and frequency, over ten bins of equal width."""
    gaps = np.bincount((scores * 10).astype(int), scores - labels)
    return float(np.abs(gaps).sum() / len(labels))


def _by_corpus(
    corpora: Mapping[str, Source], int8: Tagger, fp32: Tagger
) -> Iterator[dict[str, str]]:
    for name, source in corpora.items():
        docs = pa.concat_tables(read_records(source)).select(["id", "text"])
        languages = score_sentiment(docs)["text_language"]
        foreign = (languages.to_pandas().fillna("en") != "en").mean()
        drawn = np.random.default_rng(0).permutation(len(docs))[:CORPUS_SAMPLE]
        sample = docs.append_column("text_language", languages).take(drawn)
        quick, exact = (
            tag_table(sample, tagger)["dominant_emotion"].to_pandas().dropna()
            for tagger in (int8, fp32)
        )
        yield {
            "Corpus": name,
            **{tag: f"{(quick == tag).mean():.0%}" for tag in TAGS},
            "Not English": f"{foreign:.2%}",
            "int8 = fp32": f"{(quick == exact).mean():.1%}",
        }


def markdown(rows: list[dict[str, str]]) -> str:
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

"""How well emotion scores match the labels that people gave."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from corpusprep.emotion.labels import PLUTCHIK, TAGS

Scores = NDArray[np.float32]


def class_aucs(rows: pd.DataFrame, scores: Scores) -> dict[str, float]:
    """Each tag's ROC AUC, over the rows where it is known."""
    aucs = {}
    for column, tag in enumerate(TAGS):
        known = rows[tag].notna().to_numpy()
        if rows[tag].nunique() == 2:
            aucs[tag] = float(roc_auc_score(rows[tag][known], scores[known, column]))
    return aucs


def macro_auc(aucs: dict[str, float]) -> float | None:
    """The mean over emotions, of which neutral is none."""
    emotions = [auc for tag, auc in aucs.items() if tag in PLUTCHIK]
    return float(np.mean(emotions)) if emotions else None


def dominant_scores(dominant: NDArray[np.str_], scores: Scores) -> dict[str, float]:
    """Macro AUC and 8-class macro-F1 against one dominant emotion per text."""
    scores = scores[:, : len(PLUTCHIK)]
    predicted = np.array(PLUTCHIK)[scores.argmax(axis=1)]
    one_hot = dominant[:, None] == np.array(PLUTCHIK)
    return {
        "macro_auc": float(roc_auc_score(one_hot, scores)),
        "macro_f1": float(f1_score(dominant, predicted, average="macro")),
    }


def summarize(rows: pd.DataFrame, scores: Scores) -> dict[str, float]:
    """Each source's macro and neutral AUC, and the scores of the dominant emotion."""
    summary = {}
    for source, at in rows.groupby("source").indices.items():
        aucs = class_aucs(rows.iloc[at], scores[at])
        if (macro := macro_auc(aucs)) is not None:
            summary[str(source)] = macro
        if "neutral" in aucs:
            summary[f"{source} neutral"] = aucs["neutral"]
    single = rows["dominant"].notna().to_numpy()
    return summary | dominant_scores(rows["dominant"][single].to_numpy(str), scores[single])

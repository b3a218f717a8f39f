"""How well emotion scores match the labels that people gave."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from corpusprep.emotion.labels import PLUTCHIK

Scores = NDArray[np.float32]


def class_aucs(rows: pd.DataFrame, scores: Scores) -> dict[str, float]:
    """Each emotion's ROC AUC, over the rows where it is known."""
    aucs = {}
    for column, emotion in enumerate(PLUTCHIK):
        known = rows[emotion].notna().to_numpy()
        if rows[emotion].nunique() == 2:
            aucs[emotion] = float(roc_auc_score(rows[emotion][known], scores[known, column]))
    return aucs


def dominant_scores(dominant: NDArray[np.str_], scores: Scores) -> dict[str, float]:
    """Macro AUC and 8-class macro-F1 against one dominant emotion per text."""
    predicted = np.array(PLUTCHIK)[scores.argmax(axis=1)]
    one_hot = dominant[:, None] == np.array(PLUTCHIK)
    return {
        "macro_auc": float(roc_auc_score(one_hot, scores)),
        "macro_f1": float(f1_score(dominant, predicted, average="macro")),
    }


def summarize(rows: pd.DataFrame, scores: Scores) -> dict[str, float]:
    """One macro AUC per source, and the dominant-emotion scores where there are such labels."""
    summary = {
        str(source): float(np.mean(list(class_aucs(rows.iloc[at], scores[at]).values())))
        for source, at in rows.groupby("source").indices.items()
    }
    single = rows["dominant"].notna().to_numpy()
    return summary | dominant_scores(rows["dominant"][single].to_numpy(str), scores[single])

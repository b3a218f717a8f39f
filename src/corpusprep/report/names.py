"""Short names for tasks and variants, as a reader would say them."""

from typing import Any

import pandas as pd

from corpusprep.detectors.variant import Variant, short_name
from corpusprep.experiments.best import TASK
from corpusprep.experiments.results import SETTINGS, Row, as_rows

MODELS = {
    "auto": "Auto",
    "cnn": "CNN",
    "lstm": "LSTM",
    "cnn_lstm": "CNN-LSTM",
    "capsnet": "CapsNet",
    "han": "HAN",
    "transformer": "{backbone}",
    "mlp_transformer": "{backbone} with MLP",
    "xcapsnet": "X-CapsNet on {backbone}",
    "mlp_capsnet": "MLP-CapsNet on {backbone}",
    "dcnn_capsnet": "DCNN-CapsNet on {backbone}",
    "majority": "Majority class",
    "svm": "SVM",
    "logreg": "Logistic regression",
    "tree": "Decision tree",
    "gbdt": "Boosted trees",
}
SECOND_TASKS = {
    "ekman": " + Ekman",
    "plutchik": " + Plutchik",
    "domain": " + domain",
    "shuffled": " + shuffled control",
    "clusters": " + cluster control",
}
BRANCHES = {"capsules": ", capsules alone", "no_capsules": ", no capsules"}


def task_name(row: Any) -> str:
    return str(row.train if row.train == row.test else f"{row.train} → {row.test}")


def folder_name(row: Any) -> str:
    """Of a task, in `results/best` and in the exhibits' names."""
    return Variant(train=row.train, test=row.test).task_name


def readable_names(variants: pd.DataFrame) -> dict[str, str]:
    """By `variant`. A further setting is named only where it tells two of a task's apart."""
    rows = as_rows(variants)
    plain, names = pd.Series(list(map(_plain_name, rows)), variants.index), {}
    for (name, *_), alike in variants.groupby([plain, *TASK]):
        differing = [key for key in SETTINGS if alike[key].nunique(dropna=False) > 1]
        for row in as_rows(alike):
            details = ", ".join(_setting(key, row[key]) for key in differing if row[key])
            names[row["variant"]] = f"{name} ({details})" if details else str(name)
    return names


def _plain_name(row: Row) -> str:
    backbone = short_name(row["backbone"] or "").replace("all-MiniLM-L6-v2", "MiniLM")
    if row["model"] in MODELS:
        state = "frozen" if row["trainable"] == "none" else "fine-tuned"
        name = MODELS[row["model"]].format(backbone=f"{state} {backbone}")
    else:
        name = row["model"].rpartition(":")[2]
    name += " on emotions alone" if row["input"] == "emotions" else ""
    name += SECOND_TASKS.get(row["aux"], "") + BRANCHES.get(row["branches"], "")
    name += " + columns" if row["features"] else ""
    name += ", adapted" if row["adapt"] else ""
    return name[0].upper() + name[1:] if row["model"] in MODELS else name


def _setting(key: str, value: Any) -> str:
    words = key.replace("_", " ")
    if value is True:
        return words
    return f"{words} {value:g}" if isinstance(value, float) else f"{words} {short_name(str(value))}"

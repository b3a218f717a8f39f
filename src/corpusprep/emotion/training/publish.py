"""Calibrating the student, and saving it in the form that ships."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression

from corpusprep.emotion.assemble import word_embeddings, words_digest
from corpusprep.emotion.labels import TAGS
from corpusprep.emotion.training.loop import MAX_TOKENS
from corpusprep.emotion.training.scores import Scores
from corpusprep.emotion.training.sources import HEADLINES
from corpusprep.emotion.training.student import load_student
from corpusprep.support.bundle import MINILM
from corpusprep.support.checkpoints import trained_weights
from corpusprep.support.files import atomic

# Each source's weight in the calibration. XED has the most even mix of emotions; BRIGHTER few rows.
CALIBRATION_WEIGHTS = {HEADLINES: 0.25, "goemotions": 0.2, "xed": 1.0, "brighter": 0.05}
CALIBRATION_WEIGHTS |= {"covidemo": 0.15, "crowdflower": 0.05, "plain_headlines": 0.25}


def publish(labelled: Path, weights: Path, output: Path) -> None:
    student = load_student(weights)
    valid = pd.read_parquet(labelled).query("split == 'valid'")
    slopes, intercepts = calibrate(valid, student.infer(student.tokenize(valid["text"]))[0])

    tensors = trained_weights(student)
    tensors["classifier.weight"] *= slopes[:, None]
    tensors["classifier.bias"] = tensors["classifier.bias"] * slopes + intercepts
    shipped = {
        re.sub(r"^encoder\.", "bert.", name): tensor.half()
        for name, tensor in tensors.items()
        if not name.startswith("hint.")
    }
    config = {
        **student.encoder.config.to_diff_dict(),
        "architectures": ["BertForSequenceClassification"],
        "problem_type": "multi_label_classification",
        "id2label": dict(enumerate(TAGS)),
        "label2id": {emotion: index for index, emotion in enumerate(TAGS)},
        "corpusprep": {
            "window": MAX_TOKENS,
            "plain_words": True,
            "word_embeddings": words_digest(word_embeddings(MINILM)),
        },
    }
    with atomic(output) as partial:
        save_file(shipped, partial, {"config": json.dumps(config)})


def calibrate(rows: pd.DataFrame, logits: Scores) -> tuple[torch.Tensor, torch.Tensor]:
    """Platt scaling: a slope and an intercept for each tag's logit."""
    sizes = rows.groupby("source")["source"].transform("size")
    weights = (rows["source"].map(CALIBRATION_WEIGHTS) / sizes * len(rows)).to_numpy()
    fitted = []
    for column, tag in enumerate(TAGS):
        known = rows[tag].notna().to_numpy()
        inputs, labels = logits[known, column, None], rows[tag][known]
        line = LogisticRegression().fit(inputs, labels, weights[known])
        fitted.append((line.coef_.item(), line.intercept_.item()))
    slopes, intercepts = torch.from_numpy(np.array(fitted, np.float32).T)
    return slopes, intercepts

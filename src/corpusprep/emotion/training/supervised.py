"""Training on the labels that people gave."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.training import loop
from corpusprep.emotion.training.sources import balanced_sample, validation_sample
from corpusprep.support.batching import Rows


def train_on_labels(
    model: loop.EmotionModel,
    labelled: Path,
    sample: dict[str, int],
    rates: tuple[float, float],
    checkpoint: Path,
) -> None:
    """One pass over `sample` rows of each source."""
    table = pd.read_parquet(labelled)
    training = balanced_sample(table[table["split"] == "train"], sample)
    tokens, offsets = model.tokenize(training["text"]), source_offsets(training)
    labels = torch.tensor(training[list(PLUTCHIK)].to_numpy(np.float32))

    def loss(rows: Rows) -> Tensor:
        return known_label_loss(model.forward_rows(tokens, rows)[0] + offsets[rows], labels[rows])

    valid = validation_sample(table)
    loop.train(model, tokens, loss, valid, rates=rates, epochs=1, checkpoint=checkpoint)


def source_offsets(rows: pd.DataFrame) -> Tensor:
    """The log-odds of each emotion in each row's source, (rows, 8).

    Adding them to the logits during training explains each source's habits (headlines are
    "surprising", comments "joyful"), so the model has no need to learn them from a text's style.
    """
    shares = rows.groupby("source")[list(PLUTCHIK)].transform("mean").fillna(0.5)
    return torch.logit(torch.tensor(shares.to_numpy(np.float32)), eps=1e-3)


def known_label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Binary cross-entropy in which an unknown (NaN) label costs nothing."""
    return nn.functional.binary_cross_entropy_with_logits(
        logits, labels.nan_to_num(), weight=(~labels.isnan()).float()
    )

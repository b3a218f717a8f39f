"""Distilling the teachers into the first layers of MiniLM."""

from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel

from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.training import loop
from corpusprep.emotion.training.sources import validation_sample
from corpusprep.support import pretrained
from corpusprep.support.batching import Rows
from corpusprep.support.bundle import MINILM
from corpusprep.support.checkpoints import trained_weights
from corpusprep.support.devices import choose_device
from corpusprep.support.files import atomic

LAYERS = 4
EPOCHS = 3
RATES = (2e-4, 1e-3)
# The teacher's embedding says far more about a text than its eight logits do.
HINT_WEIGHT = 2.0
NEWS_EPOCHS = 2
NEWS_RATES = (1.5e-4, 3e-4)


class Student(loop.EmotionModel):
    """Laid out as a BERT classifier, with one more head that only training uses."""

    def __init__(self, hint_size: int) -> None:
        super().__init__()
        self.tokenizer = pretrained.load_tokenizer(MINILM)
        # The teacher's soft targets regularize enough, and dropout is slow on a CPU.
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        encoder = pretrained.load_model(AutoModel, MINILM, num_hidden_layers=LAYERS, **no_dropout)
        # Frozen, the word embeddings need not ship with us, and rare words keep their meaning.
        encoder.embeddings.word_embeddings.requires_grad_(False)
        self.encoder = encoder
        self.classifier = nn.Linear(encoder.config.hidden_size, len(PLUTCHIK))
        self.hint = nn.Linear(encoder.config.hidden_size, hint_size)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        output = self.encoder(input_ids=ids, attention_mask=mask)
        return self.classifier(output.pooler_output), self.hint(output.last_hidden_state[:, 0])


def train_student(labelled: Path, texts: Path, targets: Path, output: Path, device: str) -> None:
    torch.manual_seed(0)
    taught = load_file(targets)
    logits, embeddings = taught["logits"], taught["embeddings"].float()
    embeddings -= embeddings.mean(dim=0)
    student = Student(embeddings.shape[1]).to(choose_device(device))
    valid = validation_sample(pd.read_parquet(labelled))
    tokens = student.tokenize(pd.read_parquet(texts)["text"])

    def loss(rows: Rows) -> Tensor:
        guessed, hinted = student.forward_rows(tokens, rows)
        distance = nn.functional.mse_loss
        return distance(guessed, logits[rows]) + HINT_WEIGHT * distance(hinted, embeddings[rows])

    checkpoint = loop.checkpoint_path(output, texts, targets)
    loop.train(student, tokens, loss, valid, rates=RATES, epochs=EPOCHS, checkpoint=checkpoint)
    _save(student, output)


def teach_news(
    labelled: Path,
    texts: Path,
    general: Path,
    news: Path,
    weights: Path,
    output: Path,
    device: str,
) -> None:
    """Go on with the texts that are like headlines, and the mean of both teachers' logits."""
    student = load_student(weights).to(choose_device(device))
    pool = pd.read_parquet(texts).query("news")
    logits = (load_file(general)["logits"][pool.index.tolist()] + load_file(news)["logits"]) / 2
    valid, tokens = validation_sample(pd.read_parquet(labelled)), student.tokenize(pool["text"])

    def loss(rows: Rows) -> Tensor:
        return nn.functional.mse_loss(student.forward_rows(tokens, rows)[0], logits[rows])

    saved = loop.checkpoint_path(output, texts, general, news, weights)
    loop.train(student, tokens, loss, valid, rates=NEWS_RATES, epochs=NEWS_EPOCHS, checkpoint=saved)
    _save(student, output)


def load_student(weights: Path) -> Student:
    trained = load_file(weights)
    student = Student(hint_size=len(trained["hint.bias"]))
    student.load_state_dict(trained, strict=False)
    return student


def _save(student: Student, output: Path) -> None:
    with atomic(output) as partial:
        save_file(trained_weights(student), partial)

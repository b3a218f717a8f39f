"""Distilling the teachers into the first layers of MiniLM."""

from pathlib import Path
from typing import Any

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel

from corpusprep.emotion.labels import TAGS
from corpusprep.emotion.training import loop
from corpusprep.emotion.training.sources import validation_sample
from corpusprep.support import pretrained
from corpusprep.support.batching import Rows
from corpusprep.support.bundle import MINILM
from corpusprep.support.checkpoints import trained_weights
from corpusprep.support.devices import choose_device
from corpusprep.support.files import atomic

EPOCHS = 4
RATES = (3e-4, 4e-4)
SHIFT_RANK = 64
# A teacher's embedding says far more about a text than its logits do. Its weight fades to nothing.
HINT_WEIGHT = 2.0


class Student(loop.EmotionModel):
    """Laid out as a BERT classifier, with one more head that only training uses.

    A word's embedding is MiniLM's plus a trained shift of low rank, and only the shifts ship.
    """

    def __init__(self, layers: int, hint_size: int) -> None:
        super().__init__()
        self.tokenizer = pretrained.load_tokenizer(MINILM)
        # The teachers' soft targets regularize enough, and dropout is slow on a CPU.
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        encoder = pretrained.load_model(AutoModel, MINILM, num_hidden_layers=layers, **no_dropout)
        encoder.embeddings.word_embeddings.requires_grad_(False)
        self.encoder = encoder
        width = encoder.config.hidden_size
        self.word_shifts = nn.Parameter(torch.zeros(encoder.config.vocab_size, SHIFT_RANK))
        self.shift_basis = nn.Parameter(nn.init.orthogonal_(torch.empty(SHIFT_RANK, width)))
        self.classifier = nn.Linear(width, len(TAGS))
        self.hint = nn.Linear(width, hint_size)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.encoder.embeddings
        shifts = nn.functional.embedding(ids, self.word_shifts) @ self.shift_basis
        states = embeddings(inputs_embeds=embeddings.word_embeddings(ids) + shifts)
        *lower, last = self.encoder.encoder.layer
        for layer in lower:
            states = _run_layer(layer, states, states, mask)
        # The classifier reads the first token alone, so the last layer computes no other.
        first = _run_layer(last, states[:, :1], states, mask)
        return self.classifier(self.encoder.pooler(first)), self.hint(first[:, 0])


def _run_layer(layer: Any, queries: Tensor, states: Tensor, mask: Tensor) -> Tensor:
    """A BERT layer's output at some of its places.

    Shapes: queries (batch, places, dim), states (batch, tokens, dim), mask (batch, tokens).
    """
    attention = layer.attention.self
    projected = (attention.query(queries), attention.key(states), attention.value(states))
    heads = (attention.num_attention_heads, -1)
    query, key, value = (x.unflatten(2, heads).transpose(1, 2) for x in projected)
    attended = nn.functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
    mixed = layer.attention.output(attended.transpose(1, 2).flatten(2), queries)
    output: Tensor = layer.output(layer.intermediate(mixed), mixed)
    return output


def train_student(
    labelled: Path, texts: Path, mpnet: Path, roberta: Path, output: Path, device: str, layers: int
) -> None:
    """`mpnet` and `roberta` hold what those teachers said of the texts."""
    torch.manual_seed(0)
    of_mpnet = load_file(mpnet)
    logits = (of_mpnet["logits"] + load_file(roberta)["logits"]) / 2
    embeddings = of_mpnet["embeddings"].float()
    embeddings -= embeddings.mean(dim=0)
    student = Student(layers, embeddings.shape[1]).to(choose_device(device))
    tokens = student.tokenize(pd.read_parquet(texts)["text"])

    def loss(rows: Rows, done: float) -> Tensor:
        guessed, hinted = student.forward_rows(tokens, rows)
        hint_loss = nn.functional.mse_loss(hinted, embeddings[rows])
        return nn.functional.mse_loss(guessed, logits[rows]) + HINT_WEIGHT * (1 - done) * hint_loss

    loop.train(
        student,
        tokens,
        loss,
        validation_sample(pd.read_parquet(labelled)),
        rates=RATES,
        epochs=EPOCHS,
        batch_size=96,
        checkpoint=loop.checkpoint_path(output, __name__, texts, mpnet, roberta),
    )
    with atomic(output) as partial:
        save_file(trained_weights(student), partial)


def load_student(weights: Path) -> Student:
    trained = load_file(weights)
    layers = sum(name.endswith("intermediate.dense.bias") for name in trained)
    student = Student(layers, hint_size=len(trained["hint.bias"]))
    student.load_state_dict(trained, strict=False)
    return student

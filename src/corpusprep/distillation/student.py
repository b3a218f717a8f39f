"""Distilling the teacher into the first layers of MiniLM."""

from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from corpusprep import pretrained
from corpusprep.annotators.emotion.labels import PLUTCHIK
from corpusprep.batching import Rows
from corpusprep.bundle import MINILM
from corpusprep.checkpoints import trained_weights
from corpusprep.devices import choose_device
from corpusprep.distillation import loop
from corpusprep.distillation.scores import summarize
from corpusprep.distillation.sources import validation_sample
from corpusprep.files import atomic

LAYERS = 4
EPOCHS = 3
RATE = 2e-4
# The teacher's embedding says far more about a text than its eight logits do.
HINT_WEIGHT = 2.0


class Student(loop.EmotionModel):
    """Laid out as a BERT classifier, with one more head that only training uses."""

    def __init__(self, base: str, hint_size: int) -> None:
        super().__init__()
        self.tokenizer = pretrained.load(AutoTokenizer, base)
        # The teacher's soft targets regularize enough, and dropout is slow on a CPU.
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        encoder = pretrained.load(AutoModel, base, num_hidden_layers=LAYERS, **no_dropout)
        # Frozen, the word embeddings need not ship with us, and rare words keep their meaning.
        encoder.embeddings.word_embeddings.requires_grad_(False)
        self.encoder = encoder
        self.classifier = nn.Linear(encoder.config.hidden_size, len(PLUTCHIK))
        self.hint = nn.Linear(encoder.config.hidden_size, hint_size)

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        output = self.encoder(input_ids=ids, attention_mask=mask)
        return self.classifier(output.pooler_output), self.hint(output.last_hidden_state[:, 0])


def train_student(
    labelled: Path, texts: Path, targets: Path, output: Path, device: str, base: str = MINILM
) -> None:
    torch.manual_seed(0)
    taught = load_file(targets)
    logits, embeddings = taught["logits"], taught["embeddings"].float()
    embeddings -= embeddings.mean(dim=0)
    student = Student(base, embeddings.shape[1]).to(choose_device(device))
    valid = validation_sample(pd.read_parquet(labelled))
    tokens = student.tokenize(pd.read_parquet(texts)["text"])
    valid_tokens = student.tokenize(valid["text"])

    def loss(batch: Rows) -> Tensor:
        guessed, hinted = student.on(tokens, batch)
        distance = nn.functional.mse_loss
        return distance(guessed, logits[batch]) + HINT_WEIGHT * distance(hinted, embeddings[batch])

    def validate() -> dict[str, float]:
        return summarize(valid, student.infer(valid_tokens)[0])

    checkpoint = output.with_suffix(".checkpoint")
    loop.train(student, tokens, loss, validate, rate=RATE, epochs=EPOCHS, checkpoint=checkpoint)
    with atomic(output) as partial:
        save_file(trained_weights(student), partial)
    checkpoint.unlink()

"""Fine-tuning the teacher on the emotion corpora, and letting it label other text."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from corpusprep import pretrained
from corpusprep.annotators.emotion.labels import PLUTCHIK
from corpusprep.annotators.normalize import LINK
from corpusprep.devices import choose_device
from corpusprep.distillation import loop
from corpusprep.distillation.sources import HEADLINES
from corpusprep.distillation.supervised import train_on_labels
from corpusprep.files import atomic

BASE = "sentence-transformers/all-mpnet-base-v2"
FROZEN_LAYERS = 6
RATES = (6e-5, 1e-3)
# Rows seen in training. Headlines are the target and are few, so each is seen about three times.
SAMPLE = {HEADLINES: 10_000, "goemotions": 9_000, "xed": 7_000, "brighter": 2_300}


class Teacher(loop.EmotionModel):
    def __init__(self, base: str) -> None:
        super().__init__()
        self.tokenizer = pretrained.load(AutoTokenizer, base)
        encoder = pretrained.load(AutoModel, base, add_pooling_layer=False).requires_grad_(False)
        encoder.encoder.layer[FROZEN_LAYERS:].requires_grad_(True)
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size, len(PLUTCHIK))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        embedding = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        # The base model was trained for cosine similarity, and its states are small.
        embedding = nn.functional.layer_norm(embedding, embedding.shape[-1:])
        return self.head(embedding), embedding

    def tokenize(self, texts: Iterable[str]) -> loop.Tokens:
        # The student reads the links, and so learns that they carry no emotion.
        return super().tokenize(LINK.sub("", text) for text in texts)


def train_teacher(labelled: Path, output: Path, device: str, base: str = BASE) -> None:
    torch.manual_seed(0)
    teacher = Teacher(base).to(choose_device(device))
    train_on_labels(teacher, labelled, SAMPLE, RATES, output.with_suffix(".checkpoint"))
    with atomic(output) as partial:
        save_model(teacher, str(partial))


def label_texts(weights: Path, texts: Path, output: Path, device: str, base: str = BASE) -> None:
    """Save the teacher's logits and embedding for each text."""
    teacher = Teacher(base)
    load_model(teacher, weights)
    tokens = teacher.tokenize(pd.read_parquet(texts)["text"])
    logits, embeddings = teacher.to(choose_device(device)).infer(tokens)
    with atomic(output) as partial:
        save_file({"logits": logits, "embeddings": embeddings.astype(np.float16)}, partial)

"""Fine-tuning the teachers on the emotion corpora, and letting them label other text."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from transformers import AutoModel

from corpusprep.annotation.normalize import LINK
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.emotion.training import loop
from corpusprep.emotion.training.sources import HEADLINES
from corpusprep.emotion.training.supervised import train_on_labels
from corpusprep.support import pretrained
from corpusprep.support.devices import choose_device
from corpusprep.support.files import atomic


@dataclass(frozen=True)
class TeacherSettings:
    base: str
    frozen_layers: int
    rates: tuple[float, float]
    sample: dict[str, int]  # rows seen in training; headlines are few, so each is seen again
    news_only: bool = False  # it labels only the texts that are like headlines


# On headlines each is as good as the other, and their errors differ, so their mean is better.
TEACHERS = {
    "general": TeacherSettings(
        "sentence-transformers/all-mpnet-base-v2",
        frozen_layers=6,
        rates=(6e-5, 1e-3),
        sample={HEADLINES: 10_000, "goemotions": 9_000, "xed": 7_000, "brighter": 2_300},
    ),
    "news": TeacherSettings(
        "FacebookAI/roberta-base",
        frozen_layers=4,
        rates=(4e-5, 1e-3),
        sample={HEADLINES: 8_500, "goemotions": 1_500, "xed": 1_500, "brighter": 300},
        news_only=True,
    ),
}


class Teacher(loop.EmotionModel):
    def __init__(self, settings: TeacherSettings) -> None:
        super().__init__()
        self.tokenizer = pretrained.load_tokenizer(settings.base)
        encoder = pretrained.load_model(AutoModel, settings.base, add_pooling_layer=False)
        encoder.requires_grad_(False)
        encoder.encoder.layer[settings.frozen_layers :].requires_grad_(True)
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size, len(PLUTCHIK))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        embedding = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        # mpnet was trained for cosine similarity, and its states are small.
        embedding = nn.functional.layer_norm(embedding, embedding.shape[-1:])
        return self.head(embedding), embedding

    def tokenize(self, texts: Iterable[str]) -> loop.Tokens:
        # The student reads the links, and so learns that they carry no emotion.
        return super().tokenize(LINK.sub("", text) for text in texts)


def train_teacher(labelled: Path, output: Path, device: str, name: str) -> None:
    torch.manual_seed(0)
    settings, checkpoint = TEACHERS[name], loop.checkpoint_path(output, labelled)
    teacher = Teacher(settings).to(choose_device(device))
    train_on_labels(teacher, labelled, settings.sample, settings.rates, checkpoint)
    with atomic(output) as partial:
        save_model(teacher, str(partial))


def label_texts(weights: Path, texts: Path, output: Path, device: str, name: str) -> None:
    """Save a teacher's logits and embedding for each text that it labels."""
    settings = TEACHERS[name]
    teacher = Teacher(settings)
    load_model(teacher, weights)
    pool = pd.read_parquet(texts)
    tokens = teacher.tokenize(pool["text"][pool["news"]] if settings.news_only else pool["text"])
    logits, embeddings = teacher.to(choose_device(device)).infer(tokens)
    with atomic(output) as partial:
        save_file({"logits": logits, "embeddings": embeddings.astype(np.float16)}, partial)

"""Fine-tuning the teachers on the emotion corpora, and letting them label other text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from transformers import AutoModel

from corpusprep.emotion.labels import TAGS
from corpusprep.emotion.training import loop
from corpusprep.emotion.training.sources import HEADLINES, balanced_sample, validation_sample
from corpusprep.support import pretrained
from corpusprep.support.batching import Rows
from corpusprep.support.devices import choose_device, has_bfloat16
from corpusprep.support.files import atomic


@dataclass(frozen=True)
class TeacherSettings:
    base: str
    frozen_layers: int
    rates: tuple[float, float]
    seed: int


# Each is about as good as the other, and their errors differ, so their mean is better.
TEACHERS = {
    "mpnet": TeacherSettings("sentence-transformers/all-mpnet-base-v2", 5, (6e-5, 1e-3), seed=0),
    "roberta": TeacherSettings("FacebookAI/roberta-base", 4, (4e-5, 1e-3), seed=1),
}
# The rows that a teacher sees of each source. Those of a small one come up to three times.
SAMPLE = {
    HEADLINES: 10_200,
    "goemotions": 24_000,
    "xed": 9_000,
    "brighter": 2_300,
    "covidemo": 3_200,
    "crowdflower": 3_000,
    "plain_headlines": 1_100,
}


class Teacher(loop.EmotionModel):
    def __init__(self, settings: TeacherSettings) -> None:
        super().__init__()
        self.tokenizer = pretrained.load_tokenizer(settings.base)
        encoder = pretrained.load_model(AutoModel, settings.base, add_pooling_layer=False)
        encoder.requires_grad_(False)
        encoder.encoder.layer[settings.frozen_layers :].requires_grad_(True)
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size, len(TAGS))

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        embedding = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        # mpnet was trained for cosine similarity, and its states are small.
        embedding = nn.functional.layer_norm(embedding, embedding.shape[-1:])
        return self.head(embedding), embedding


def train_teacher(labelled: Path, output: Path, device: str, name: str) -> None:
    settings = TEACHERS[name]
    torch.manual_seed(settings.seed)
    teacher = Teacher(settings).to(choose_device(device))
    table = pd.read_parquet(labelled)
    training = balanced_sample(table[table["split"] == "train"], SAMPLE, settings.seed)
    tokens, offsets = teacher.tokenize(training["text"]), source_offsets(training)
    labels = torch.tensor(training[list(TAGS)].to_numpy(np.float32))

    def loss(rows: Rows, _: float) -> Tensor:
        return known_label_loss(teacher.forward_rows(tokens, rows)[0] + offsets[rows], labels[rows])

    loop.train(
        teacher,
        tokens,
        loss,
        validation_sample(table),
        rates=settings.rates,
        epochs=1,
        batch_size=32,
        checkpoint=loop.checkpoint_path(output, __name__, labelled),
    )
    with atomic(output) as partial:
        save_model(teacher, str(partial))


def label_texts(weights: Path, texts: Path, output: Path, device: str, name: str) -> None:
    """Save a teacher's logits and embedding for each text."""
    teacher = Teacher(TEACHERS[name])
    load_model(teacher, weights)
    chosen = choose_device(device)
    teacher.to(chosen, torch.bfloat16 if has_bfloat16(chosen) else torch.float32)
    logits, embeddings = teacher.infer(teacher.tokenize(pd.read_parquet(texts)["text"]))
    with atomic(output) as partial:
        save_file({"logits": logits, "embeddings": embeddings.astype(np.float16)}, partial)


def source_offsets(rows: pd.DataFrame) -> Tensor:
    """The log-odds of each tag in each row's source, (rows, 9).

    Adding them to the logits during training explains each source's habits (headlines are
    "surprising", comments "joyful"), so the model has no need to learn them from a text's style.
    """
    shares = rows.groupby("source")[list(TAGS)].transform("mean").fillna(0.5)
    return torch.logit(torch.tensor(shares.to_numpy(np.float32)), eps=1e-3)


def known_label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Binary cross-entropy in which an unknown (NaN) label costs nothing."""
    return nn.functional.binary_cross_entropy_with_logits(
        logits, labels.nan_to_num(), weight=(~labels.isnan()).float()
    )

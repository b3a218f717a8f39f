"""The one network: token states, encoders side by side, and a head for each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from corpusprep.detectors.layers import Sizes
from corpusprep.detectors.registry import MLP
from corpusprep.detectors.variant import Variant
from corpusprep.features import word_vectors
from corpusprep.features.inputs import Batch, Inputs
from corpusprep.support.batching import Rows, budget_batches
from corpusprep.support.checkpoints import trained_weights
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError

HEAD_SIZE = 64
SHARED_SIZE = 256
DROPOUT = 0.2


@dataclass(frozen=True)
class Shape:
    """What the training data decides about a model."""

    classes: int
    words: int
    features: int
    aux_classes: int
    shared: int = SHARED_SIZE  # the width of the layer that the tasks share above a frozen mean
    word_size: int = word_vectors.WORD_SIZE


class WordEmbedding(nn.Module):
    """Shapes: ids (batch, tokens) -> (batch, tokens, dim)."""

    def __init__(self, words: int, dim: int) -> None:
        super().__init__()
        self.dim, self.table = dim, nn.Embedding(words, dim)
        # From torch's N(0, 1), a few epochs on a small corpus would hardly move a rare word.
        nn.init.normal_(self.table.weight, std=0.1)

    @torch.no_grad()
    def start_from_pretrained(self, vocabulary: Sequence[str]) -> None:
        known, vectors = word_vectors.look_up(vocabulary)
        self.table.weight[known] = torch.from_numpy(vectors)

    def forward(self, batch: Batch) -> Tensor:
        # Whole channels are dropped: as good a regularizer, at a fraction of the random numbers.
        states = self.table(batch.ids).transpose(1, 2)
        return nn.functional.dropout1d(states, 0.3, self.training).transpose(1, 2)


class Network(nn.Module):
    """Shapes: a batch -> (batch, shared), which `heads` map to label, aux and corpus logits."""

    embedder: Any

    def __init__(self, variant: Variant, shape: Shape) -> None:
        super().__init__()
        self.variant, self.shape = variant, shape
        if variant.backbone:
            from corpusprep.features.backbone import Backbone

            self.embedder = Backbone(variant.backbone_settings)
        else:
            self.embedder = WordEmbedding(shape.words, shape.word_size)
        sizes = Sizes(
            dim=self.embedder.dim,
            classes=shape.classes,
            features=shape.features,
            routing=variant.routing or 1,
            dropout=variant.dropout or 0.0,
            shared=shape.shared if variant.backbone_settings.pooling else 0,
            readout=variant.readout or "",
        )
        encoders = [load_function(name)(sizes) for name in variant.encoders]
        self.encoders = nn.ModuleList(encoders)
        shared = sum(encoder.size for encoder in encoders)
        corpora = len(variant.design.corpora) if variant.adapt else 0
        tasks = {"label": shape.classes, "aux": shape.aux_classes, "corpus": corpora}
        self.heads = nn.ModuleDict({task: _head(shared, n) for task, n in tasks.items() if n})

    @property
    def device(self) -> str:
        return str(next(self.heads.parameters()).device)

    def forward(self, batch: Batch) -> Tensor:
        reads_text = self.variant.encoders != (MLP,)
        states = self.embedder(batch) * batch.mask[..., None] if reads_text else None
        vectors = torch.cat([encoder(states, batch) for encoder in self.encoders], dim=1)
        # X-CapsNet's two branches go through a leaky ReLU as they are joined.
        joined = self.variant.entry.x_capsnet and len(self.encoders) > 1
        return nn.functional.leaky_relu(vectors) if joined else vectors

    def save_trained(self, path: Path) -> None:
        save_file(trained_weights(self), path)

    def load_trained(self, path: Path) -> None:
        try:
            missing, unexpected = self.load_state_dict(load_file(path), strict=False)
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"{path} cannot be loaded ({error}). Copy it again.") from error
        trained = {name for name, weight in self.named_parameters() if weight.requires_grad}
        if unexpected or trained & set(missing):
            raise InputError(f"{path} is another detector's weights. Copy the whole folder again.")

    @torch.inference_mode()
    def probabilities(self, inputs: Inputs, rows: Rows) -> NDArray[np.float32]:
        """Shape (rows, classes)."""
        self.eval()
        budget = 2_048 if self.device == "cpu" else 32_768
        batches = budget_batches(inputs.lengths[rows], budget)
        logits = [self.heads["label"](self(inputs.batch(rows[b], self.device))) for b in batches]
        shares = torch.cat(logits).float().softmax(dim=1).cpu().numpy()
        return shares[np.argsort(np.concatenate(batches))]


def _head(shared: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Dropout(DROPOUT), nn.Linear(shared, HEAD_SIZE), nn.ReLU(), nn.Linear(HEAD_SIZE, outputs)
    )

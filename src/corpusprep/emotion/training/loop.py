"""The training loop that teachers and student share."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from tqdm import tqdm

from corpusprep.annotation.markup import visible
from corpusprep.emotion.plain_words import plain_words
from corpusprep.emotion.training.scores import Scores, summarize
from corpusprep.support.batching import Rows, budget_batches, pad, shuffled_batches
from corpusprep.support.checkpoints import load_checkpoint, save_checkpoint
from corpusprep.support.code import source_digest
from corpusprep.support.devices import has_bfloat16
from corpusprep.support.hashing import digest, file_digest

log = logging.getLogger(__name__)

MAX_TOKENS = 64
CHECKPOINTS = 6
WARM_UP = 0.05

Tokens = Sequence[Sequence[int]]


class EmotionModel(nn.Module):
    """A pretrained `encoder` and fresh heads.

    Shapes: ids, mask (batch, tokens) -> logits (batch, 9), embedding (batch, dim).
    """

    encoder: Any
    tokenizer: Any

    def tokenize(self, texts: Iterable[str]) -> Tokens:
        plain = [plain_words(visible(text)) for text in texts]
        return self.tokenizer(plain, truncation=True, max_length=MAX_TOKENS).input_ids

    def forward_rows(self, tokens: Tokens, rows: Rows) -> tuple[Tensor, Tensor]:
        device = next(self.parameters()).device
        ids, mask = pad([tokens[row] for row in rows], self.tokenizer.pad_token_id)
        inputs = (torch.as_tensor(array).to(device) for array in (ids, mask))
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(str(device))):
            logits, embedding = self(*inputs)
        return logits.float().cpu(), embedding.float().cpu()

    @torch.inference_mode()
    def infer(self, tokens: Tokens) -> tuple[Scores, Scores]:
        self.eval()
        batches = budget_batches([len(row) for row in tokens], 1024)
        progress = tqdm(batches, delay=60, mininterval=60)
        outputs = [self.forward_rows(tokens, rows) for rows in progress]
        order = np.argsort(np.concatenate(batches))
        logits, embeddings = (torch.cat(part).numpy()[order] for part in zip(*outputs, strict=True))
        return logits, embeddings


def checkpoint_path(output: Path, module: str, *inputs: Path) -> Path:
    """Named by the code and the inputs, so that a changed run never resumes an old one's state."""
    code = source_digest(module)
    return output.with_suffix(f".{digest([code, *map(file_digest, inputs)])}.checkpoint")


def train(
    model: EmotionModel,
    tokens: Tokens,
    loss: Callable[[Rows, float], Tensor],
    valid: pd.DataFrame,
    *,
    rates: tuple[float, float],
    epochs: int,
    batch_size: int,
    checkpoint: Path,
) -> None:
    """Minimize `loss`, which takes a batch's rows and the share of training that is done.

    `rates` are the peaks for the encoder and for fresh weights. A killed run resumes.
    """
    rng = np.random.default_rng(0)
    lengths = [len(row) for row in tokens]
    batches = [rows for _ in range(epochs) for rows in shuffled_batches(lengths, batch_size, rng)]
    pretrained = [p for p in model.encoder.parameters() if p.requires_grad]
    fresh = [p for name, p in model.named_parameters() if not name.startswith("encoder.")]
    optimizer = torch.optim.AdamW([{"params": pretrained}, {"params": fresh}], fused=True)
    start = load_checkpoint(checkpoint, model, optimizer)[0]["step"] if checkpoint.exists() else 0

    for step in tqdm(range(start, len(batches)), mininterval=60):
        share = min((step + 1) / len(batches) / WARM_UP, (1 - step / len(batches)) / (1 - WARM_UP))
        for group, peak in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = peak * share
        model.train()
        loss(batches[step], step / len(batches)).backward()
        nn.utils.clip_grad_norm_(pretrained + fresh, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if (len(batches) - 1 - step) % math.ceil(len(batches) / CHECKPOINTS) == 0:
            scores = summarize(valid, model.infer(model.tokenize(valid["text"]))[0])
            log.info("step %d: %s", step + 1, {k: round(v, 3) for k, v in scores.items()})
            save_checkpoint(checkpoint, model, optimizer, {"step": step + 1})
    checkpoint.unlink()

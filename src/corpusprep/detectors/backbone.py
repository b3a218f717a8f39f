"""A Hugging Face encoder that trains fully, in its top layers, or not at all.

The frozen part runs once per corpus (`frozen_states`), and every fit starts from its output.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm
from transformers import AutoConfig, AutoModel, AutoTokenizer

from corpusprep import pretrained
from corpusprep.batching import budget_batches
from corpusprep.code import source_digest
from corpusprep.detectors.inputs import Batch, Inputs
from corpusprep.errors import InputError
from corpusprep.files import atomic
from corpusprep.hashing import digest

Tokens = Sequence[Sequence[int]]
Trainable = str | int | None  # "all", "none", or a number of top layers

# Funnel halves its input between blocks, and how it does so depends on the padded length.
POOLING_MODELS = ("funnel",)


def tokenize(name: str, texts: Sequence[str], limit: int) -> list[list[int]]:
    tokenizer = pretrained.load(AutoTokenizer, name)
    limit = min(limit, pretrained.position_limit(tokenizer, pretrained.load(AutoConfig, name)))
    # No token spans 40 characters of running text, so the cut spares work and changes nothing.
    heads = [text[: 40 * limit] for text in texts]
    rows = tokenizer(heads, truncation=True, max_length=limit).input_ids
    return [row or [tokenizer.eos_token_id or 0] for row in rows]  # GPT-2 adds no special tokens


class Backbone(nn.Module):
    """Shapes: ids (batch, tokens), or the frozen layers' output -> (batch, tokens, dim)."""

    def __init__(self, name: str, trainable: Trainable) -> None:
        super().__init__()
        self.dim: int = pretrained.load(AutoConfig, name).hidden_size
        self.model = None if trainable == "none" else pretrained.load(AutoModel, name)
        self.start: Tensor | None = None
        if self.model is not None and isinstance(trainable, int):
            self.model.requires_grad_(False)
            layers = _layers(self.model, trainable)
            del layers[:-trainable]
            layers.requires_grad_(True)
            layers[0].register_forward_pre_hook(lambda _, args: (self.start, *args[1:]))

    def forward(self, batch: Batch) -> Tensor:
        if self.model is None:
            return torch.as_tensor(batch.frozen)
        self.start = batch.frozen
        return _last_states(self.model, batch)


def frozen_states(
    name: str, trainable: Trainable, tokens: Tokens, device: str, cache: Path | None = None
) -> NDArray[np.float16] | None:
    """The frozen layers' output, a row per token. With `cache`, it is mapped from a shared file."""
    if trainable == "all":
        return None
    shape = (sum(map(len, tokens)), pretrained.load(AutoConfig, name).hidden_size)
    if cache is None:
        return _fill(np.empty(shape, np.float16), name, trainable, tokens, device)
    key = digest([pretrained.identity(name), trainable, tokens, source_digest(__name__)])
    path = cache / f"{key}.npy"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with atomic(path) as partial:
                states = np.lib.format.open_memmap(partial, "w+", np.float16, shape)
                _fill(states, name, trainable, tokens, device)
                states.flush()
    return np.asarray(np.load(path, mmap_mode="r"))


@torch.inference_mode()
def _fill(
    states: NDArray[np.float16], name: str, trainable: Trainable, tokens: Tokens, device: str
) -> NDArray[np.float16]:
    model = pretrained.load(AutoModel, name).to(device).eval()
    caught: list[Any] = []
    if isinstance(trainable, int):
        layers = _layers(model, trainable)
        del layers[-trainable:]
        layers[-1].register_forward_hook(lambda _, __, output: caught.append(output))
    inputs = Inputs(tokens)
    batches = budget_batches(inputs.lengths, 1_024 if device == "cpu" else 32_768)
    for rows in tqdm(batches, "Frozen layers", delay=2, mininterval=1, leave=False):
        batch = inputs.batch(rows, device)
        output = _last_states(model, batch)
        if caught:
            output = caught.pop()
            output = output[0] if isinstance(output, tuple) else output
        places = inputs.places(rows, batch.mask.cpu().numpy())
        states[places] = output[batch.mask].half().cpu().numpy()
    return states


def _last_states(model: Any, batch: Batch) -> Tensor:
    if model.config.model_type not in POOLING_MODELS:
        ids = batch.ids.masked_fill(~batch.mask, model.config.pad_token_id or 0)
        return torch.as_tensor(model(input_ids=ids, attention_mask=batch.mask.long())[0])
    # So each text is padded by a rule of its own length alone, and runs with its equals.
    unit = 2 ** len(model.config.block_sizes)
    widths = (batch.mask.sum(dim=1) // unit + 1) * unit
    ids, mask = (nn.functional.pad(tensor, (0, unit)) for tensor in (batch.ids, batch.mask.long()))
    states = torch.zeros((*ids.shape, model.config.hidden_size), device=ids.device)
    for width in widths.unique().tolist():
        rows = widths == width
        states[rows, :width] = model(ids[rows, :width], mask[rows, :width])[0].float()
    return states[:, :-unit]


def _layers(model: Any, trainable: int) -> nn.ModuleList:
    depth = model.config.num_hidden_layers
    stacks = [m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth]
    if not stacks or trainable >= depth or model.config.model_type in POOLING_MODELS:
        raise InputError(
            f"{model.name_or_path} cannot train its top {trainable} layers alone: that takes one "
            f"plain stack of more than {trainable}. Set `trainable` to all, none or fewer layers."
        )
    return stacks[0]

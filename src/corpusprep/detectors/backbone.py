"""A Hugging Face encoder that trains fully, in its top layers, or not at all.

The frozen part runs once per corpus (detectors.frozen), and every fit starts from its output.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from corpusprep import pretrained
from corpusprep.detectors.inputs import Batch
from corpusprep.detectors.settings import Settings
from corpusprep.errors import InputError

# Funnel halves its input between blocks, and how it does so depends on the padded length.
SHRINKING = ("funnel",)


def tokenize(name: str, texts: Sequence[str], limit: int) -> list[list[int]]:
    tokenizer = pretrained.load(AutoTokenizer, name)
    limit = min(limit, pretrained.position_limit(tokenizer, pretrained.load(AutoConfig, name)))

    def encode(heads: list[str]) -> list[list[int]]:
        return list(tokenizer(heads, truncation=True, max_length=limit).input_ids)

    # Seven characters a token nearly always fill the limit, and no token spans forty.
    cut = 7 * limit
    rows = encode([text[:cut].rpartition(" ")[0] if text[cut:] else text for text in texts])
    for index, text in enumerate(texts):
        if len(rows[index]) < limit and len(text) > cut:
            (rows[index],) = encode([text[: 40 * limit]])
    return [row or [tokenizer.eos_token_id or 0] for row in rows]  # GPT-2 adds no special tokens


class Backbone(nn.Module):
    """Shapes: ids (batch, tokens), or the frozen layers' output -> (batch, tokens, dim)."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        trainable = settings.trainable
        self.dim: int = pretrained.load(AutoConfig, settings.backbone or "").hidden_size
        self.model = None if trainable == "none" else load_model(settings)
        self.start: Tensor | None = None
        if self.model is not None and isinstance(trainable, int):
            self.model.requires_grad_(False)
            layers = layer_stack(self.model, trainable)
            del layers[:-trainable]
            layers.requires_grad_(True)
            layers[0].register_forward_pre_hook(lambda _, args: (self.start, *args[1:]))

    def forward(self, batch: Batch) -> Tensor:
        if self.model is None:
            return torch.as_tensor(batch.frozen)
        self.start = batch.frozen
        return last_states(self.model, batch)


def load_model(settings: Settings) -> Any:
    name = settings.backbone or ""
    if settings.layers is None:
        return pretrained.load(AutoModel, name)
    config = pretrained.load(AutoConfig, name)
    if settings.layers > config.num_hidden_layers or config.model_type in SHRINKING:
        raise InputError(
            f"{name} cannot be cut to {settings.layers} layers: that takes one plain stack of at "
            "least as many. Lower `layers`, or leave it out."
        )
    config.num_hidden_layers = settings.layers
    return pretrained.load(AutoModel, name, config=config)


def last_states(model: Any, batch: Batch) -> Tensor:
    if model.config.model_type not in SHRINKING:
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


def layer_stack(model: Any, trainable: int) -> nn.ModuleList:
    depth = model.config.num_hidden_layers
    stacks = [m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth]
    if not stacks or trainable >= depth or model.config.model_type in SHRINKING:
        raise InputError(
            f"{model.name_or_path} cannot train its top {trainable} layers alone: that takes one "
            f"plain stack of more than {trainable}. Set `trainable` to all, none or fewer layers."
        )
    return stacks[0]

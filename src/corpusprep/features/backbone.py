"""A Hugging Face encoder that trains fully, in its top layers, or not at all.

The frozen part runs once per corpus (features.frozen), and every fit starts from its output.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from corpusprep.features.inputs import BackboneSettings, Batch, Inputs
from corpusprep.support import pretrained
from corpusprep.support.errors import InputError

# Funnel halves its input between blocks, and how it does so depends on the padded length.
SHRINKING = ("funnel",)
PER_LAYER_SETTINGS = ("attention_window", "layer_types")
TRIAL_TOKENS = [[5, 6, 7], [5, 6, 7, 8, 9]]


class Subwords:
    """A backbone's tokenizer, which reads the start of each text."""

    def __init__(self, name: str, limit: int) -> None:
        self.tokenizer = pretrained.load_tokenizer(name)
        positions = pretrained.position_limit(self.tokenizer, pretrained.load_config(name))
        self.limit = min(limit, positions)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        # Seven characters a token nearly always fill the limit, and no token spans forty.
        cut = 7 * self.limit
        rows = self._encode([t[:cut].rpartition(" ")[0] if len(t) > cut else t for t in texts])
        for index, text in enumerate(texts):
            if len(rows[index]) < self.limit and len(text) > cut:
                (rows[index],) = self._encode([text[: 40 * self.limit]])
        # GPT-2 adds no special tokens.
        return [row or [self.tokenizer.eos_token_id or 0] for row in rows]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return list(self.tokenizer(texts, truncation=True, max_length=self.limit).input_ids)


class Backbone(nn.Module):
    """Shapes: ids (batch, tokens), or the frozen layers' output -> (batch, tokens, dim)."""

    def __init__(self, settings: BackboneSettings) -> None:
        super().__init__()
        trainable = settings.trainable
        self.dim: int = state_size(settings.name)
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


def state_size(name: str) -> int:
    with pretrained.explained(name, "used as a backbone"):
        return int(pretrained.load_config(name).hidden_size)


def load_model(settings: BackboneSettings) -> Any:
    """Load the backbone's first `layers`, and refuse one that cannot do what `settings` ask."""
    name = settings.name
    with pretrained.explained(name, "used as a backbone"):
        config = pretrained.load_config(name)
        if settings.layers is not None:
            _cut(config, settings.layers, name)
        # Dropout inside attention rules out the CPU's fused kernel. The hidden states keep theirs.
        config.attention_probs_dropout_prob = 0.0
        model = pretrained.load_model(AutoModel, name, config=config)
        _try_out(model, settings)
    return model


def _cut(config: Any, layers: int, name: str) -> None:
    if layers > config.num_hidden_layers or config.model_type in SHRINKING:
        raise InputError(
            f"{name} cannot be cut to {layers} layers: that takes one plain stack of at "
            "least as many. Lower `layers`, or leave it out."
        )
    for key in PER_LAYER_SETTINGS:
        if isinstance(vars(config).get(key), list):
            setattr(config, key, getattr(config, key)[:layers])
    config.num_hidden_layers = layers


@torch.no_grad()
def _try_out(model: Any, settings: BackboneSettings) -> None:
    batch = Inputs(TRIAL_TOKENS).batch(np.arange(len(TRIAL_TOKENS)), "cpu")
    passed: list[Tensor] = []
    with ExitStack() as stack:
        watched = None
        if isinstance(settings.trainable, int):
            watched = layer_stack(model, settings.trainable)[-settings.trainable]
        elif settings.pooling == "each":
            watched = layer_stack(model, 0)[-1]
        if watched is not None:
            hook = watched.register_forward_pre_hook(lambda _, args: passed.append(args[0]))
            stack.enter_context(hook)
        try:
            states = last_states(model, batch)
        except ValueError as error:
            if not model.config.is_encoder_decoder:
                raise
            raise InputError(
                f"{settings.name} turns one text into another, so it cannot be a backbone. "
                "Choose an encoder, such as roberta-base."
            ) from error
    # XLNet's layers put the tokens first, and Longformer's pad them further.
    if any(between.shape != states.shape for between in passed):
        raise _no_plain_layers(settings.name)


def _no_plain_layers(name: str) -> InputError:
    return InputError(
        f"{name} cannot train its top layers alone, nor serve `model: auto`, since it has no plain "
        "stack of layers that pass on one state for each token. Choose another backbone, or "
        "`model: transformer` with `trainable` set to all or none."
    )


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
    if not stacks or model.config.model_type in SHRINKING:
        raise _no_plain_layers("This backbone")
    if trainable >= depth:
        raise InputError(
            f"This backbone cannot train its top {trainable} layers alone: that takes one "
            f"plain stack of more than {trainable}. Set `trainable` to all, none or fewer layers."
        )
    return stacks[0]

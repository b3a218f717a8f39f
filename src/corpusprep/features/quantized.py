"""A backbone's frozen layers in int8, for a CPU."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from corpusprep.features.inputs import BackboneSettings
from corpusprep.support import pretrained
from corpusprep.support.int8 import Encoder, Graph

# The architectures whose layers are BERT's. All but BERT count positions from after the padding id.
ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "camembert")
AFTER_NORMALIZATION = ("query", "key", "value", "intermediate.dense")
# A backbone's large channels are the same for any text.
SAMPLE_TEXT = (
    "The council said on Monday that 3 new schools would open, though nobody knows when. "
    "BREAKING: you won't believe what she did next! Read more at URL #news @user Doctors warn "
    'that the claim is false, and prices rose by 4.5% in 2019. Is it true? "I never said that," '
    "he told reporters."
)


def can_quantize(name: str) -> bool:
    config = pretrained.load_config(name)
    return (
        config.model_type in ARCHITECTURES
        and config.hidden_act == "gelu"
        and not config.is_decoder
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


class QuantizedLayers:
    """`model` holds the frozen layers alone."""

    def __init__(self, model: Any, settings: BackboneSettings) -> None:
        weights = {name: tensor.cpu().numpy() for name, tensor in model.state_dict().items()}
        graph = Graph(weights, model.config.to_dict(), _spreads(model, settings.name))
        states, means = graph.embedded(), []
        for index in range(len(model.encoder.layer)):
            states = graph.layer(index, states)
            means.append(graph.node("ReduceMean", states, axes=[1]))
        if settings.pooling:
            states = (
                graph.node("Concat", *means, axis=1) if settings.pooling == "each" else means[-1]
            )
        first_position = 0 if model.config.model_type == "bert" else model.config.pad_token_id + 1
        self.encoder = Encoder(graph, [states], first_position)

    def __call__(self, tokens: Sequence[Sequence[int]]) -> dict[int, NDArray[np.float32]]:
        """Each row's states, of the shape (tokens, dim), (1, dim) or (layers, dim)."""
        lengths = np.array([len(row) for row in tokens])
        batches, results = self.encoder.run(lengths, lambda b: np.array([tokens[i] for i in b]))
        return {
            row: states
            for rows, (batch,) in zip(batches, results, strict=True)
            for row, states in zip(rows.tolist(), batch, strict=True)
        }


@torch.inference_mode()
def _spreads(model: Any, name: str) -> dict[str, NDArray[np.float32]]:
    """The root of each channel's size, as in SmoothQuant (Xiao et al. 2023).

    RoBERTa has channels many times the usual size. This more than halves the error in its states.
    """
    spreads = {}

    def measure(layer: str, _: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        sizes = inputs[0][0].square().mean(dim=0).sqrt()
        excess = (sizes / sizes.median().clamp(min=1e-8)).clamp(min=1)
        # In coarse steps, so that another machine's rounding gives the same graph.
        spreads[layer] = (2 ** (excess.log2().round() / 2)).numpy()

    tokenizer = pretrained.load_tokenizer(name)
    limit = pretrained.position_limit(tokenizer, model.config)
    ids = tokenizer(SAMPLE_TEXT, truncation=True, max_length=limit, return_tensors="pt").input_ids
    with ExitStack() as hooks:
        for layer, module in model.named_modules():
            if layer.endswith(AFTER_NORMALIZATION):
                hooks.enter_context(module.register_forward_pre_hook(partial(measure, layer)))
        model.cpu()(ids)
    return spreads

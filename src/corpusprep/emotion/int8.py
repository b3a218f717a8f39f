"""Our tagger on a CPU. Its last layer computes only the first token, which the classifier reads."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from corpusprep.emotion.tokens import Tokens
from corpusprep.support.batching import Rows
from corpusprep.support.int8 import Encoder, Graph

Floats = NDArray[np.float32]


class Int8Runtime:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        weights = load_file(folder / "model.safetensors")
        graph = Graph({name.removeprefix("bert."): w for name, w in weights.items()}, config)
        states, layers = graph.embedded(), config["num_hidden_layers"]
        for index in range(layers):
            states = graph.layer(index, states, first_token_only=index == layers - 1)
        pooled = graph.node("Tanh", graph.float_linear("pooler.dense", states))
        self.encoder = Encoder(graph, [graph.float_linear("classifier", pooled), states])

    def __call__(self, windows: Tokens) -> tuple[Floats, Floats]:
        """Return logits (windows, tags) and embeddings (windows, dim)."""

        def ids_of(rows: Rows) -> Any:
            starts, lengths = windows.starts[rows, None], windows.lengths[rows]
            places = starts + np.arange(lengths.item(0))
            return windows.ids[places]

        batches, results = self.encoder.run(windows.lengths, ids_of)
        logits, embeddings = zip(*results, strict=True)
        order = np.argsort(np.concatenate(batches))
        return np.concatenate(logits)[order, 0], np.concatenate(embeddings)[order, 0]

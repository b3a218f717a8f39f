"""A BERT encoder on a CPU: an int8 ONNX graph, built from its weights without torch.

Unlike in an exported graph, each token is quantized on its own scale, so a text's result never
depends on its neighbours in a batch.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from corpusprep.support.batching import Rows, unpadded_batches
from corpusprep.support.devices import core_count

BATCH_TOKENS = 256  # keeps a batch's activations in the processor's cache
FUSED = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits, which weights of 8 bits would overflow.
WEIGHT_RANGE = 63
STEP, ZERO = np.float32(1 / 127), np.uint8(128)


class Graph:
    """Each method adds nodes, and returns the name of their result.

    `weights` and `config` are a BertModel's, or those of a model with its layers, such as RoBERTa.
    `spreads` says, for the linear layers that it names, by how much to shrink each channel of
    their input. The weights grow to match, so that a few large channels do not take all the steps.
    """

    def __init__(
        self,
        weights: Mapping[str, Any],
        config: Mapping[str, Any],
        spreads: Mapping[str, NDArray[np.float32]] | None = None,
    ) -> None:
        self.weights = {name: np.asarray(tensor, np.float32) for name, tensor in weights.items()}
        self.config, self.spreads = config, spreads or {}
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.quantized: dict[str, tuple[str, str]] = {}

    def embedded(self) -> str:
        """The input is the sum of each token's embeddings: (batch, tokens, dim)."""
        return self.normalize("embeddings.LayerNorm", "embeddings")

    def layer(self, index: int, states: str, first_token_only: bool = False) -> str:
        """One token is so little work that it can afford fp32."""
        name = f"encoder.layer.{index}"
        queries = self.node("Gather", states, np.array([0]), axis=1) if first_token_only else states
        linear = self.float_linear if first_token_only else self.linear
        attended = self.node(
            "MultiHeadAttention",
            linear(f"{name}.attention.self.query", queries),
            self.linear(f"{name}.attention.self.key", states),
            self.linear(f"{name}.attention.self.value", states),
            domain=FUSED,
            num_heads=self.config["num_attention_heads"],
        )
        update = linear(f"{name}.attention.output.dense", attended)
        states = self.residual(f"{name}.attention.output", update, queries)
        wide = self.node("Gelu", linear(f"{name}.intermediate.dense", states), domain=FUSED)
        return self.residual(f"{name}.output", linear(f"{name}.output.dense", wide), states)

    def residual(self, name: str, update: str, states: str) -> str:
        return self.normalize(f"{name}.LayerNorm", self.node("Add", update, states))

    def normalize(self, name: str, x: str) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        epsilon = self.config["layer_norm_eps"]
        return self.node("LayerNormalization", x, scale, shift, epsilon=epsilon)

    def linear(self, name: str, x: str) -> str:
        weight, spread = self.weights[f"{name}.weight"].T, self.spreads.get(name)
        if spread is not None:
            weight = weight * spread[:, None]
        weight_steps = np.abs(weight).max(axis=0).clip(min=1e-8) / WEIGHT_RANGE
        whole_weights = np.rint(weight / weight_steps).astype(np.int8)
        if x not in self.quantized:  # query, key and value share their input
            self.quantized[x] = self.quantize(x if spread is None else self.node("Div", x, spread))
        whole, peaks = self.quantized[x]
        product = self.node(
            "MatMulIntegerToFloat", whole, whole_weights, STEP, weight_steps, ZERO, domain=FUSED
        )
        return self.node("Add", self.node("Mul", product, peaks), self.weights[f"{name}.bias"])

    def quantize(self, x: str) -> tuple[str, str]:
        """Return whole numbers, and each token's scale."""
        peaks = self.node("ReduceMax", self.node("Abs", x), axes=[-1])
        peaks = self.node("Max", peaks, np.float32(1e-8))
        return self.node("QuantizeLinear", self.node("Div", x, peaks), STEP, ZERO), peaks

    def float_linear(self, name: str, x: str) -> str:
        product = self.node("MatMul", x, self.weights[f"{name}.weight"].T)
        return self.node("Add", product, self.weights[f"{name}.bias"])

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def serialized(self, results: Sequence[str]) -> bytes:
        shape = ["batch", "tokens", self.config["hidden_size"]]
        inputs = [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, shape)]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()
        )


class Encoder:
    """Computes the `results` of a graph. RoBERTa's `first_position` is 2."""

    def __init__(self, graph: Graph, results: Sequence[str], first_position: int = 0) -> None:
        self.words, positions, kinds = (
            graph.weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        self.positions = positions[first_position:] + kinds[0]
        options = onnxruntime.SessionOptions()
        # A batch per core scales better than all cores on each batch.
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            graph.serialized(results), options, ["CPUExecutionProvider"]
        )

    def run(
        self, lengths: NDArray[Any], ids_of: Callable[[Rows], NDArray[Any]]
    ) -> tuple[list[Rows], list[list[NDArray[np.float32]]]]:
        """Return each batch's rows, and its results. `ids_of` rows has the shape (rows, tokens)."""
        # Without padding, the graph needs no mask.
        batches = unpadded_batches(lengths, BATCH_TOKENS)

        def run_batch(rows: Rows) -> Any:
            ids = ids_of(rows)
            embeddings = self.words[ids] + self.positions[: ids.shape[1]]
            return self.session.run(None, {"embeddings": embeddings})

        with ThreadPoolExecutor(core_count()) as pool:
            return batches, list(pool.map(run_batch, batches))

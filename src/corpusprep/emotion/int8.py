"""Our tagger on a CPU: an int8 ONNX graph, built from its safetensors without torch.

Two things set the graph apart from an exported one. Each token is quantized on its own scale, so
a text's score never depends on its neighbours in a batch. And the last layer computes only the
first token, which is all that the classifier reads, and can afford to do so in fp32.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from corpusprep.emotion.assemble import WORDS
from corpusprep.emotion.tokens import Tokens
from corpusprep.support.batching import Rows, unpadded_batches
from corpusprep.support.devices import core_count

Floats = NDArray[np.float32]

BATCH_TOKENS = 256  # keeps a batch's activations in the processor's cache
FUSED = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits, which weights of 8 bits would overflow.
WEIGHT_RANGE = 63


class Int8Runtime:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        weights = load_file(folder / "model.safetensors")
        self.words = weights.pop(f"bert.{WORDS}").astype(np.float32)
        kinds = weights["bert.embeddings.token_type_embeddings.weight"].astype(np.float32)
        self.positions = weights["bert.embeddings.position_embeddings.weight"] + kinds[0]
        options = onnxruntime.SessionOptions()
        # A batch per core scales better than all cores on each batch.
        options.intra_op_num_threads = 1
        graph = _Graph(weights, config).build()
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, windows: Tokens) -> tuple[Floats, Floats]:
        """Return logits (windows, tags) and embeddings (windows, dim)."""
        # Without padding, the graph needs no mask.
        batches = unpadded_batches(windows.lengths, BATCH_TOKENS)

        def run(rows: Rows) -> Any:
            ids = windows.ids[windows.starts[rows, None] + np.arange(windows.lengths[rows[0]])]
            states = self.words[ids] + self.positions[: ids.shape[1]]
            return self.session.run(None, {"states": states})

        with ThreadPoolExecutor(core_count()) as pool:
            logits, embeddings = zip(*pool.map(run, batches), strict=True)
        order = np.argsort(np.concatenate(batches))
        return np.concatenate(logits)[order, 0], np.concatenate(embeddings)[order, 0]


class _Graph:
    """A BERT classifier. Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, Any], config: dict[str, Any]) -> None:
        self.weights = {name: tensor.astype(np.float32) for name, tensor in weights.items()}
        self.config = config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def build(self) -> bytes:
        states = self.normalize("bert.embeddings.LayerNorm", "states")
        layers = self.config["num_hidden_layers"]
        for index in range(layers):
            states = self.layer(f"bert.encoder.layer.{index}", states, last=index == layers - 1)
        pooled = self.node("Tanh", self.float_linear("bert.pooler.dense", states))
        logits = self.float_linear("classifier", pooled)

        shape = ["batch", "tokens", self.config["hidden_size"]]
        inputs = [helper.make_tensor_value_info("states", TensorProto.FLOAT, shape)]
        outputs = [
            helper.make_tensor_value_info(o, TensorProto.FLOAT, None) for o in (logits, states)
        ]
        graph = helper.make_graph(self.nodes, "tagger", inputs, outputs, self.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=9)
        return bytes(model.SerializeToString())

    def layer(self, name: str, states: str, last: bool) -> str:
        queries = self.node("Gather", states, np.array([0]), axis=1) if last else states
        linear = self.float_linear if last else self.linear
        # ONNX Runtime merges the equal quantizations of `states` into one.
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
        weight = self.weights[f"{name}.weight"].T
        weight_steps = np.abs(weight).max(axis=0).clip(min=1e-8) / WEIGHT_RANGE
        whole_weights = np.rint(weight / weight_steps).astype(np.int8)
        step, zero = np.float32(1 / 127), np.uint8(128)
        peaks = self.node("ReduceMax", self.node("Abs", x), axes=[-1])
        peaks = self.node("Max", peaks, np.float32(1e-8))
        whole = self.node("QuantizeLinear", self.node("Div", x, peaks), step, zero)
        product = self.node(
            "MatMulIntegerToFloat", whole, whole_weights, step, weight_steps, zero, domain=FUSED
        )
        return self.node("Add", self.node("Mul", product, peaks), self.weights[f"{name}.bias"])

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

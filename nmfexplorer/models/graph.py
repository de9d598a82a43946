"""Building onnxruntime sessions from a transformer's weights, so that PyTorch is not needed."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from nmfexplorer.runtime.arrays import Array

#: Tensors by name, laid out as PyTorch saves them.
Weights: TypeAlias = Mapping[str, Array]

# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, and eight would saturate.
_LARGEST_WEIGHT = 63
_LEAST_PEAK = np.array(0.2, np.float32)  # a GELU dips to -0.17
_TINY = 1e-12
_EXTENSIONS = "com.microsoft"

# The variable in this package's __init__ comes too late if a notebook loaded onnxruntime first.
onnxruntime.disable_telemetry_events()

# All layers share their scratch memory. With an arena each they would hold hundreds of megabytes,
# and with none, faulting in fresh pages can take a quarter of the time.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({}),
)


class Graph:
    """One layer under construction. Each method adds nodes and returns its output's name.

    Make a graph for each layer, since `compile` holds the GIL for as long as it takes.
    `weights` holds one module's "weight" and "bias".
    """

    INPUT = "tokens"

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Any ONNX operator. An array given as an input becomes a constant."""
        output = f"node{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def layer_norm(self, tokens: str, weights: Weights, epsilon: float) -> str:
        return self.add(
            "LayerNormalization", tokens, weights["weight"], weights["bias"], epsilon=epsilon
        )

    def linear(
        self, tokens: str, weights: Weights, *, quantised: bool, gain: Array | float = 1.0
    ) -> str:
        """A dense layer, times `gain` for each output. Quantised to 8 bits, it is twice as fast."""
        matrix, bias = weights["weight"].T * gain, weights["bias"] * gain
        if not quantised:
            return self.add("Add", self.add("MatMul", tokens, matrix), bias)
        scales = np.maximum(np.abs(matrix).max(0), _TINY) / _LARGEST_WEIGHT
        rounded = np.rint(matrix / scales).astype(np.int8)
        return self.add(
            "DynamicQuantizeMatMul", tokens, rounded, scales, "", bias, domain=_EXTENSIONS
        )

    def linear_by_token(self, tokens: str, weights: Weights) -> str:
        """A quantised dense layer after a GELU, with a scale for each token.

        With one scale for all, the few tokens that are huge there would round the rest to zero.
        """
        peaks = self.add("Max", self.add("ReduceMax", tokens, axes=[-1]), _LEAST_PEAK)
        unbiased = {**weights, "bias": np.zeros_like(weights["bias"])}
        product = self.linear(self.add("Div", tokens, peaks), unbiased, quantised=True)
        return self.add("Add", self.add("Mul", product, peaks), weights["bias"])

    def attention(self, query: str | Array, key: str, value: str, *, heads: int) -> str:
        """Scaled dot-product attention. The query may be a constant, as in a pooling head."""
        return self.add(
            "MultiHeadAttention", query, key, value, num_heads=heads, domain=_EXTENSIONS
        )

    def gelu(self, tokens: str, approximate: Literal["none", "tanh"] = "none") -> str:
        return self.add("FastGelu" if approximate == "tanh" else "Gelu", tokens, domain=_EXTENSIONS)

    def compile(self, output: str, width: int) -> "Layer":
        """The layer from `INPUT` to `output`, whose tokens are both `width` wide."""
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, width])]
            for name in (self.INPUT, output)
        )
        graph = helper.make_graph(self._nodes, "layer", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_EXTENSIONS, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return Layer(model.SerializeToString())

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


class Layer:
    """Maps one sequence of float32 tokens (count × width) to another. Any thread may call it.

    It never takes several sequences: a quantised product chooses one scale for its whole input,
    so a photo's result would depend on the others in its batch.
    """

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the pool gives each core a photo
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        options.enable_mem_pattern = False  # it would plan anew for each shape of photo
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, tokens: Array) -> Array:
        return self._session.run(None, {Graph.INPUT: tokens[None]})[0][0]


def submodule(weights: Weights, name: str) -> dict[str, Array]:
    """The tensors below `name`, without that part of their names."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}


def smoothed(weights: Weights, norm: str, linears: Sequence[str]) -> dict[str, Array]:
    """The same function, with less lost to 8 bits (SmoothQuant, Xiao et al. 2023).

    Each channel of a layer norm shares its size evenly with the dense layers that read it. The
    norm's own weights stand for the size of its output, so no photos are needed to calibrate.
    """
    own, read = [f"{norm}.weight", f"{norm}.bias"], [f"{name}.weight" for name in linears]
    outputs = np.hypot(*(weights[name] for name in own))
    inputs = np.sqrt(np.square(np.vstack([weights[name] for name in read])).mean(axis=0))
    scales = np.sqrt((outputs + _TINY) / (inputs + _TINY))
    return {
        **weights,
        **{name: weights[name] / scales for name in own},
        **{name: weights[name] * scales for name in read},
    }

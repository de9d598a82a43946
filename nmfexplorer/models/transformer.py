"""The DINOv2 vision transformer (Oquab et al. 2023) as onnxruntime graphs, from its weights."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from nmfexplorer.runtime.arrays import Array

PATCH = 14
WIDTH = 384
_LAYERS = 12
_HEADS = 6
_TRAINED_GRID = 37
_EPSILON = 1e-6
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, and eight would saturate.
_LARGEST_WEIGHT = 63
_EXTENSIONS = "com.microsoft"


class Transformer:
    """Raises KeyError or ValueError for another model's weights. Any thread may call `run`."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        embedding = _part(weights, "embeddings.")
        self._projection = (
            embedding["patch_embeddings.projection.weight"].reshape(WIDTH, 3 * PATCH**2).T
        )
        places = embedding["position_embeddings"].reshape(1 + _TRAINED_GRID**2, WIDTH)
        self._class_token = embedding["cls_token"].reshape(1, WIDTH) + places[0]
        self._places = places[1:] + embedding["patch_embeddings.projection.bias"]
        self._gain, self._shift = weights["layernorm.weight"], weights["layernorm.bias"]
        # A session for each layer, since building one holds the GIL for as long as it takes.
        self._layers = [_layer(_part(weights, f"encoder.layer.{i}.")) for i in range(_LAYERS)]

    def run(self, pixels: Array) -> tuple[Array, Array]:
        """Each layer's class token, and the last one's rows × columns × 384 patch tokens.

        The sides of the RGB `pixels` must be multiples of `PATCH`.
        """
        rows, columns = pixels.shape[0] // PATCH, pixels.shape[1] // PATCH
        scaled = (pixels.astype(np.float32) / 255 - _MEAN) / _SPREAD
        patches = scaled.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        embedded = patches.reshape(rows * columns, -1) @ self._projection
        tokens = np.vstack([self._class_token, embedded + self._places_on(rows, columns)])[None]
        class_tokens = []
        for layer in self._layers:
            (tokens,) = layer.run(None, {"tokens": tokens})
            class_tokens.append(tokens[0, 0])
        patch_tokens = tokens[0, 1:].reshape(rows, columns, WIDTH)
        return self._normalised(np.array(class_tokens)), self._normalised(patch_tokens)

    def _places_on(self, rows: int, columns: int) -> Array:
        """The position embeddings, interpolated bicubically to another grid."""
        identity = np.eye(_TRAINED_GRID, dtype=np.float32)
        down, across = (
            cv2.resize(identity, (_TRAINED_GRID, size), interpolation=cv2.INTER_CUBIC)
            for size in (rows, columns)
        )
        by_row = down @ self._places.reshape(_TRAINED_GRID, -1)
        return (across @ by_row.reshape(rows, _TRAINED_GRID, WIDTH)).reshape(-1, WIDTH)

    def _normalised(self, tokens: Array) -> Array:
        centred = tokens - tokens.mean(-1, keepdims=True)
        return (
            centred / np.sqrt(tokens.var(-1, keepdims=True) + _EPSILON) * self._gain + self._shift
        )


class _Graph:
    """Collects ONNX nodes. An array given as an input becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        output = f"node{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def normalise(self, tokens: str, part: Mapping[str, Array]) -> str:
        return self.add(
            "LayerNormalization", tokens, part["weight"], part["bias"], epsilon=_EPSILON
        )

    def linear(self, tokens: str, part: Mapping[str, Array], gain: Array | float = 1.0) -> str:
        """An 8-bit product, which is twice as fast, with a scale for each output."""
        matrix = part["weight"].T * gain
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _LARGEST_WEIGHT
        rounded = np.rint(matrix / scales).astype(np.int8)
        bias = part["bias"] * gain
        return self.add(
            "DynamicQuantizeMatMul", tokens, rounded, scales, "", bias, domain=_EXTENSIONS
        )

    def session(self, source: str, result: str) -> onnxruntime.InferenceSession:
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "count", WIDTH])]
            for name in (source, result)
        )
        graph = helper.make_graph(self._nodes, "layer", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_EXTENSIONS, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the pool gives each core a photo
        options.enable_cpu_mem_arena = False  # or each layer would keep its own scratch memory
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )


def _layer(weights: Mapping[str, Array]) -> onnxruntime.InferenceSession:
    graph = _Graph()
    normal = graph.normalise("tokens", _part(weights, "norm1."))
    query_key_value = [
        graph.linear(normal, _part(weights, f"attention.attention.{name}."))
        for name in ("query", "key", "value")
    ]
    mixed = graph.add("MultiHeadAttention", *query_key_value, num_heads=_HEADS, domain=_EXTENSIONS)
    gain = weights["layer_scale1.lambda1"]
    attended = graph.add(
        "Add", "tokens", graph.linear(mixed, _part(weights, "attention.output.dense."), gain)
    )

    normal = graph.normalise(attended, _part(weights, "norm2."))
    hidden = graph.add("Gelu", graph.linear(normal, _part(weights, "mlp.fc1.")), domain=_EXTENSIONS)
    gain = weights["layer_scale2.lambda1"]
    result = graph.add("Add", attended, graph.linear(hidden, _part(weights, "mlp.fc2."), gain))
    return graph.session("tokens", result)


def _part(weights: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}

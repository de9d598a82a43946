"""A stack of transformer layers, defined once and built for either device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nmfexplorer.models.precision import Precision
from nmfexplorer.runtime.arrays import Array, Arrays

if TYPE_CHECKING:
    from nmfexplorer.models.graph import Graph

# Most of SigLIP 2's error in float16 would come from its first layers, so these stay in float32.
_EXACT_LAYERS = 3


class DamagedWeights(ValueError):
    """The file cannot be read as tensors."""


@dataclass(frozen=True)
class Transformer:
    """The definition of a network's layers. It can be sent to another process.

    Parameters
    ----------
    file, module
        The weights of layer n are those below `module.n` in the file.
    width
        The length of a token.
    add_layer
        Adds one layer to a graph, and returns the name of its output. It is called with the
        graph, the name of the input, the layer's weights and its number.
    """

    file: Path
    module: str
    width: int
    add_layer: Callable[["Graph", str, Arrays, int], str]

    def layer_weights(self) -> Iterator[Arrays]:
        """Yield the weights of each layer in turn, so that they are never in memory together."""
        number = 0
        while weights := read_module(self.file, f"{self.module}.{number}"):
            yield weights
            number += 1
        if not number:
            raise KeyError(self.module)


@dataclass(frozen=True, eq=False)
class Encoded:
    """What the layers make of one sequence of tokens."""

    firsts: Array  # layers × width: the first token after each layer
    tokens: Array  # count × width, after the last layer


class OnProcessor:
    """A session for each layer, since building one holds the GIL. Any thread may call it."""

    def __init__(self, transformer: Transformer, precision: Precision) -> None:
        from nmfexplorer.models.graph import Graph

        self._layers = []
        for number, weights in enumerate(transformer.layer_weights()):
            graph = Graph(precision)
            output = transformer.add_layer(graph, graph.INPUT, weights, number)
            self._layers.append(graph.compile(output, transformer.width))

    def __call__(self, tokens: Array) -> Encoded:
        firsts = []
        for layer in self._layers:
            tokens = layer(tokens)
            firsts.append(tokens[0])
        return Encoded(np.array(firsts), tokens)


def whole_model(transformer: Transformer, precision: Precision) -> bytes:
    """Return all the layers as one ONNX model, whose output is each `Encoded` stacked in order."""
    from nmfexplorer.models.graph import Graph

    # The plug-in's fused attention is wrong by several per cent on Mesa's software driver, by an
    # amount that follows the width of its subgroups. Plain operators are right there.
    graph, tokens, firsts = Graph(precision, fused_attention=False), Graph.INPUT, []
    for number, weights in enumerate(transformer.layer_weights()):
        graph.precision = Precision.FLOAT32 if number < _EXACT_LAYERS else precision
        tokens = transformer.add_layer(graph, tokens, weights, number)
        firsts.append(graph.first_token(tokens))
    stacked = graph.add("Concat", graph.add("Concat", *firsts, axis=1), tokens, axis=1)
    return graph.model(stacked, transformer.width, batch=None)


@contextmanager
def mapped(file: Path) -> Iterator[Any]:
    """Map the file only briefly, since the pages that were read count as ours until it closes."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(file, "numpy") as tensors:
            yield tensors
    except (OSError, SafetensorError) as error:
        raise DamagedWeights(file) from error


def read_module(file: Path, module: str) -> Arrays:
    """Return one module's tensors as float32, by their names within it."""
    prefix = f"{module}."
    with mapped(file) as tensors:
        names = tensors.keys()
        return {
            name.removeprefix(prefix): tensors.get_tensor(name).astype(np.float32, copy=False)
            for name in names
            if name.startswith(prefix)
        }


def layer_norm(tokens: Array, weights: Arrays, epsilon: float) -> Array:
    centred = tokens - tokens.mean(-1, keepdims=True)
    spread = np.sqrt(tokens.var(-1, keepdims=True) + epsilon)
    return centred / spread * weights["weight"] + weights["bias"]

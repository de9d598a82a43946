"""SigLIP 2 (Tschannen et al. 2025), which puts photos and texts in one space.

The image encoder, its pooling head and the text encoder are each built when first needed, a layer
at a time, so the 1.5 GB of weights are never in memory together.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nmfexplorer.models.encoder import Encoder
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.tokenizer import ExcerptTokenizer
from nmfexplorer.models.transformer import (
    Encoded,
    OnProcessor,
    Transformer,
    layer_norm,
    mapped,
    read_module,
)
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.linalg import unit

if TYPE_CHECKING:
    from nmfexplorer.models.graph import Graph

SIDE = 224
GRID = 14
WIDTH = 768
_PATCH = SIDE // GRID
_HEADS = 12
_EPSILON = 1e-6
_TEXT_LENGTH = 64
_MOST_CHARACTERS = 4000  # far more than those tokens can spell
_PAD, _END = 0, 1
_FILE = "model.safetensors"
_TOKENIZER = "tokenizer.json"

SIGLIP2 = Network(
    name="siglip2",
    title="SigLIP 2",
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    files={
        _FILE: "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        _TOKENIZER: "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
    },
    megabytes=1535,
    licence="Apache 2.0",
)


class ImageEncoder:
    """Pixels to patch tokens. Any thread may call it."""

    def __init__(self, file: Path) -> None:
        embedding = read_module(file, "vision_model.embeddings")
        self._projection = embedding["patch_embedding.weight"].reshape(WIDTH, 3 * _PATCH**2).T
        positions = embedding["position_embedding.weight"].reshape(GRID**2, WIDTH)
        self._positions = positions + embedding["patch_embedding.bias"]
        self._norm = read_module(file, "vision_model.post_layernorm")
        self.transformer = Transformer(file, "vision_model.encoder.layers", WIDTH, _add_image_layer)
        self.encoder = Encoder(SIGLIP2, self.transformer, self.input_tokens)

    def embed(self, batch: Sequence[Array]) -> list[Array]:
        """Return GRID × GRID × WIDTH tokens for each photo, which never depend on the others."""
        encoded = self.encoder([self.input_tokens(pixels) for pixels in batch])
        return [self.output_tokens(each) for each in encoded]

    def input_tokens(self, pixels: Array) -> Array:
        """Return a token for each patch of RGB uint8 pixels of any size, squashed to a square."""
        from PIL import Image

        square = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        scaled = np.asarray(square, np.float32) / 127.5 - 1
        patches = scaled.reshape(GRID, _PATCH, GRID, _PATCH, 3).transpose(0, 2, 4, 1, 3)
        return patches.reshape(GRID**2, -1) @ self._projection + self._positions

    def output_tokens(self, encoded: Encoded) -> Array:
        return layer_norm(encoded.tokens, self._norm, _EPSILON).reshape(GRID, GRID, WIDTH)


class PoolingHead:
    """Patch tokens to a unit vector in the shared space. Any thread may call it."""

    def __init__(self, file: Path) -> None:
        from nmfexplorer.models.graph import Graph, submodule

        weights = read_module(file, "vision_model.head")
        query, key, value = weights["attention.in_proj_weight"].reshape(3, _HEADS, -1, WIDTH)
        query_bias, _, self._bias = weights["attention.in_proj_bias"].reshape(3, _HEADS, -1)
        # The query is a constant, so it folds into the keys and no token need be projected.
        probe = query @ weights["probe"].ravel() + query_bias
        self._scorers = np.einsum("hd,hdw->hw", probe, key) / (WIDTH // _HEADS) ** 0.5
        self._values = value.copy()
        graph = Graph(Precision.FLOAT32)
        mixed = graph.linear(graph.INPUT, submodule(weights, "attention.out_proj"))
        self._layer = graph.compile(_add_mlp(graph, mixed, weights, "layernorm"), WIDTH)

    def __call__(self, tokens: Array) -> Array:
        """`tokens` is n × WIDTH: all of a photo's, or those of one region. None give zeros."""
        if not len(tokens):
            return np.zeros(WIDTH, np.float32)
        tokens = np.asarray(tokens, np.float32)
        scores = self._scorers @ tokens.T
        shares = np.exp(scores - scores.max(1, keepdims=True))
        means = shares @ tokens / shares.sum(1, keepdims=True)
        mixed = (self._values @ means[..., None])[..., 0] + self._bias
        return unit(self._layer(mixed.reshape(1, WIDTH))[0])


class PatchHead:
    """Each patch token alone to a unit vector in the shared space. Any thread may call it.

    With one key the head's attention has nothing to weigh, so it is two dense layers in one.
    """

    def __init__(self, file: Path) -> None:
        from nmfexplorer.models.graph import Graph, submodule

        weights, values = read_module(file, "vision_model.head"), slice(-WIDTH, None)
        value, bias = (weights[f"attention.in_proj_{name}"][values] for name in ("weight", "bias"))
        out = submodule(weights, "attention.out_proj")
        both = {"weight": out["weight"] @ value, "bias": out["weight"] @ bias + out["bias"]}
        graph = Graph(Precision.INT8)
        output = _add_mlp(graph, graph.linear(graph.INPUT, both), weights, "layernorm")
        self._layer = graph.compile(output, WIDTH)

    def __call__(self, tokens: Array) -> Array:
        return unit(self._layer(np.asarray(tokens, np.float32)))


class TextEncoder:
    """A text to a unit vector in the shared space, on the processor. Any thread may call it."""

    def __init__(self, file: Path, precision: Precision = Precision.INT8) -> None:
        self._file = file
        with SIGLIP2.loading(tokens_file := SIGLIP2.path(_TOKENIZER)):
            self._tokenizer = ExcerptTokenizer(tokens_file)
        positions = read_module(file, "text_model.embeddings.position_embedding")["weight"]
        self._positions = positions.reshape(_TEXT_LENGTH, WIDTH)
        transformer = Transformer(file, "text_model.encoder.layers", WIDTH, _add_text_layer)
        self._layers = OnProcessor(transformer, precision)
        self._norm = read_module(file, "text_model.final_layer_norm")
        self._head = read_module(file, "text_model.head")

    def __call__(self, text: str) -> Array:
        """Case is ignored, and so is all after the first 63 tokens."""
        tokens = self._look_up(self.token_ids(text)) + self._positions
        last = layer_norm(self._layers(tokens).tokens[-1], self._norm, _EPSILON)
        return unit(self._head["weight"] @ last + self._head["bias"])

    def token_ids(self, text: str) -> list[int]:
        """Lower-cased, ended and padded, as the network was trained."""
        valid = text.lower().encode(errors="replace").decode()  # file names may hold surrogates
        ids = [*self._tokenizer(valid[:_MOST_CHARACTERS])[: _TEXT_LENGTH - 1], _END]
        return ids + [_PAD] * (_TEXT_LENGTH - len(ids))

    def _look_up(self, ids: list[int]) -> Array:
        with SIGLIP2.loading(self._file), mapped(self._file) as tensors:
            table = tensors.get_slice("text_model.embeddings.token_embedding.weight")
            rows = {each: table[each : each + 1] for each in set(ids)}
        return np.concatenate([rows[each] for each in ids], dtype=np.float32)


def _read_calibration(file: Path) -> tuple[float, float]:
    with mapped(file) as tensors:
        scale, bias = (tensors.get_tensor(name).item() for name in ("logit_scale", "logit_bias"))
    return float(np.exp(scale)), bias


image_encoder = SIGLIP2.loader(_FILE, ImageEncoder)
pooling_head = SIGLIP2.loader(_FILE, PoolingHead)
patch_head = SIGLIP2.loader(_FILE, PatchHead)
text_encoder = SIGLIP2.loader(_FILE, TextEncoder)
#: (scale, bias): scale × cosine + bias is the logit that a text is a photo's caption.
calibration = SIGLIP2.loader(_FILE, _read_calibration)


def _add_image_layer(graph: "Graph", tokens: str, weights: Arrays, number: int) -> str:
    # Over half of the error of 8 bits would come from the first layer.
    return _add_layer(graph, tokens, weights, delicate=number == 0)


def _add_text_layer(graph: "Graph", tokens: str, weights: Arrays, number: int) -> str:
    return _add_layer(graph, tokens, weights, delicate=False)


def _add_layer(graph: "Graph", tokens: str, weights: Arrays, delicate: bool) -> str:
    from nmfexplorer.models.graph import submodule

    def linear(source: str, name: str) -> str:
        return graph.linear(source, submodule(weights, f"self_attn.{name}_proj"), delicate=delicate)

    normal = graph.layer_norm(tokens, submodule(weights, "layer_norm1"), _EPSILON)
    mixed = graph.attention(*(linear(normal, name) for name in "qkv"), heads=_HEADS, width=WIDTH)
    attended = graph.residual(tokens, linear(mixed, "out"))
    return _add_mlp(graph, attended, weights, "layer_norm2", delicate)


def _add_mlp(
    graph: "Graph", tokens: str, weights: Arrays, norm: str, delicate: bool = False
) -> str:
    from nmfexplorer.models.graph import submodule

    normal = graph.layer_norm(tokens, submodule(weights, norm), _EPSILON)
    first, second = submodule(weights, "mlp.fc1"), submodule(weights, "mlp.fc2")
    hidden = graph.gelu(graph.linear(normal, first, delicate=delicate), "tanh")
    return graph.residual(tokens, graph.linear_by_token(hidden, second, delicate=delicate))

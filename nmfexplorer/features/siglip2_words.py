"""How SigLIP 2 reads the words in a photo's patches, and which captions suit that."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nmfexplorer.features.model import TextSpace
from nmfexplorer.models import siglip2
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.transformer import read_module
from nmfexplorer.runtime.arrays import Array

_CAPTIONS = "this is a photo of {}.", "a photo of a {}.", "{}", "a close-up photo of the {}."


class PatchHead:
    """Each patch token alone to a unit vector in the shared space. Any thread may call it.

    With one key the head's attention has nothing to weigh, so it is two dense layers in one.
    """

    def __init__(self, file: Path) -> None:
        from nmfexplorer.models.graph import Graph, submodule

        weights, values = read_module(file, "vision_model.head"), slice(-siglip2.WIDTH, None)
        value, bias = (weights[f"attention.in_proj_{name}"][values] for name in ("weight", "bias"))
        out = submodule(weights, "attention.out_proj")
        both = {"weight": out["weight"] @ value, "bias": out["weight"] @ bias + out["bias"]}
        graph = Graph(Precision.INT8)
        output = siglip2._add_mlp(graph, graph.linear(graph.INPUT, both), weights, "layernorm")
        self._layer = graph.compile(output, siglip2.WIDTH)

    def __call__(self, tokens: Array) -> Array:
        vectors = self._layer(np.asarray(tokens, np.float32))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


_patch_head = siglip2.SIGLIP2.loader(siglip2._FILE, PatchHead)


def for_patches(space: TextSpace) -> TextSpace:
    """Return SigLIP 2's space with its function for patches and its captions."""
    return replace(space, embed_patches=lambda tokens: _patch_head()(tokens), captions=_CAPTIONS)

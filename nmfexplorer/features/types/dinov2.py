"""Patch tokens of DINOv2-small, which tell objects apart far better than colour or SIFT."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nmfexplorer.collection.pixels import DECODED_SIDE
from nmfexplorer.features.model import Descriptors, FeatureType, Summary, on_grid, resize_to_cells
from nmfexplorer.models import dinov2
from nmfexplorer.models.encoder import batch_size
from nmfexplorer.runtime.arrays import Array

_MOST_PATCHES = 588  # 28 × 21 for a 4:3 photo
_MOST_ENLARGED = 1.5
_CLASS_TOKENS = 2  # of the last layers


def at_working_size(pixels: Array) -> Array:
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(dinov2.PATCH * (_MOST_PATCHES / area) ** 0.5, _MOST_ENLARGED)
    return resize_to_cells(pixels, scale, dinov2.PATCH)


def _extract(batch: Sequence[Array]) -> list[Descriptors]:
    resized = [at_working_size(pixels) for pixels in batch]
    return [_described(tokens) for tokens in dinov2.load().embed(resized)]


def _described(tokens: dinov2.Tokens) -> Descriptors:
    patches = tokens.patches / np.linalg.norm(tokens.patches, axis=-1, keepdims=True)
    return replace(on_grid(patches, cells_across=3), whole=tokens.classes[-_CLASS_TOKENS:])


def _summarise(found: Descriptors) -> Array:
    """Class tokens and patch statistics. Parts that vary little between photos get more weight."""
    patches = found.values
    # Patches with many like them count less, so that a small subject holds its own against sky.
    crowding = np.square(np.square(np.maximum(patches @ patches.T, 0))).sum(1)
    parts = (
        (0.45, found.whole[-1]),
        (0.8, found.whole[-2]),
        (0.65, (1 / crowding) @ patches),
        (2.2, np.concatenate([patches.max(0), patches.min(0)])),
        (1.5, patches.std(0)),
    )
    return np.concatenate([weight * part / (np.linalg.norm(part) or 1) for weight, part in parts])


FEATURE = FeatureType(
    "dinov2",
    "DINOv2",
    "A pretrained network's view of each patch. By far the best, and slower; needs one download.",
    lambda pixels: _extract([pixels])[0],
    extract_batch=_extract,
    batch_size=lambda: batch_size(dinov2.DINOV2),
    default_terms=1000,
    longest_side=DECODED_SIDE,
    stored_step=2.8,
    stored_rank=36,
    summary=Summary(6 * dinov2.WIDTH, _summarise, version=2),
    term_weight=0.6,
    networks=(dinov2.DINOV2,),
)

"""Patch tokens of DINOv2-small, which tell objects apart far better than colour or SIFT."""

from dataclasses import replace

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.features import dinov2
from nmfexplorer.features.descriptors import describe
from nmfexplorer.features.imaging import resize_to_cells
from nmfexplorer.features.model import Descriptors, FeatureType, Summary, on_grid
from nmfexplorer.runtime.arrays import Array

_PATCH = 14
_MOST_PATCHES = 588  # 28 × 21 for a 4:3 photo
_MOST_ENLARGED = 1.5
_CLASS_TOKENS = 4  # of the last layers, as in the linear evaluation of Oquab et al.


def _extract(pixels: Array) -> Descriptors:
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(_PATCH * (_MOST_PATCHES / area) ** 0.5, _MOST_ENLARGED)
    class_tokens, patches = dinov2.load().run(resize_to_cells(pixels, scale, _PATCH))
    patches /= np.linalg.norm(patches, axis=-1, keepdims=True)
    return replace(on_grid(patches, cells_across=3), whole=class_tokens[-_CLASS_TOKENS:])


def _summarise(photo: Photo) -> Array:
    found = describe(photo, "dinov2")
    parts = np.vstack([found.whole[-1], found.values.mean(0)])
    return 0.5 * (parts / np.linalg.norm(parts, axis=1, keepdims=True)).ravel()


FEATURE = FeatureType(
    version=1,
    default_terms=1000,
    longest_side=784,
    extract=_extract,
    summary=Summary(version=0, length=2 * 384, compute=_summarise),
    term_weight=0.35,
)

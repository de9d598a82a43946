"""The photo itself, made small, as in the experiments on faces by Lee and Seung and by Hoyer."""

from dataclasses import replace

from nmfexplorer.features.model import Descriptors, FeatureType, on_grid
from nmfexplorer.runtime.arrays import Array


def _extract(pixels: Array) -> Descriptors:
    mean_colour = on_grid(pixels.mean(axis=(0, 1), keepdims=True))
    return replace(mean_colour, whole=pixels)


FEATURE = FeatureType(
    "pixels",
    "Pixels",
    "Each whole photo at one small size, so a basis is a picture. For pictures that are lined up, "
    "such as faces or digits.",
    _extract,
    default_terms=4800,
    longest_side=96,
    as_picture=True,
)

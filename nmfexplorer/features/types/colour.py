"""The colour of each pixel, for pictures in which a colour stands for a thing."""

import cv2
import numpy as np

from nmfexplorer.collection.pixels import DECODED_SIDE
from nmfexplorer.features.dense import DenseFeatureType, sampled
from nmfexplorer.features.model import Descriptors, on_grid
from nmfexplorer.runtime.arrays import Array

_CELLS_ACROSS = 128
_MEDIAN_WINDOW = 9
#: A line stands out by this many times the picture's usual grain, or by this many levels.
_LINE_TO_GRAIN, _LINE_CONTRAST = 12, 40


def _colours(pixels: Array) -> Array:
    """Return CIE Lab, after a median filter that spares lines and dots which stand out."""
    smooth = cv2.medianBlur(pixels, _MEDIAN_WINDOW)
    offsets = cv2.absdiff(pixels, smooth)
    grain = float(np.percentile(offsets[::4, ::4].max(axis=2), 75))
    is_grain = cv2.inRange(offsets, (0,) * 3, (min(_LINE_TO_GRAIN * grain, _LINE_CONTRAST),) * 3)
    cleaned = cv2.copyTo(smooth, is_grain, pixels.copy())
    return cv2.cvtColor(cleaned * np.float32(1 / 255), cv2.COLOR_RGB2Lab)


def _extract(pixels: Array) -> Descriptors:
    scale = min(_CELLS_ACROSS / max(pixels.shape[:2]), 1)
    shape = tuple(max(round(side * scale), 1) for side in pixels.shape[:2])
    return on_grid(sampled(_colours(pixels), shape), cells_across=4)


FEATURE = DenseFeatureType(
    "colour",
    "Colour",
    "Colour alone, pixel by pixel: for stains, scans and maps. Needs no download.",
    _extract,
    describe_pixels=_colours,
    version=2,
    default_terms=200,
    longest_side=DECODED_SIDE,
)

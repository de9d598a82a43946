"""Lab colour and oriented gradient energy on a dense grid. Unlike SIFT, it sees sky and road."""

import cv2
import numpy as np

from nmfexplorer.features import appearance
from nmfexplorer.features.imaging import COLOUR_WEIGHTS, cell_means, resize_to_cells, to_lab
from nmfexplorer.features.model import Descriptors, FeatureType, Summary, on_grid
from nmfexplorer.runtime.arrays import Array

_SIDE = 320
_CELL = 8
_SCALES = 3


def _extract(pixels: Array) -> Descriptors:
    lab = to_lab(resize_to_cells(pixels, _SIDE / max(pixels.shape[:2]), _CELL))
    rows, columns = lab.shape[0] // _CELL, lab.shape[1] // _CELL
    channels: list[Array] = [cell_means(lab, rows, columns) * COLOUR_WEIGHTS]
    lightness = np.ascontiguousarray(lab[..., 0])
    for _ in range(_SCALES):
        energy = cell_means(_oriented_energy(lightness), rows, columns)
        channels.append(np.sqrt(cv2.GaussianBlur(energy, (3, 3), 0.6)))
        lightness = cv2.pyrDown(lightness)
    return on_grid(np.dstack(channels), cells_across=2)


def _oriented_energy(lightness: Array) -> Array:
    """The size of the slope along 0°, 45°, 90° and 135°."""
    dx = cv2.Sobel(lightness, cv2.CV_32F, 1, 0, scale=1 / 8)
    dy = cv2.Sobel(lightness, cv2.CV_32F, 0, 1, scale=1 / 8)
    return np.abs(cv2.merge([dx, (dx + dy) * 0.5**0.5, dy, (dx - dy) * 0.5**0.5]))


FEATURE = FeatureType(
    "colour-texture",
    "Colour-texture",
    "Colour and texture on a fine grid. Fast, and needs no download.",
    _extract,
    default_terms=500,
    longest_side=_SIDE,
    summary=Summary(appearance.LENGTH, appearance.appearance, longest_side=appearance.SIDE),
    term_weight=0.35,
)

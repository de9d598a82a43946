"""Lab colour and oriented gradient energy on a dense grid. Unlike SIFT, it sees sky and road."""

import cv2
import numpy as np

from nmfexplorer.features.model import (
    Descriptors,
    FeatureType,
    Summary,
    grid_positions,
    on_grid,
    resize_to_cells,
)
from nmfexplorer.runtime.arrays import Array

_SIDE = 320
_CELL = 8
_SCALES = 3
#: For L, a and b, so that colour and texture have a similar say in a distance.
_COLOUR_WEIGHTS = np.array([1 / 20, 1 / 7, 1 / 9], np.float32)

_SUMMARY_SIDE = 192
_SUMMARY_LENGTH = 861 + 861 + 741  # triangles of 41, 41 and 38 channels
_SUMMARY_CELL = 4
_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_CENTRE_WIDTH = 0.2  # of the window on the middle, where the subject tends to be
_VARIANCE_FLOOR = 3e-3
_TYPICAL_VARIANCE = 0.06
# These bring a typical squared distance between photos to 0.8, about half of it from the first.
_PATTERN_WEIGHT, _CENTRE_WEIGHT, _SHAPE_WEIGHT = 0.11, 0.065, 0.075


def _extract(pixels: Array) -> Descriptors:
    lab = _to_lab(resize_to_cells(pixels, _SIDE / max(pixels.shape[:2]), _CELL))
    rows, columns = lab.shape[0] // _CELL, lab.shape[1] // _CELL
    channels: list[Array] = [_cell_means(lab, rows, columns) * _COLOUR_WEIGHTS]
    lightness = np.ascontiguousarray(lab[..., 0])
    for _ in range(_SCALES):
        energy = _cell_means(_oriented_energy(lightness), rows, columns)
        channels.append(np.sqrt(cv2.GaussianBlur(energy, (3, 3), 0.6)))
        lightness = cv2.pyrDown(lightness)
    return on_grid(np.dstack(channels), cells_across=2)


def _oriented_energy(lightness: Array) -> Array:
    """Return the size of the slope along 0°, 45°, 90° and 135°."""
    dx = cv2.Sobel(lightness, cv2.CV_32F, 1, 0, scale=1 / 8)
    dy = cv2.Sobel(lightness, cv2.CV_32F, 0, 1, scale=1 / 8)
    return np.abs(cv2.merge([dx, (dx + dy) * 0.5**0.5, dy, (dx - dy) * 0.5**0.5]))


def _summarise(pixels: Array) -> Array:
    """Summarise a photo by region covariances of colour, texture and position (Tuzel et al. 2006).

    They record what goes with what, such as blue with smooth and high up.
    """
    scale = _SUMMARY_SIDE / max(pixels.shape[:2])
    lab = _to_lab(resize_to_cells(pixels, scale, _SUMMARY_CELL * 2 ** (_SCALES - 1)))
    rows, columns = lab.shape[0] // _SUMMARY_CELL, lab.shape[1] // _SUMMARY_CELL
    colour = _cell_means(lab, rows, columns) * _COLOUR_WEIGHTS
    textures = []
    for _ in range(_SCALES):
        textures.append(_texture(lab, rows, columns))
        lab = cv2.pyrDown(lab)
    # The same textures without their contrast.
    patterns = [3 * t / np.sqrt((t * t).sum(-1, keepdims=True) + 1) for t in textures]

    x, y = (grid_positions(rows, columns).astype(np.float32) - 0.5).T.reshape(2, rows, columns)
    place = np.dstack([3 * y, 4 * np.abs(x)])  # left and right are alike
    middle = np.exp(-(x * x + y * y) / (2 * _CENTRE_WIDTH**2))
    edges = patterns[1][..., : len(_ANGLES)]
    corners = [edges[:-2, :-2], edges[2:, :-2], edges[:-2, 2:], edges[2:, 2:]]
    return np.concatenate(
        [
            _PATTERN_WEIGHT * _log_covariance([colour, *patterns, place]),
            _CENTRE_WEIGHT * _log_covariance([colour, *textures, place], middle),
            _SHAPE_WEIGHT * _log_covariance([*corners, colour[:-2, :-2], colour[2:, 2:]]),
        ]
    )


def _texture(lab: Array, rows: int, columns: int) -> Array:
    """Return each cell's slopes in eight directions, dark and light spots, and colour edges."""
    dx = cv2.Sobel(lab, cv2.CV_32F, 1, 0, scale=1 / 8)
    dy = cv2.Sobel(lab, cv2.CV_32F, 0, 1, scale=1 / 8)
    slopes = np.dstack([dx[..., 0], dy[..., 0]]) @ _DIRECTIONS
    spots = cv2.Laplacian(np.ascontiguousarray(lab[..., 0]), cv2.CV_32F, scale=1 / 4)
    others = np.dstack([spots, -spots, np.sqrt(dx * dx + dy * dy)[..., 1:]])
    groups = slopes[..., :4], slopes[..., 4:], others  # OpenCV averages four channels at most
    return np.sqrt(np.dstack([_cell_means(np.maximum(g, 0), rows, columns) for g in groups]))


def _log_covariance(channels: list[Array], weights: Array | None = None) -> Array:
    """Return the matrix logarithm, flattened so that Euclidean distances are meaningful."""
    stack = np.dstack(channels)
    cells = stack.reshape(-1, stack.shape[-1])
    covariance = np.cov(cells.T, aweights=None if weights is None else weights.ravel(), bias=True)
    variances, axes = np.linalg.eigh(covariance)
    logarithm = (axes * np.log((variances.clip(0) + _VARIANCE_FLOOR) / _TYPICAL_VARIANCE)) @ axes.T
    row, column = np.triu_indices(len(logarithm))
    return logarithm[row, column] * np.where(row == column, 1, 2**0.5)


def _to_lab(pixels: Array) -> Array:
    """Convert to CIE Lab as floats: L from 0 to 100, a and b around 0."""
    return cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _cell_means(channels: Array, rows: int, columns: int) -> Array:
    return cv2.resize(channels, (columns, rows), interpolation=cv2.INTER_AREA)


FEATURE = FeatureType(
    "colour-texture",
    "Colour-texture",
    "Colour and texture on a fine grid. Fast, and needs no download.",
    _extract,
    default_terms=500,
    longest_side=_SIDE,
    summary=Summary(_SUMMARY_LENGTH, _summarise, longest_side=_SUMMARY_SIDE),
    term_weight=0.35,
)

"""A whole photo's look, as covariances of local colour, texture and place (Tuzel et al. 2006).

They record what goes with what, such as blue with smooth and high up, and need no vocabulary.
"""

import cv2
import numpy as np

from nmfexplorer.features.imaging import COLOUR_WEIGHTS, cell_means, resize_to_cells, to_lab
from nmfexplorer.features.model import grid_positions
from nmfexplorer.runtime.arrays import Array

SIDE = 192
LENGTH = 861 + 861 + 741  # triangles of 41, 41 and 38 channels
_CELL = 4
_SCALES = 3
_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_CENTRE_WIDTH = 0.2  # of the window on the middle, where the subject tends to be
_VARIANCE_FLOOR = 3e-3
_TYPICAL_VARIANCE = 0.06
# These bring a typical squared distance between photos to 0.8, about half of it from the first.
_PATTERN_WEIGHT, _CENTRE_WEIGHT, _SHAPE_WEIGHT = 0.11, 0.065, 0.075


def appearance(pixels: Array) -> Array:
    lab = to_lab(resize_to_cells(pixels, SIDE / max(pixels.shape[:2]), _CELL * 2 ** (_SCALES - 1)))
    rows, columns = lab.shape[0] // _CELL, lab.shape[1] // _CELL
    colour = cell_means(lab, rows, columns) * COLOUR_WEIGHTS
    textures = []
    for _ in range(_SCALES):
        textures.append(_texture(lab, rows, columns))
        lab = cv2.pyrDown(lab)
    patterns = [
        3 * t / np.sqrt((t * t).sum(-1, keepdims=True) + 1) for t in textures
    ]  # no contrast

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
    """For each cell: slopes in eight directions, dark and light spots, and edges of colour."""
    dx = cv2.Sobel(lab, cv2.CV_32F, 1, 0, scale=1 / 8)
    dy = cv2.Sobel(lab, cv2.CV_32F, 0, 1, scale=1 / 8)
    slopes = np.dstack([dx[..., 0], dy[..., 0]]) @ _DIRECTIONS
    spots = cv2.Laplacian(np.ascontiguousarray(lab[..., 0]), cv2.CV_32F, scale=1 / 4)
    others = np.dstack([spots, -spots, np.sqrt(dx * dx + dy * dy)[..., 1:]])
    groups = slopes[..., :4], slopes[..., 4:], others  # OpenCV averages four channels at most
    return np.sqrt(np.dstack([cell_means(np.maximum(g, 0), rows, columns) for g in groups]))


def _log_covariance(channels: list[Array], weights: Array | None = None) -> Array:
    """The matrix logarithm, flattened so that plain distances between covariances are sound."""
    stack = np.dstack(channels)
    cells = stack.reshape(-1, stack.shape[-1])
    covariance = np.cov(cells.T, aweights=None if weights is None else weights.ravel(), bias=True)
    variances, axes = np.linalg.eigh(covariance)
    logarithm = (axes * np.log((variances.clip(0) + _VARIANCE_FLOOR) / _TYPICAL_VARIANCE)) @ axes.T
    row, column = np.triu_indices(len(logarithm))
    return logarithm[row, column] * np.where(row == column, 1, 2**0.5)

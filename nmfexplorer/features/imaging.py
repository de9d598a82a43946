"""Small image operations that the feature types share."""

import cv2
import numpy as np

from nmfexplorer.runtime.arrays import Array

# The pool gives each core a photo; OpenCV's own threads would only compete with it.
cv2.setNumThreads(0)

#: For L, a and b, so that colour and texture have a similar say in a distance.
COLOUR_WEIGHTS = np.array([1 / 20, 1 / 7, 1 / 9], np.float32)


def resize_to_cells(pixels: Array, scale: float, cell: int) -> Array:
    """Scale a photo, then stretch it slightly so that whole cells cover it exactly."""
    rows, columns = (max(1, round(side * scale / cell)) * cell for side in pixels.shape[:2])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, (columns, rows), interpolation=method)


def to_lab(pixels: Array) -> Array:
    """CIE Lab as floats: L from 0 to 100, a and b around 0."""
    return cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def cell_means(channels: Array, rows: int, columns: int) -> Array:
    return cv2.resize(channels, (columns, rows), interpolation=cv2.INTER_AREA)

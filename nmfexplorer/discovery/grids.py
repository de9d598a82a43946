"""Small grids of pixels laid over a photo, and label maps on them."""

import numpy as np

from nmfexplorer.runtime.arrays import Array


def grid_shape(shape: tuple[int, ...], across: int) -> tuple[int, int]:
    """The (rows, columns) of an image scaled to `across` pixels along its longer side."""
    scale = across / max(shape[:2])
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def common_pieces(maps: Array) -> Array:
    """Number the pieces that none of the stacked label maps divides."""
    keys = np.zeros(maps.shape[1:], np.int64)
    for labels in maps:
        lowest, span = labels.min(), int(np.ptp(labels)) + 1
        if int(keys.max()) * span > 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * span + (labels - lowest)
    return np.unique(keys, return_inverse=True)[1]


def pixels_at(positions: Array, shape: tuple[int, ...]) -> Array:
    """The rows and the columns under x, y positions given as fractions."""
    return np.clip((positions[:, ::-1] * shape).astype(int), 0, np.subtract(shape, 1)).T

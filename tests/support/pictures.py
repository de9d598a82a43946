"""A smooth picture for testing the decoders, and how far another is from it."""

import numpy as np
from PIL import Image


def scene(seed=0):
    """64 rows × 96 columns × RGB."""
    coarse = np.random.default_rng(seed).integers(20, 236, (4, 6, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((96, 64), Image.Resampling.BILINEAR))


def distance(pixels, expected):
    """The largest difference, in levels."""
    assert pixels.shape[:2] == expected.shape[:2]
    return np.abs(pixels.astype(float) - np.atleast_3d(expected)).max()

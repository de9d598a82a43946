"""Painted maps, of which each pixel's class is known."""

import cv2
import numpy as np
from PIL import Image

SEA, LAND, WOOD, ROAD = range(4)
PALETTE = np.array([[170, 211, 223], [235, 225, 200], [173, 209, 158], [255, 255, 255]], np.uint8)


def field(random, shape, cells):
    return cv2.resize(
        random.normal(size=(cells, cells)), shape[::-1], interpolation=cv2.INTER_CUBIC
    )


def painted_map(seed, shape):
    """Return the classes of a map whose pale roads are two pixels wide."""
    random = np.random.default_rng(seed)
    truth = np.where(field(random, shape, 6) > 0.4, WOOD, LAND).astype(np.uint8)
    for _ in range(max(shape) // 40):
        start, end = (random.random((2, 2)) * shape[::-1]).astype(int).tolist()
        cv2.line(truth, start, end, ROAD, 2)
    truth[field(random, shape, 3) + random.normal() / 2 > 0.3] = SEA
    return truth


def folder_of(folder, pictures):
    folder.mkdir(exist_ok=True)
    for number, pixels in enumerate(pictures):
        Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(folder / f"{number:02}.png")
    return folder

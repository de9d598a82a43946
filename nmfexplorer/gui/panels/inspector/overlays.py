"""Drawing on a photo's pixels. Arrays in, arrays out, so any thread may call these."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.gui.kit.colour_bar import heat_colours
from nmfexplorer.runtime.arrays import Array

Colour = tuple[int, int, int]

_HIGHLIGHT = (255, 214, 64)
_MOST_KEYPOINTS = 3000


def heat(pixels: Array, strength: Array) -> Array:
    """Colour a photo by `strength`, from 0 to 1 at any size. Weak parts are grey and dim."""
    strength = cv2.resize(strength.astype(np.float32), pixels.shape[1::-1])
    grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(grey, 0.45, heat_colours(strength), 0.6, 0)


def outlined(pixels: Array, cells: Array) -> Array:
    """Draw a white line round the true `cells` of a grid over the photo."""
    shown, how = pixels.copy(), cv2.INTER_NEAREST_EXACT
    mask = cv2.resize(cells.astype(np.uint8), pixels.shape[1::-1], interpolation=how)
    _outline(shown, mask, (255, 255, 255))
    return shown


def heat_ramp() -> Array:
    """Return the colours that `heat` gives to mid grey, from 0 to 1."""
    return heat(np.full((1, 256, 3), 128, np.uint8), np.linspace(0, 1, 256)[None])[0]


def tinted(pixels: Array, regions: Iterable[tuple[Array, Colour]], opacity: float) -> Array:
    """Fill and outline each boolean mask, of the same size as `pixels`, in its colour."""
    paint, regions = pixels.copy(), list(regions)
    for mask, colour in regions:
        paint[mask] = colour
    shown = cv2.addWeighted(pixels, 1 - opacity, paint, opacity, 0)
    for mask, colour in regions:
        _outline(shown, mask, colour)
    return shown


def strongest(maps: Sequence[Array] | Array, shape: tuple[int, ...]) -> Array:
    """Return which of the small maps is highest at each pixel of `shape`, with smooth borders."""
    best, winner = np.zeros(shape[:2], np.float32), np.full(shape[:2], -1, np.int32)
    for number in np.unique(np.argmax(maps, axis=0)):
        large = cv2.resize(maps[number].astype(np.float32), shape[1::-1])
        winner[large > best] = number
        np.maximum(best, large, out=best)
    return winner


def keypoints(pixels: Array, located: LocatedTerms) -> Array:
    shown = pixels.copy()
    height, width = pixels.shape[:2]
    step = len(located.sizes) // _MOST_KEYPOINTS + 1
    for (x, y), size in zip(located.positions[::step], located.sizes[::step], strict=True):
        radius = max(round(size * max(height, width) / 8), 2)  # a mark, not the whole support
        cv2.circle(shown, (round(x * width), round(y * height)), radius, _HIGHLIGHT, 1, cv2.LINE_AA)
    return shown


def _outline(canvas: Array, mask: Array, colour: Colour) -> None:
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(canvas, contours, -1, colour, max(canvas.shape) // 300 + 1, cv2.LINE_AA)

"""A picture and its class mask, painted together from back to front."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from nmfexplorer.runtime.arrays import Array

WIDTH, HEIGHT = 420, 280
CLASSES = (
    *("void", "sky", "cloud", "sun", "mountain", "snow", "water", "sand", "grass", "flowers"),
    *("wheat", "tree", "cactus", "rock", "building", "house", "road", "car", "boat", "balloon"),
    "sheep",
)

Colour: TypeAlias = Sequence[float] | Array
_SUBPIXEL_BITS = 3


@functools.cache
def _noise_sheet(across: float, down: float) -> Array:
    """Fractal noise of unit spread, whose largest features measure `across` × `down` pixels."""
    rng = np.random.default_rng(0)
    width, height = 2 * WIDTH, 3 * HEIGHT
    sheet = np.zeros((height, width), np.float32)
    for octave in range(5):
        cell = np.maximum(np.array([down, across]) / 2**octave, 1)
        coarse = rng.standard_normal((np.array([height, width]) / cell + 2).astype(int), np.float32)
        sheet += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC) * 0.55**octave
    return sheet / sheet.std()


class Painting:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.pixels: Array = np.zeros((HEIGHT, WIDTH, 3), np.float32)
        self.classes: Array = np.zeros((HEIGHT, WIDTH), np.uint8)
        self.light: Array = np.ones(3, np.float32)  # tints all that is painted from now on
        self.sunset = False

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def vary(self, *colours: Colour, spread: float = 7) -> Array:
        """One of the colours, a little off."""
        colour = np.asarray(colours[self.rng.integers(len(colours))])
        shift = self.rng.normal(0, spread) + self.rng.normal(0, spread / 2, 3)
        return (colour + shift).astype(np.float32)

    def noise(self, across: float, down: float) -> Array:
        top, left = self.rng.integers(2 * HEIGHT), self.rng.integers(WIDTH)
        return _noise_sheet(across, down)[top : top + HEIGHT, left : left + WIDTH]

    def skyline(self, level: float, swing: float, length: float = 220) -> Array:
        """A wandering height for each column."""
        return level + swing * self.noise(length, length)[0]

    def below(self, line: Array | float) -> Array:
        rows = np.arange(HEIGHT, dtype=np.float32)[:, None]
        return np.broadcast_to(np.clip(rows - line, 0, 1).astype(np.float32), (HEIGHT, WIDTH))

    def paint(self, name: str, cover: Array, colour: Colour, shade: Array | None = None) -> None:
        """Lay a colour (or an image) over the picture; `shade` brightens or darkens it."""
        left, top, width, height = cv2.boundingRect((cover > 0.01).view(np.uint8))
        window = np.s_[top : top + height, left : left + width]
        self._blend(name, window, cover[window], colour, shade)

    def polygon(
        self, name: str, points: ArrayLike, colour: Colour, shade: Array | None = None
    ) -> None:
        corners = np.asarray(points, np.float32)
        left, top = np.maximum(corners.min(0) - 1, 0).astype(int)
        right, bottom = np.minimum(corners.max(0) + 2, (WIDTH, HEIGHT)).astype(int)
        if right <= left or bottom <= top:
            return
        cover = np.zeros((bottom - top, right - left), np.uint8)
        fixed = ((corners - (left, top)) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(cover, [fixed], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
        self._blend(name, np.s_[top:bottom, left:right], cover / np.float32(255), colour, shade)

    def _blend(
        self,
        name: str,
        window: tuple[slice, slice],
        cover: Array,
        colour: Colour,
        shade: Array | None,
    ) -> None:
        if not cover.size:
            return
        paint = np.asarray(colour, np.float32)
        paint = paint[window] if paint.ndim == 3 else paint
        strength = cover if shade is None else cover * (1 + shade[window])
        for channel, light in enumerate(self.light):  # whole planes are faster than broadcasting
            plane = self.pixels[(*window, channel)]
            plane[:] = plane * (1 - cover) + strength * (paint[..., channel] * light)
        self.classes[window][cover > 0.5] = CLASSES.index(name)


def gradient(top: float, bottom: float, upper: Colour, lower: Colour) -> Array:
    """An image that fades from one colour to the other between two rows."""
    share = np.clip((np.arange(HEIGHT) - top) / (bottom - top), 0, 1)[:, None, None]
    column = (np.asarray(upper) * (1 - share) + np.asarray(lower) * share).astype(np.float32)
    return np.broadcast_to(column, (HEIGHT, WIDTH, 3))


def box(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def oval(x: float, y: float, across: float, down: float, bumps: Array | float = 0) -> Array:
    """36 points; `bumps` moves each outwards by a share of the radius."""
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    reach = 1 + bumps
    return np.stack([x + across * reach * np.cos(angles), y + down * reach * np.sin(angles)], 1)

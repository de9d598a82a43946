"""Outlines given as an image in which each index or colour stands for a class."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from nmfexplorer.formats.images.pixels import open_image, orientation_of, oriented_size, upright
from nmfexplorer.formats.labels.outlines import (
    PhotoGeometry,
    Region,
    Size,
    frame_orientation,
    resampled,
    turned_upright,
)
from nmfexplorer.runtime.arrays import Array

_MAX_VALUES = 4096
# A speckled mask would otherwise need a whole array for each of thousands of specks.
_MAX_REGIONS = 500


@dataclass(frozen=True)
class ClassMask:
    file: Path
    labels: Mapping[int, str]  # by pixel value: an index, or a colour as 0xRRGGBB
    size: Size | None = None
    instances: bool = False  # each value is one object, connected or not
    orientation: int = 1

    def aligned_to(self, photo: PhotoGeometry) -> "ClassMask":
        size = self.size or (photo.width, photo.height)
        return replace(self, orientation=frame_orientation(size, photo))

    def regions(self, shape: tuple[int, int]) -> list[Region]:
        found = [
            (area, label, numbered, number)
            for label, numbered, areas in self._objects(shape)
            for number, area in enumerate(areas, 1)
        ]
        found.sort(key=lambda item: -item[0])
        return [Region(label, parts == number) for _, label, parts, number in found[:_MAX_REGIONS]]

    def areas(self, shape: tuple[int, int]) -> list[tuple[str, int]]:
        found = [(label, area) for label, _, areas in self._objects(shape) for area in areas]
        return sorted(found, key=lambda item: -item[1])

    def _objects(self, shape: tuple[int, int]) -> Iterator[tuple[str, Array, list[int]]]:
        """A label, an array that numbers its objects from 1, and their areas."""
        import cv2

        values = self._values(shape)
        if self.instances:
            for value, label in self.labels.items():
                if (mask := values == value).any():
                    yield label, mask, [int(mask.sum())]
            return
        for label in dict.fromkeys(self.labels.values()):
            masks = [values == value for value, name in self.labels.items() if name == label]
            mask = np.logical_or.reduce(masks).astype(np.uint8, order="C")
            _, numbered, statistics, _ = cv2.connectedComponentsWithStats(mask)
            yield label, numbered, statistics[1:, cv2.CC_STAT_AREA].tolist()

    def _values(self, shape: tuple[int, int]) -> Array:
        size = oriented_size((shape[1], shape[0]), self.orientation)
        with open_image(self.file) as image:
            image.load()
            values = resampled(np.asarray(_plain(upright(image, orientation_of(image)))), size)
        values = values.astype(np.int32)
        if values.ndim == 3:
            values = values[..., 0] << 16 | values[..., 1] << 8 | values[..., 2]
        return turned_upright(values, self.orientation)


def mask_values(file: Path) -> list[Any] | None:
    """The mask's size, and [pixel value, index or None, colour or None] for each value in it.

    None if there are too many values for a mask.
    """
    with open_image(file) as opened:
        opened.load()
        size, image = oriented_size(opened.size, orientation_of(opened)), _plain(opened)
        counted = image.getcolors(_MAX_VALUES)
        palette = image.getpalette() if image.mode == "P" else None
    if counted is None:
        return None
    return [size, [_described(value, palette) for _, value in counted]]


def colour_code(red: int, green: int, blue: int) -> int:
    return red << 16 | green << 8 | blue


def _described(value: Any, palette: list[int] | None) -> list[int | None]:
    if isinstance(value, tuple):
        colour = colour_code(*value[:3])
        return [colour, value[0] if value[0] == value[1] == value[2] else None, colour]
    if palette:
        return [value, value, colour_code(*[*palette[3 * value : 3 * value + 3], 0, 0, 0][:3])]
    return [value, value, colour_code(value, value, value) if value < 256 else None]


def _plain(image: Image.Image) -> Image.Image:
    if image.mode in ("P", "L", "RGB", "RGBA"):
        return image
    if image.mode.startswith(("I", "F")):
        return image.convert("I")
    return image.convert("L" if image.mode in ("1", "LA") else "RGB")

"""Outlines given as an image in which each index or colour stands for a class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nmfexplorer.formats.images.pixels import open_image, orientation_of, oriented_size
from nmfexplorer.formats.labels.mask_content import pixel_values, sharpened
from nmfexplorer.formats.labels.outlines import (
    PhotoGeometry,
    Region,
    Size,
    frame_orientation,
    resampled,
    turned_upright,
)
from nmfexplorer.runtime.arrays import Array

# A speckled mask would otherwise need a whole array for each of thousands of specks.
_MAX_REGIONS = 500


def colour_code(red: int, green: int, blue: int) -> int:
    return red << 16 | green << 8 | blue


@dataclass(frozen=True)
class ClassMask:
    file: Path
    labels: Mapping[int, str]  # by pixel value: an index, or a colour as 0xRRGGBB
    size: Size | None = None
    instances: bool = False  # each value is one object, connected or not
    orientation: int = 1
    solid: Sequence[int] = ()  # if edges are smoothed, the values that are not blends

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
            values = turned_upright(pixel_values(image)[0], orientation_of(image))
        values = resampled(values, size)
        if self.solid:
            values = sharpened(values, self.solid)
        return turned_upright(values, self.orientation)


@dataclass(frozen=True)
class JoinedMasks:
    """Several masks of one photo, each of one class or one object."""

    masks: tuple[ClassMask, ...]

    @property
    def size(self) -> Size | None:
        return self.masks[0].size

    def aligned_to(self, photo: PhotoGeometry) -> "JoinedMasks":
        return JoinedMasks(tuple(mask.aligned_to(photo) for mask in self.masks))

    def regions(self, shape: tuple[int, int]) -> list[Region]:
        regions = [region for mask in self.masks for region in mask.regions(shape)]
        return sorted(regions, key=lambda region: -region.mask.sum())[:_MAX_REGIONS]

    def areas(self, shape: tuple[int, int]) -> list[tuple[str, int]]:
        areas = [area for mask in self.masks for area in mask.areas(shape)]
        return sorted(areas, key=lambda item: -item[1])

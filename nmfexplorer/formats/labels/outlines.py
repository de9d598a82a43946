"""The true objects in a photo, whichever format they came from, and aligning them with it."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PIL import Image

from nmfexplorer.formats.images.pixels import oriented_size, upright
from nmfexplorer.runtime.arrays import Array

Size = tuple[int, int]  # width, height

_ASPECT_TOLERANCE = 0.03


@dataclass(frozen=True, eq=False)
class Region:
    """One true object: a boolean mask over the upright photo."""

    label: str
    mask: Array


class TrueOutlines(Protocol):
    """A photo's true objects, drawn on demand because masks are large."""

    def regions(self, shape: tuple[int, int]) -> list[Region]:
        """The objects at `shape` (rows, columns). In a class mask, each connected component."""

    def areas(self, shape: tuple[int, int]) -> list[tuple[str, int]]:
        """Each object's label and pixel count, without holding all the masks at once."""


class PhotoGeometry(Protocol):
    """A photo's upright size, and the EXIF orientation that makes it upright."""

    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    @property
    def orientation(self) -> int: ...


class RawOutlines(Protocol):
    """Outlines in the coordinates of their file, before their photo is known."""

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height of the image that they were drawn on, if the file says."""

    def aligned_to(self, photo: PhotoGeometry) -> TrueOutlines:
        """The outlines in the coordinates of the upright photo."""


def frame_orientation(size: Size, photo: PhotoGeometry) -> int:
    """Outlines are taken to be upright, unless their frame has the stored photo's shape."""
    lying_as_stored = (size[0] - size[1]) * (photo.width - photo.height) < 0
    return photo.orientation if lying_as_stored and photo.orientation >= 5 else 1


def has_same_aspect(size: Size, photo: PhotoGeometry) -> bool:
    """Whether outlines drawn at `size` need no more than turning and scaling."""
    width, height = oriented_size(size, frame_orientation(size, photo))
    return math.isclose(width * photo.height, height * photo.width, rel_tol=_ASPECT_TOLERANCE)


def resampled(values: Array, size: Size) -> Array:
    """The nearest value to the centre of each new pixel."""
    for axis, count in enumerate(size[::-1]):
        if count != values.shape[axis]:
            values = values.take(
                (2 * np.arange(count) + 1) * values.shape[axis] // (2 * count), axis
            )
    return values


def turned_upright(values: Array, orientation: int) -> Array:
    if orientation == 1:
        return values
    turned_values = np.array(upright(Image.fromarray(values.astype(np.int32)), orientation))
    return turned_values.astype(values.dtype)

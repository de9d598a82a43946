"""The true objects in a photo, whichever format they came from."""

from dataclasses import dataclass
from typing import Protocol

from nmfexplorer.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Region:
    """One true object: a boolean mask over the upright photo."""

    label: str
    mask: Array


class Outlines(Protocol):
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

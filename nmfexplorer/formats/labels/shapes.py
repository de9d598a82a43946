"""Outlines given as polygons, run lengths or small masks."""

import base64
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from PIL import Image

from nmfexplorer.formats.files import File, LabelError
from nmfexplorer.formats.images.openers import open_by_signature
from nmfexplorer.formats.images.pixels import oriented_size
from nmfexplorer.formats.labels.label_set import LabelEntry
from nmfexplorer.formats.labels.outlines import (
    PhotoGeometry,
    Region,
    Size,
    frame_orientation,
    resampled,
    turned_upright,
)
from nmfexplorer.formats.quiet import quiet_decoders
from nmfexplorer.keywords.keyword import distinct, fold, tidy
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.limits import MAX_PIXELS

UNKNOWN_ANGLE = "its box has an angle, which tools measure differently; export a polygon"

_NO_CLASS = {"", "void", "_background_", "__background__", "__ignore__"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_PEN_RADIUS = 5  # as labelme turns points and lines into masks


class Geometry(Protocol):
    def draw(self, frame: Size, size: Size) -> Array:
        """A boolean mask of `size`, for coordinates in an image of `frame`."""


@dataclass(frozen=True, eq=False, slots=True)
class Polygon:
    points: Array  # n × 2; the first pixel spans (0, 0) to (1, 1)

    def draw(self, frame: Size, size: Size) -> Array:
        from pycocotools import mask as rle

        # The rasteriser allocates for the whole perimeter, however far outside it runs.
        points = np.clip(np.divide(self.points, frame), -1, 2) * size
        (encoded,) = rle.frPyObjects([points.ravel().tolist()], size[1], size[0])
        return RunLengths(decode_runs(encoded["counts"].decode()), size).draw(size, size)

    def rotated(self, degrees: float, about: Array | None = None) -> "Polygon":
        """Return it turned clockwise on the screen, by default about the mean of its points."""
        if not degrees:
            return self
        about = self.points.mean(0) if about is None else about
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        return Polygon(about + (self.points - about) @ np.array([(cos, sin), (-sin, cos)]))


@dataclass(frozen=True, eq=False, slots=True)
class RunLengths:
    """COCO's run lengths: down the columns, starting with background."""

    lengths: Array
    size: Size

    def draw(self, frame: Size, size: Size) -> Array:
        flat = np.repeat(np.resize([False, True], len(self.lengths)), self.lengths)
        return resampled(flat.reshape(self.size).T, size)


@dataclass(frozen=True, eq=False, slots=True)
class MaskPatch:
    """A small mask with its top left corner."""

    mask: Array
    left: int
    top: int

    def draw(self, frame: Size, size: Size) -> Array:
        whole = Image.new("1", frame)
        whole.paste(Image.fromarray(self.mask), (self.left, self.top))
        return resampled(np.asarray(whole) != 0, size)


@dataclass(frozen=True, slots=True)
class Shape:
    """One labelled object: the union of its parts."""

    label: str
    parts: Sequence[Geometry]


@dataclass(frozen=True)
class ShapeOutlines:
    """The `Outlines` of a list of shapes, rasterised on demand."""

    shapes: Sequence[Shape]
    size: Size | None = None
    fractions: bool = False  # coordinates run from 0 to 1
    orientation: int = 1

    def aligned_to(self, photo: PhotoGeometry) -> "ShapeOutlines":
        size = self.size or (photo.width, photo.height)
        return replace(self, size=size, orientation=frame_orientation(size, photo))

    def regions(self, shape: tuple[int, int]) -> list[Region]:
        return list(self._regions(shape))

    def areas(self, shape: tuple[int, int]) -> list[tuple[str, int]]:
        return [(r.label, int(np.count_nonzero(r.mask))) for r in self._regions(shape)]

    def _regions(self, shape: tuple[int, int]) -> Iterator[Region]:
        size = oriented_size((shape[1], shape[0]), self.orientation)
        frame = (1, 1) if self.fractions else self.size or size
        for outline in self.shapes:
            mask = np.zeros(size[::-1], bool)
            for part in outline.parts:
                mask |= part.draw(frame, size)
            if mask.any():
                yield Region(outline.label, turned_upright(mask, self.orientation))


def outline_entry(
    names: Iterable[str],
    file: File,
    shapes: Iterable[Shape],
    size: Size | None = None,
    *,
    fractions: bool = False,
) -> LabelEntry:
    """The entry of an image with these shapes, whose labels can serve as its keywords.

    `size` is the width and height that they were drawn at, if the file says. With `fractions`,
    coordinates run from 0 to 1.
    """
    kept = [Shape(tidy(shape.label), shape.parts) for shape in shapes if is_class(shape.label)]
    drawn = [shape for shape in kept if shape.parts]
    return LabelEntry(
        tuple(filter(None, names)),
        file,
        keywords=distinct(shape.label for shape in kept),
        outlines=ShapeOutlines(drawn, size, fractions) if drawn else None,
    )


def grouped(members: Iterable[tuple[object, Shape]]) -> list[Shape]:
    """Join the shapes of one label and group into one object. The group None is no group."""
    objects: dict[tuple[str, str], list[Geometry]] = defaultdict(list)
    for position, (group, shape) in enumerate(members):
        key = f"shape {position}" if group is None else f"group {group}"
        objects[shape.label, key] += shape.parts
    return [Shape(label, parts) for (label, _), parts in objects.items()]


def decode_mask(encoded: str, mode: str) -> Array:
    """Return where a picture in base64 is not zero in the last channel of a Pillow `mode`."""
    try:
        with quiet_decoders(), open_by_signature(base64.b64decode(encoded)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError("past the limit on pixels")
            return np.asarray(image.convert(mode).getchannel(mode[-1])) > 0
    except (OSError, ValueError, SyntaxError) as error:
        raise LabelError(f"its mask cannot be read ({error}); draw it again") from None


def is_class(label: str) -> bool:
    return fold(label) not in _NO_CLASS


def required_label(value: Any) -> str:
    label = tidy("" if value is None else str(value))
    if not label:
        raise LabelError("it has no label; give it one")
    return label


def finite_number(value: Any) -> float:
    """Return a finite number. Text may have a decimal comma, unless that could mark thousands."""
    is_decimal = isinstance(value, str) and "," in value and not _THOUSANDS.fullmatch(value)
    try:
        result = float(value.replace(",", ".") if is_decimal else value)
    except (TypeError, ValueError):
        result = math.nan
    if not math.isfinite(result):
        raise LabelError(f"{str(value)[:40]!r} stands where a number should; correct it")
    return result


def coordinates(values: Any) -> Array:
    """n × 2, from pairs or from x, y, x, y, …"""
    try:
        points = np.asarray(values, float).reshape(-1, 2)
    except (TypeError, ValueError):
        points = np.array([math.nan])
    if not np.isfinite(points).all():
        raise LabelError(f"the points {str(values)[:40]}… are not pairs of numbers; correct them")
    return points


def rectangle(left: float, top: float, right: float, bottom: float) -> Polygon:
    return Polygon(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]))


def bounding_box(points: Array) -> Polygon:
    return rectangle(*points.min(0), *points.max(0))


def polygon(points: Array) -> Polygon:
    if len(points) < 3:
        raise LabelError("its polygon has fewer than three points; draw it again")
    return Polygon(points)


def ellipse(centre: Array, radii: Array | float) -> Polygon:
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    return Polygon(centre + radii * np.stack([np.cos(angles), np.sin(angles)], 1))


def dots(points: Array) -> list[Polygon]:
    return [ellipse(point, _PEN_RADIUS) for point in points]


def strokes(points: Array) -> list[Polygon]:
    """A line through the points, a pen wide."""
    parts = []
    for start, end in itertools.pairwise(points):
        angle = np.arctan2(*(end - start)[::-1])
        aside = _PEN_RADIUS * np.array([-np.sin(angle), np.cos(angle)])
        parts.append(Polygon(np.array([start + aside, end + aside, end - aside, start - aside])))
    return parts


def declared_size(width: Any, height: Any) -> Size | None:
    """None where a tool has left the size blank or at zero."""
    if not all(str(side or "").strip() for side in (width, height)):
        return None
    size = round(finite_number(width)), round(finite_number(height))
    return size if min(size) > 0 else None


def decode_runs(text: str) -> Array:
    """COCO's compressed counts. pycocotools does not check them, and trusts what it decodes."""
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - 48
    if not codes.size or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise LabelError("its run lengths are damaged; export it again")
    ends = np.flatnonzero(codes & 32 == 0)  # five bits to a character, the sixth saying "more"
    starts = np.r_[0, ends[:-1] + 1]
    shifts = 5 * (np.arange(codes.size) - np.repeat(starts, ends - starts + 1))
    runs = np.add.reduceat((codes & 31) << shifts, starts) - (
        (codes[ends] & 16) << shifts[ends] + 1
    )
    for first in (1, 2):  # later runs are stored as differences from the run before last
        runs[first::2] = np.cumsum(runs[first::2])
    return runs

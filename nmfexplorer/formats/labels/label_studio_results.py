"""The results in a Label Studio annotation, as shapes in fractions of the image."""

import itertools
import re
from dataclasses import dataclass

import numpy as np

from nmfexplorer.formats.files import LabelError
from nmfexplorer.formats.labels import shapes
from nmfexplorer.formats.labels.outlines import Size, resampled
from nmfexplorer.formats.labels.records import Record
from nmfexplorer.formats.labels.shapes import Geometry, Polygon, Shape, coordinates, finite_number
from nmfexplorer.keywords.keyword import SEPARATOR
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.limits import MAX_PIXELS

#: The fields that say where a region lies.
GEOMETRY = ("x", "y", "width", "height", "radiusX", "points", "vertices", "rle", "imageDataURL")

_CHANNELS = 4


def shapes_of(result: Record, size: Size | None) -> list[Shape]:
    """A choice is a shape with no parts. Choices about a labelled region only describe it."""
    labels = [label for key in result if key.endswith("labels") for label in result[key] or ()]
    labels = labels or [
        *(result.get("choices") or ()),
        *(SEPARATOR.join(path) for path in result.get("taxonomy") or ()),
    ]
    if result.get("type") == "relation" or "start" in result:  # the second marks a span of text
        return []
    parts = _parts(result, size)
    if parts and not labels:
        raise LabelError("it has no label; give it one")
    return [Shape(shapes.required_label(label), parts) for label in labels]


def _parts(result: Record, size: Size | None) -> list[Geometry]:
    if "rle" in result:
        return [_Brush.checked(result["rle"], size)]
    frame = np.array(size or (100, 100))

    def pixels(across: str, down: str) -> Array:
        return (
            np.array([finite_number(result.get(across)), finite_number(result.get(down))])
            * frame
            / 100
        )

    if "imageDataURL" in result:
        return [_Bitmask.checked(result["imageDataURL"])]
    if "vertices" in result:
        return [Polygon(part.points / frame) for part in _vector(result, frame)]
    if "points" in result:
        return [shapes.polygon(coordinates(result["points"]) / 100)]
    if "x" not in result:
        if kind := next((key for key in result if re.fullmatch(".+labels", key)), None):
            raise LabelError(f"its {kind} cannot be read; draw it as a polygon")
        return []
    origin = pixels("x", "y")  # a box's first corner or an ellipse's centre, about which it turns
    if "height" in result:
        drawn = shapes.rectangle(*origin, *(origin + pixels("width", "height")))
    elif "radiusX" in result:
        drawn = shapes.ellipse(origin, pixels("radiusX", "radiusY"))
    else:
        (drawn,) = shapes.dots(origin[None])
    return [
        Polygon(drawn.rotated(finite_number(result.get("rotation") or 0), origin).points / frame)
    ]


def _vector(result: Record, frame: Array) -> list[Polygon]:
    """Return a closed path as a polygon, and an open one as a line, in pixels."""
    vertices = result["vertices"]
    follows = (b.get("prevPointId") in (None, a.get("id")) for a, b in itertools.pairwise(vertices))
    if any(vertex.get("isBezier") for vertex in vertices) or not all(follows):
        raise LabelError("its curves or branches cannot be read; draw it as a polygon")
    points = coordinates([(each.get("x"), each.get("y")) for each in vertices]) * frame / 100
    if result.get("closed"):
        return [shapes.polygon(points)]
    return shapes.strokes(points) or shapes.dots(points)


@dataclass(frozen=True, eq=False, slots=True)
class _Bitmask:
    """A PNG of the whole image, transparent but for the region. It stays packed until drawn."""

    encoded: str

    @classmethod
    def checked(cls, address: str) -> "_Bitmask":
        encoded = address.rpartition(",")[2]
        shapes.decode_mask(encoded, "RGBA")
        return cls(encoded)

    def draw(self, frame: Size, size: Size) -> Array:
        return resampled(shapes.decode_mask(self.encoded, "RGBA"), size)


@dataclass(frozen=True, eq=False, slots=True)
class _Brush:
    """RGBA pixels, packed as runs of bits. They are unpacked only when drawn, as that is slow."""

    packed: bytes
    size: Size

    @classmethod
    def checked(cls, values: list[int], size: Size | None) -> "_Brush":
        area = size[0] * size[1] if size else 0
        valid = isinstance(values, list) and all(type(v) is int and 0 <= v < 256 for v in values)
        if not (size and valid and area <= MAX_PIXELS) or (
            int.from_bytes(values[:4]) != _CHANNELS * area
        ):
            raise LabelError("its brush strokes do not fit its size; export it again")
        return cls(bytes(values), size)

    def draw(self, frame: Size, size: Size) -> Array:
        bits, position = f"{int.from_bytes(self.packed):0{8 * len(self.packed)}b}", 0

        def take(count: int) -> int:
            nonlocal position
            position += count
            return int(bits[position - count : position] or "0", 2)

        total, word = take(32), take(5) + 1
        widths = [take(4) + 1 for _ in range(4)]
        painted, done = np.zeros(total // _CHANNELS, bool), 0
        while done < total and position < len(bits):
            repeated, length = take(1), take(widths[take(2)]) + 1
            for run in [length] if repeated else [1] * length:
                if take(word):  # only the last channel of each pixel, its opacity, counts
                    painted[done // _CHANNELS : (done + run) // _CHANNELS] = True
                done += run
        return resampled(painted.reshape(self.size[::-1]), size)

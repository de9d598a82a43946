"""CVAT for images: one XML file with the tags and shapes of many photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels import shapes
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.outlines import Size
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Geometry, Shape, coordinates, finite_number
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.limits import MAX_PIXELS


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    root = context.read_xml(file)
    if root.tag != "annotations":
        return
    images = root.findall("image[@name]")
    if not images:
        if root.find("track") is not None:
            raise LabelError("it holds CVAT's video tracks; export it as “CVAT for images”")
        return
    tags = {item.tag for image in images for item in image} - {"tag"}
    kind = LabelKind.OUTLINES if tags - {"box"} else LabelKind.BOXES if tags else LabelKind.TABLE
    source = LabelSet(file.path, "CVAT shapes and tags" if tags else "CVAT tags", kind)
    for image in images:
        context.progress.check()
        name, found = image.attrib["name"], []
        for item in image:
            try:
                shape = Shape(shapes.required_label(item.get("label")), _parts(item))
                group = item.get("group_id")
                found.append((None if group in ("", "0") else group, shape))
            except LabelError as error:
                source.problems.append(Problem(file.path, f"a {item.tag} of {name}: {error}"))
        size = shapes.declared_size(image.get("width"), image.get("height"))
        subset = f"{image.get('subset')}/{name}" if image.get("subset") else ""
        source.entries.append(
            shapes.outline_entry([subset, name], file, shapes.grouped(found), size)
        )
    yield source


def _parts(item: Element) -> Sequence[Geometry]:
    def numbers(*names: str) -> Array:
        return np.array([finite_number(item.get(name)) for name in names])

    angle = finite_number(item.get("rotation") or 0)
    match item.tag:
        case "tag":
            return []
        case "box":
            return [shapes.rectangle(*numbers("xtl", "ytl", "xbr", "ybr")).rotated(angle)]
        case "ellipse":
            return [shapes.ellipse(numbers("cx", "cy"), numbers("rx", "ry")).rotated(angle)]
        case "polygon":
            return [shapes.polygon(_points(item))]
        case "polyline":
            return shapes.strokes(_points(item))
        case "points":
            return shapes.dots(_points(item))
        case "skeleton":  # its box, as for a pose in other formats
            seen = [_points(each) for each in item.findall("points") if each.get("outside") != "1"]
            return [shapes.bounding_box(np.vstack(seen))] if seen else []
        case "cuboid":
            ends = [f"{corner}{face}" for corner in ("tl", "bl", "tr", "br") for face in "12"]
            return [shapes.bounding_box(np.array([numbers(f"x{end}", f"y{end}") for end in ends]))]
        case "mask":
            left, top, width, height = map(round, numbers("left", "top", "width", "height"))
            runs = np.array([round(finite_number(run)) for run in item.get("rle", "").split(",")])
            area = width * height
            if min(width, height, *runs) < 0 or area > MAX_PIXELS or runs.sum() != area:
                raise LabelError("its run lengths do not add up to its size; export it again")
            return [_Mask(runs, left, top, (height, width))]
    raise LabelError("this kind of shape is not known; draw it as a polygon")


def _points(item: Element) -> Array:
    return coordinates(item.get("points", "").strip("; ").replace(";", ",").split(","))


@dataclass(frozen=True, eq=False, slots=True)
class _Mask:
    """Run lengths along the rows of a box, starting with background."""

    runs: Array
    left: int
    top: int
    shape: tuple[int, int]

    def draw(self, frame: Size, size: Size) -> Array:
        mask = np.repeat(np.resize([False, True], len(self.runs)), self.runs).reshape(self.shape)
        return shapes.MaskPatch(mask, self.left, self.top).draw(frame, size)


CVAT = LabelFormat(
    "cvat",
    "CVAT XML",
    "The tags and shapes of many photos.",
    patterns=("*.xml",),
    read=read,
)

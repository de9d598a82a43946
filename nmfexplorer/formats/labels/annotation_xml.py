"""LabelMe XML and Pascal VOC, which share their root, `<annotation>`, and much else."""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import (
    UNKNOWN_ANGLE,
    Polygon,
    Shape,
    coordinates,
    declared_size,
    finite_number,
    outline_entry,
    rectangle,
    required_label,
)


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    root = context.read_xml(file)
    if root.tag != "annotation":
        return
    if root.find("size") is None and root.find("object/bndbox") is None:
        source = LabelSet("labelme-xml", "LabelMe XML outlines", LabelKind.OUTLINES)
        size = declared_size(root.findtext("imagesize/ncols"), root.findtext("imagesize/nrows"))
    else:
        source = LabelSet("voc", "Pascal VOC boxes", LabelKind.BOXES)
        size = declared_size(root.findtext("size/width"), root.findtext("size/height"))
    shapes = []
    for position, item in enumerate(root.findall("object"), 1):
        try:
            if _text(item, "deleted").lower() not in ("1", "true"):
                shapes.append(Shape(required_label(item.findtext("name")), [_outline(item)]))
        except LabelError as error:
            source.problems.append(Problem(file.path, f"object {position}: {error}"))
    written = "/".join(filter(None, [_text(root, "folder"), _text(root, "filename")]))
    source.entries.append(outline_entry([file.path[: -len(".xml")], written], file, shapes, size))
    yield source


def _outline(item: Element) -> Polygon:
    """Return an object's polygon, or else its box. Both formats count pixels from 1."""
    if (turned := item.find("robndbox")) is not None:
        return _turned_box(turned)
    points = [_numbers(point, "x", "y") for point in item.findall("polygon/pt")]
    # Roboflow's polygons are numbered: x1, y1, x2, y2 and so on.
    numbered = (each for each in item.findall("polygon/*") if re.fullmatch(r"[xy]\d+", each.tag))
    corners = coordinates(points or [finite_number(each.text) for each in numbered])
    if len(corners) >= 3:
        is_box = _text(item, "type") == "bounding_box"
        return Polygon(corners - 0.5).rotated(_cvat_rotation(item) if is_box else 0)
    # An object painted with LabelMe's scribble tool is given its box.
    box = next(iter(item.findall("bndbox") + item.findall("segm/box")), None)
    if box is None:
        raise LabelError("it has no box, and no polygon of three points or more; draw it again")
    if any(finite_number(each.text or 0) for each in item.iter("angle")):
        raise LabelError(UNKNOWN_ANGLE)
    left, top, right, bottom = _numbers(box, "xmin", "ymin", "xmax", "ymax")
    return rectangle(left - 1, top - 1, right, bottom).rotated(_cvat_rotation(item))


def _turned_box(box: Element) -> Polygon:
    """Return a `robndbox`: roLabelImg's centre, size and angle, or DIOR-R's four corners."""
    if box.find("cx") is None:
        corners = ("left_top", "right_top", "right_bottom", "left_bottom")
        return Polygon(np.array([_numbers(box, f"x_{each}", f"y_{each}") for each in corners]))
    x, y, width, height, radians = _numbers(box, "cx", "cy", "w", "h", "angle")
    upright = rectangle(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return upright.rotated(math.degrees(radians))


def _cvat_rotation(item: Element) -> float:
    """Return the degrees by which a box is turned, as CVAT writes that in either format."""
    listed = re.search(r"(?:^|, ?)rotation=([^,]+)", _text(item, "attributes"))
    element = item.findtext("attributes/attribute[name='rotation']/value")
    return finite_number(listed[1] if listed else element or 0)


def _numbers(element: Element, *tags: str) -> list[float]:
    return [finite_number(element.findtext(tag)) for tag in tags]


def _text(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


ANNOTATION_XML = LabelFormat(
    "annotation-xml",
    "LabelMe and Pascal VOC XML",
    "A file for each photo, with polygons or boxes.",
    patterns=("*.xml",),
    read=read,
)

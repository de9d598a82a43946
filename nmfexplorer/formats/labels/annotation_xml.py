"""LabelMe XML and Pascal VOC, which share their root, `<annotation>`, and much else."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import (
    Geometry,
    Polygon,
    Shape,
    declared_size,
    number,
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
                shapes.append(Shape(required_label(item.findtext("name")), _parts(item)))
        except LabelError as error:
            source.problems.append(Problem(file.path, f"object {position}: {error}"))
    written = "/".join(filter(None, [_text(root, "folder"), _text(root, "filename")]))
    source.entries.append(outline_entry([file.path[: -len(".xml")], written], file, shapes, size))
    yield source


def _parts(item: Element) -> list[Geometry]:
    """Both formats count pixels from 1."""
    corners = [
        (number(point.findtext("x")), number(point.findtext("y")))
        for point in item.findall("polygon/pt")
    ]
    if len(corners) >= 3:
        return [Polygon(np.array(corners) - 0.5)]
    # An object painted with LabelMe's scribble tool is given its box.
    box = next(iter(item.findall("bndbox") + item.findall("segm/box")), None)
    if box is None:
        raise LabelError("it has no box, and no polygon of three points or more; draw it again")
    left, top, right, bottom = (
        number(box.findtext(tag)) for tag in ("xmin", "ymin", "xmax", "ymax")
    )
    return [rectangle(left - 1, top - 1, right, bottom)]


def _text(element: Element, tag: str) -> str:
    return (element.findtext(tag) or "").strip()


ANNOTATION_XML = LabelFormat(
    "annotation-xml",
    "LabelMe and Pascal VOC XML",
    "A file for each photo, with polygons or boxes.",
    patterns=("*.xml",),
    read=read,
)

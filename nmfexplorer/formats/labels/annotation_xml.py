"""LabelMe XML and Pascal VOC, which share their root, `<annotation>`, and much else."""

from xml.etree.ElementTree import Element

import numpy as np

from nmfexplorer.formats.documents import LabelError
from nmfexplorer.formats.labels.shapes import (
    Part,
    Polygon,
    Shape,
    declared_size,
    drawn_entry,
    number,
    rectangle,
    required_label,
)
from nmfexplorer.formats.labels.sources import Context, Kind, Source
from nmfexplorer.formats.listing import File, Problem


def read(root: Element, file: File, context: Context) -> Source | None:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "annotation":
        return None
    if root.find("size") is None and root.find("object/bndbox") is None:
        source = Source("labelme-xml", "LabelMe XML outlines", Kind.OUTLINES)
        size = declared_size(root.findtext("imagesize/ncols"), root.findtext("imagesize/nrows"))
    else:
        source = Source("voc", "Pascal VOC boxes", Kind.BOXES)
        size = declared_size(root.findtext("size/width"), root.findtext("size/height"))
    shapes = []
    for position, item in enumerate(root.findall("object"), 1):
        try:
            if _text(item, "deleted").lower() not in ("1", "true"):
                shapes.append(Shape(required_label(item.findtext("name")), _parts(item)))
        except LabelError as error:
            source.problems.append(Problem(file.path, f"object {position}: {error}"))
    written = "/".join(filter(None, [_text(root, "folder"), _text(root, "filename")]))
    source.entries.append(drawn_entry([file.path[: -len(".xml")], written], file, shapes, size))
    return source


def _parts(item: Element) -> list[Part]:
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

"""The JSON files of labelme, the desktop tool: one for each photo."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import (
    Geometry,
    MaskPatch,
    Polygon,
    Shape,
    bounding_box,
    coordinates,
    declared_size,
    decode_mask,
    dots,
    ellipse,
    grouped,
    outline_entry,
    required_label,
    strokes,
)
from nmfexplorer.runtime.limits import MAX_PIXELS


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    document = context.read_json(file)
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        return
    source = LabelSet("labelme", "labelme JSON outlines", LabelKind.OUTLINES)
    members = []
    for position, record in enumerate(document["shapes"], 1):
        try:
            shape = Shape(required_label(record.get("label")), _parts(record))
            members.append((record.get("group_id"), shape))
        except LabelError as error:
            source.problems.append(Problem(file.path, f"shape {position}: {error}"))
    shapes = grouped(members)
    shapes += [Shape(flag, []) for flag, ticked in (document.get("flags") or {}).items() if ticked]
    names = [file.path[: -len(".json")], str(document.get("imagePath") or "")]
    size = declared_size(document.get("imageWidth"), document.get("imageHeight"))
    source.entries.append(outline_entry(names, file, shapes, size))
    yield source


def _parts(record: dict[str, Any]) -> Sequence[Geometry]:
    kind, points = record.get("shape_type") or "polygon", coordinates(record.get("points"))
    if kind in ("rectangle", "cuboid") and len(points) >= 2:
        return [bounding_box(points)]
    if kind == "circle" and len(points) == 2:
        return [ellipse(points[0], float(np.hypot(*(points[1] - points[0]))))]
    if kind in ("point", "points"):
        return dots(points)
    if kind in ("line", "linestrip"):
        return strokes(points)
    if kind == "mask" and len(points):
        left, top = points.min(0).clip(-MAX_PIXELS, MAX_PIXELS).astype(int).tolist()
        return [MaskPatch(decode_mask(record.get("mask") or "", "L"), left, top)]
    if len(points) < 3:
        raise LabelError(f"a {kind} cannot have {len(points)} points; draw it again")
    return [Polygon(points)]


LABELME = LabelFormat(
    "labelme",
    "labelme JSON",
    "A file for each photo, with shapes and flags.",
    patterns=("*.json",),
    read=read,
)

"""The JSON files of labelme, the desktop tool: one for each photo."""

import base64
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.images.openers import open_by_signature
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
    dots,
    ellipse,
    outline_entry,
    required_label,
    strokes,
)
from nmfexplorer.formats.quiet import quiet_decoders
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.limits import MAX_PIXELS


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    document = context.read_json(file)
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        return
    source = LabelSet("labelme", "labelme JSON outlines", LabelKind.OUTLINES)
    objects: dict[tuple[str, str], list[Geometry]] = defaultdict(list)
    for position, record in enumerate(document["shapes"], 1):
        group = record.get("group_id")
        key = f"shape {position}" if group is None else f"group {group}"
        try:
            label, parts = required_label(record.get("label")), _parts(record)
        except LabelError as error:
            source.problems.append(Problem(file.path, f"shape {position}: {error}"))
        else:
            objects[label, key] += parts
    shapes = [Shape(label, parts) for (label, _), parts in objects.items()]
    shapes += [Shape(flag, []) for flag, ticked in (document.get("flags") or {}).items() if ticked]
    names = [file.path[: -len(".json")], str(document.get("imagePath") or "")]
    size = declared_size(document.get("imageWidth"), document.get("imageHeight"))
    source.entries.append(outline_entry(names, file, shapes, size))
    yield source


def _parts(record: dict[str, Any]) -> Sequence[Geometry]:
    kind, points = record.get("shape_type") or "polygon", coordinates(record.get("points"))
    if kind == "rectangle" and len(points) >= 2:
        return [bounding_box(points)]
    if kind == "circle" and len(points) == 2:
        return [ellipse(points[0], float(np.hypot(*(points[1] - points[0]))))]
    if kind in ("point", "points"):
        return dots(points)
    if kind in ("line", "linestrip"):
        return strokes(points)
    if kind == "mask" and len(points):
        return [_patch(record.get("mask") or "", points.min(0))]
    if len(points) < 3:
        raise LabelError(f"a {kind} cannot have {len(points)} points; draw it again")
    return [Polygon(points)]


def _patch(encoded: str, corner: Array) -> MaskPatch:
    try:
        with quiet_decoders(), open_by_signature(base64.b64decode(encoded)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError("past the limit on pixels")
            mask = np.asarray(image.convert("L")) > 0
    except (OSError, ValueError, SyntaxError) as error:
        raise LabelError(f"its mask cannot be read ({error}); draw it again") from None
    left, top = corner.clip(-MAX_PIXELS, MAX_PIXELS).astype(int).tolist()
    return MaskPatch(mask, left, top)


LABELME = LabelFormat(
    "labelme",
    "labelme JSON",
    "A file for each photo, with shapes and flags.",
    patterns=("*.json",),
    read=read,
)

"""COCO JSON: polygons, both kinds of run lengths, boxes and panoptic masks."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.formats.labels.class_masks import ClassMask, colour_code
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.outlines import Size
from nmfexplorer.formats.labels.records import Record
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import (
    UNKNOWN_ANGLE,
    Geometry,
    Polygon,
    RunLengths,
    Shape,
    coordinates,
    declared_size,
    decode_runs,
    finite_number,
    outline_entry,
    rectangle,
    required_label,
)
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.runtime.limits import MAX_PIXELS


def is_coco(document: object) -> bool:
    """Return whether a JSON document has COCO's outermost fields."""
    return isinstance(document, dict) and {"images", "categories"} <= document.keys()


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    document = context.read_json(file)
    if not is_coco(document):
        return
    annotations = document.get("annotations") or []
    predicted = SOFTWARE in str(document.get("info")) or any(
        finite_number(record.get("score") or 1) != 1 for record in annotations
    )
    outlined = any(_has_outline(record) or "segments_info" in record for record in annotations)
    source = LabelSet(
        file.path,
        "COCO predictions" if predicted else "COCO outlines" if outlined else "COCO boxes",
        LabelKind.OUTLINES if outlined else LabelKind.BOXES,
        automatic=context.explicit or not predicted,
    )
    _CocoReader(document, file, source, context).add_entries()
    yield source


class _CocoReader:
    def __init__(
        self, document: Record, file: File, source: LabelSet, context: ReadContext
    ) -> None:
        self.document, self.file, self.source, self.context = document, file, source, context
        self.categories = {str(c["id"]): c["name"] for c in document["categories"]}

    def add_entries(self) -> None:
        by_image = defaultdict(list)
        for record in self.document.get("annotations") or []:
            by_image[str(record["image_id"])].append(record)
        images = {str(image["id"]): image for image in self.document["images"]}
        if len(images) < len(self.document["images"]):
            raise LabelError("two images have the same id; give each its own")
        for key, image in images.items():
            self.context.progress.check()
            self.source.entries.append(self._entry(image, by_image.pop(key, [])))
        for key in by_image:
            self._report(f"annotations refer to image {key}, which the file does not list")

    def _entry(self, image: Record, records: list[Record]) -> LabelEntry:
        name = str(image.get("file_name") or image["coco_url"])
        size = declared_size(image.get("width"), image.get("height"))
        if not self.context.names.find(name, self.file.folder).paths:
            return LabelEntry((name,), self.file)  # people often hold a part of a large set
        if records and "segments_info" in records[0]:
            return self._panoptic_entry(name, records[0], size)
        shapes = []
        for record in records:
            try:
                shapes.append(Shape(self._label(record), _parts(record)))
            except LabelError as error:
                self._report(f"annotation {record.get('id')} of {name}: {error}")
        return outline_entry([name], self.file, shapes, size)

    def _panoptic_entry(self, name: str, record: Record, size: Size | None) -> LabelEntry:
        labels = {
            colour_code(*int(segment["id"]).to_bytes(3, "little")): self._label(segment)
            for segment in record["segments_info"]
        }
        mask_name = PurePosixPath(record["file_name"]).name
        places = (self.file.file.with_suffix("") / mask_name, self.file.file.with_name(mask_name))
        mask = next((place for place in places if place.is_file()), None)
        if mask is None:
            self._report(f"the panoptic mask {mask_name} is missing")
        outlines = ClassMask(mask, labels, size, instances=True) if mask else None
        return LabelEntry((name,), self.file, keywords=distinct(labels.values()), outlines=outlines)

    def _label(self, record: Record) -> str:
        key = str(record.get("category_id"))
        if key not in self.categories:
            raise LabelError(f"category {key} is not listed; add it")
        return required_label(self.categories[key])

    def _report(self, reason: str) -> None:
        self.source.problems.append(Problem(self.file.path, reason))


def _has_outline(record: Record) -> bool:
    """Tools that draw only boxes leave `[]`, `[[]]` or empty run lengths."""
    segmentation = record.get("segmentation")
    if isinstance(segmentation, dict):
        return bool(segmentation.get("counts"))
    return any(segmentation) if isinstance(segmentation, list) else bool(segmentation)


def _parts(record: Record) -> list[Geometry]:
    if _has_outline(record):
        segmentation = record["segmentation"]
        if isinstance(segmentation, dict):
            return [_runs(segmentation)]
        rings = segmentation if isinstance(segmentation[0], list) else [segmentation]
        polygons = [points for points in map(coordinates, rings) if len(points) >= 3]
        if polygons:
            return [Polygon(points) for points in polygons]
        if not record.get("bbox"):
            raise LabelError("its polygon has fewer than three points; draw it again")
    if not record.get("bbox"):
        return []
    if len(record["bbox"]) == 5:
        raise LabelError(UNKNOWN_ANGLE)
    corner, extent = coordinates(record["bbox"])
    attributes = record.get("attributes")
    by_cvat = attributes.get("rotation") if isinstance(attributes, dict) else None
    degrees = finite_number(by_cvat or record.get("rotation") or 0)
    return [rectangle(*corner, *(corner + extent)).rotated(degrees)]


def _runs(segmentation: Record) -> RunLengths:
    height, width = (round(finite_number(side)) for side in segmentation["size"])
    if min(height, width) < 1 or height * width > MAX_PIXELS:
        raise LabelError(f"a mask of {width} × {height} is empty or past the limit; correct it")
    counts = segmentation["counts"]
    lengths = (
        decode_runs(counts) if isinstance(counts, str) else np.array(counts, np.int64, ndmin=1)
    )
    if (lengths < 0).any() or lengths.sum(dtype=float) != height * width:
        raise LabelError("its run lengths do not add up to its size; export it again")
    return RunLengths(lengths.ravel().astype(np.int32), (width, height))


COCO = LabelFormat(
    "coco",
    "COCO JSON",
    "Polygons, run lengths, boxes or panoptic masks of many photos.",
    patterns=("*.json",),
    read=read,
)

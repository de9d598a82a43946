"""YOLO: a text file for each photo, with a box or a polygon on each line."""

import re
from collections.abc import Iterator

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Polygon, Shape, coordinates, outline_entry, rectangle

_CLASS_LIST = re.compile(r".*\.ya?ml|.*\.names|_darknet\.labels|classes\.txt", re.IGNORECASE)
_FIRST_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+.\deE]+){4}")
_MAX_COORDINATE = 1.5  # coordinates are fractions, and overshoot a little


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    about_a_photo = "labels/" in file.path or context.names.find(file.path[:-4]).paths
    if about_a_photo and not _CLASS_LIST.fullmatch(file.name):
        text = context.read_text(file)
        if _FIRST_LINE.match(text):
            classes = context.nearest_companion(file, _CLASS_LIST, _class_names)
            yield _read(text, file, classes or {})


def _read(text: str, file: File, classes: dict[int, str]) -> LabelSet:
    source = LabelSet("yolo", "YOLO boxes and outlines", LabelKind.BOXES)
    shapes = []
    for line, content in enumerate(text.splitlines(), 1):
        try:
            shapes += [_shape(content.split(), classes)] if content.strip() else []
        except LabelError as error:
            source.problems.append(Problem(file.path, f"line {line}: {error}"))
    if not classes:
        source.warnings.append(
            "The YOLO classes are numbered, because no data.yaml or classes.txt names them."
        )
    source.entries.append(outline_entry([file.path[: -len(".txt")]], file, shapes, fractions=True))
    return source


def _shape(fields: list[str], classes: dict[int, str]) -> Shape:
    if not re.fullmatch(r"\d{1,9}(\.0*)?", fields[0]):
        raise LabelError(f"{fields[0]!r} is not a class number; correct it")
    index = int(float(fields[0]))
    if classes and index not in classes:
        raise LabelError(f"class {index} is not in the list of names; add it")
    points = coordinates(fields[1 : len(fields) - 1 + len(fields) % 2])  # less any confidence
    if len(points) < 2 or abs(points).max() > _MAX_COORDINATE:
        raise LabelError("a box needs four numbers, as fractions of the width and height")
    label = classes.get(index, f"class {index}")
    if len(points) > 2:
        return Shape(label, [Polygon(points)])
    centre, extent = points
    return Shape(label, [rectangle(*(centre - extent / 2), *(centre + extent / 2))])


def _class_names(file: File, context: ReadContext) -> dict[int, str]:
    if file.suffix not in (".yaml", ".yml"):
        return dict(enumerate(context.read_text(file).strip().splitlines()))
    document = context.read_yaml(file)
    names = document.get("names") if isinstance(document, dict) else None
    pairs = names.items() if isinstance(names, dict) else enumerate(names or [])
    return {int(index): name for index, name in pairs if isinstance(name, str)}


YOLO = LabelFormat(
    "yolo",
    "YOLO labels",
    "A text file for each photo, with boxes or polygons.",
    patterns=("*.txt",),
    read=read,
)

"""YOLO: a text file for each photo, with a box or a polygon on each line."""

import functools
import re
from collections.abc import Iterator, Sequence

from nmfexplorer.formats.documents import LabelError, read_text, read_yaml
from nmfexplorer.formats.labels.companions import Companions
from nmfexplorer.formats.labels.shapes import Polygon, Shape, coordinates, drawn_entry, rectangle
from nmfexplorer.formats.labels.sources import Context, Kind, Source, counted
from nmfexplorer.formats.listing import File, Problem

_CLASS_LIST = re.compile(r".*\.ya?ml|.*\.names|_darknet\.labels|classes\.txt", re.IGNORECASE)
_FIRST_LINE = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+.\deE]+){4}")
_FARTHEST = 1.5  # coordinates are fractions, and overshoot a little


def find(files: Sequence[File], context: Context) -> Iterator[Source]:
    lists = Companions(_CLASS_LIST, context)

    @functools.cache
    def classes_in(file: File) -> dict[int, str]:
        with context.reading(file):
            return _class_names(file)
        return {}

    def is_candidate(file: File) -> bool:
        about_a_photo = "labels/" in file.path or context.names.find(file.path[:-4]).paths
        return bool(about_a_photo) and not _CLASS_LIST.fullmatch(file.name)

    candidates = [file for file in files if file.suffix == ".txt" and is_candidate(file)]
    for file in counted(candidates, context.progress):
        with context.reading(file):
            text = read_text(file)
            if _FIRST_LINE.match(text):
                yield _read(text, file, next(filter(None, map(classes_in, lists.above(file))), {}))


def _read(text: str, file: File, classes: dict[int, str]) -> Source:
    source = Source("yolo", "YOLO boxes and outlines", Kind.BOXES)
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
    source.entries.append(drawn_entry([file.path[: -len(".txt")]], file, shapes, fractions=True))
    return source


def _shape(fields: list[str], classes: dict[int, str]) -> Shape:
    if not re.fullmatch(r"\d{1,9}(\.0*)?", fields[0]):
        raise LabelError(f"{fields[0]!r} is not a class number; correct it")
    index = int(float(fields[0]))
    if classes and index not in classes:
        raise LabelError(f"class {index} is not in the list of names; add it")
    points = coordinates(fields[1 : len(fields) - 1 + len(fields) % 2])  # less any confidence
    if len(points) < 2 or abs(points).max() > _FARTHEST:
        raise LabelError("a box needs four numbers, as fractions of the width and height")
    label = classes.get(index, f"class {index}")
    if len(points) > 2:
        return Shape(label, [Polygon(points)])
    centre, extent = points
    return Shape(label, [rectangle(*(centre - extent / 2), *(centre + extent / 2))])


def _class_names(file: File) -> dict[int, str]:
    if file.suffix not in (".yaml", ".yml"):
        return dict(enumerate(read_text(file).strip().splitlines()))
    document = read_yaml(file)
    names = document.get("names") if isinstance(document, dict) else None
    pairs = names.items() if isinstance(names, dict) else enumerate(names or [])
    return {int(index): name for index, name in pairs if isinstance(name, str)}

"""YOLO: a text file for each photo, with a box, a polygon or a pose on each line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.class_lists import CLASS_LIST, read_class_list
from nmfexplorer.formats.labels.context import Content, ReadContext
from nmfexplorer.formats.labels.label_set import KeywordEvidence, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Polygon, Shape, coordinates, outline_entry, rectangle

_YAML = re.compile(r".*\.ya?ml", re.IGNORECASE)
_COMMENT = re.compile(r"^#.*", re.MULTILINE)  # as `numpy.savetxt` writes a header
_MAX_COORDINATE = 1.5  # coordinates are fractions, and overshoot a little
_BOX = 5  # fields: the class, the centre and the size
_ORIENTED_BOX = 9


def read_all(files: Sequence[File], context: ReadContext) -> Iterator[LabelSet]:
    folders = defaultdict(list)
    for file in files:
        context.progress.check()
        if not context.may_hold(file, Content.YOLO):
            continue
        about_a_photo = "labels/" in file.path.lower() or context.names.find(file.path[:-4]).paths
        if about_a_photo and not CLASS_LIST.fullmatch(file.name):
            folders[file.folder].append(file)
    for members in folders.values():
        texts = {}
        for file in context.each(members, "Reading labels"):
            with context.reading(file):
                texts[file] = _COMMENT.sub("", context.read_text(file))
        if texts:
            yield _read_folder(texts, context)


def _class_number(field: str) -> int | None:
    """Return the class, which NumPy writes as `1.000e+00`, or None if the field is not one."""
    try:
        value = float(field)
    except ValueError:
        return None
    return int(value) if value.is_integer() and 0 <= value < 1e9 else None


def _read_folder(texts: dict[File, str], context: ReadContext) -> LabelSet:
    source = LabelSet("yolo", "YOLO boxes and outlines", LabelKind.BOXES)
    first = next(iter(texts))
    classes = context.nearest_companion(first, CLASS_LIST, read_class_list) or {}
    if not classes:
        source.warnings.append(
            "The YOLO classes are numbered, because no data.yaml or classes.txt names them."
        )
    pose = context.nearest_companion(first, _YAML, _pose_length)
    if not pose and (pose := _apparent_pose_length(list(texts.values()))):
        source.warnings.append(
            "The YOLO lines seem to hold a box and then keypoints, so only the boxes were read. "
            "To confirm that, give kpt_shape in data.yaml."
        )
    lengths = {len(line.split()) for text in texts.values() for line in text.splitlines()} - {0}
    if lengths == {_BOX + 1} and not context.explicit:  # as a detector saves its predictions
        source.evidence = KeywordEvidence.NONE
    if _BOX + 1 in lengths:
        source.warnings.append(
            "Some YOLO boxes end in a sixth number, which was not read. If it is a confidence, "
            "they are predictions; if it is an angle, export them with their four corners."
        )
    for file, text in texts.items():
        context.progress.check()
        shapes, faults = [], 0
        for line, fields in enumerate(map(str.split, text.splitlines()), 1):
            posed = pose and len(fields) in (pose, pose + 1)  # with or without a confidence
            try:
                shapes += [_shape(fields[:_BOX] if posed else fields, classes)] if fields else []
            except LabelError as error:
                source.problems.append(Problem(file.path, f"line {line}: {error}"))
                faults += 1
        if shapes or not faults:
            source.entries.append(outline_entry([file.path[:-4]], file, shapes, fractions=True))
    return source


def _shape(fields: list[str], classes: dict[int, str]) -> Shape:
    if (index := _class_number(fields[0])) is None:
        raise LabelError(f"{fields[0]!r} is not a class number; correct it")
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


def _pose_length(file: File, context: ReadContext) -> int | None:
    """The number of fields in a line, if the file declares keypoints."""
    document = context.read_yaml(file)
    if not isinstance(document, dict) or not document.get("kpt_shape"):
        return None
    keypoints, values = map(int, document["kpt_shape"])
    return _BOX + keypoints * values


def _apparent_pose_length(texts: list[str]) -> int | None:
    """Poses have lines of one length, and keypoints around the centre of their box."""
    lines = [
        fields for text in texts[:200] for fields in map(str.split, text.splitlines()) if fields
    ]
    try:
        table = np.array(lines, float)
    except ValueError:  # the lengths differ
        return None
    length, box, rest = table.shape[1], table[:, 1:_BOX], table[:, _BOX:]
    if rest.shape[1] < 3:
        return None
    if rest.shape[1] % 3 == 0 and np.isin(rest[:, 2::3], (0, 1, 2)).all():  # visibilities
        if length % 2 == 0 or (rest[:, 2::3] == 2).any():  # as no polygon has
            return length
        points = rest.reshape(len(table), -1, 3)[..., :2]
    elif length > _ORIENTED_BOX and length % 2:
        points = rest.reshape(len(table), -1, 2)
    else:
        return None
    # As shares of the box, from its centre. An unlabelled keypoint is at the origin.
    offsets = (points - box[:, None, :2]) / np.maximum(box[:, None, 2:], 1e-9)
    offsets = np.nan_to_num(offsets) * points.any(2, keepdims=True)
    inside = (abs(offsets) <= 0.55).all((1, 2)) & (box[:, :2] - box[:, 2:] / 2 > -0.01).all(1)
    around = (offsets.min(1) < -0.1).all(1) & (offsets.max(1) > 0.1).all(1)
    return length if inside.mean() > 0.9 and around.mean() > 0.5 else None


YOLO = LabelFormat(
    "yolo",
    "YOLO labels",
    "A text file for each photo, with boxes, polygons or poses.",
    patterns=("*.txt",),
    read_all=read_all,
)

"""Tables with a row for each box, as TensorFlow's detection tools and Roboflow write them."""

from collections import defaultdict
from collections.abc import Iterator

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels import shapes
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import KeywordEvidence, LabelKind, LabelSet
from nmfexplorer.formats.labels.records import read_records
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.sheets import SHEET_PATTERNS

_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    source = LabelSet(f"{file.path}#boxes", "Table of boxes", LabelKind.BOXES)
    found, sizes, largest = defaultdict(list), {}, 0.0
    for line, record in read_records(file, context, "filename", "class", *_SIDES):
        if not any(record[side] for side in _SIDES):
            continue  # a photo with nothing in it
        try:
            if shapes.finite_number(record.get("confidence") or record.get("score") or 1) != 1:
                source.evidence = (
                    KeywordEvidence.STATED if context.is_required(file) else KeywordEvidence.NONE
                )
            name, sides = (
                record["filename"],
                [shapes.finite_number(record[side]) for side in _SIDES],
            )
            sizes[name] = shapes.declared_size(record.get("width"), record.get("height"))
            if shapes.finite_number(record.get("angle") or record.get("rotation") or 0):
                raise LabelError(shapes.UNKNOWN_ANGLE)
            label = shapes.required_label(record["class"])
        except LabelError as error:
            source.problems.append(Problem(file.path, f"line {line}: {error}"))
        else:
            found[name].append(shapes.Shape(label, [shapes.rectangle(*sides)]))
            largest = max(largest, *sides)
    source.entries = [
        shapes.outline_entry([name], file, boxes, sizes[name], fractions=largest <= 1)
        for name, boxes in found.items()
        if name
    ]
    if source.entries or source.problems:
        yield source


BOX_TABLES = LabelFormat(
    "box-table",
    "tables of boxes",
    "The columns filename, class, xmin, ymin, xmax and ymax.",
    patterns=SHEET_PATTERNS,
    read=read,
    tabular=True,
    generic=True,  # so that it is also read as a table, for its keywords and split
)

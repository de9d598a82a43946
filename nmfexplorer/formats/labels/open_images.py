"""Open Images: a table with a row for each label or box, and another that names the classes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.records import read_records
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Shape, number, outline_entry, rectangle
from nmfexplorer.formats.sheets import read_small_table
from nmfexplorer.keywords.keyword import distinct

_DESCRIPTIONS = re.compile(r".*class-descriptions.*\.csv|classes\.csv", re.IGNORECASE)
_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    source = LabelSet(file.path, "Open Images labels")
    shapes: dict[str, list[Shape]] = {}
    predicted = defaultdict(list)
    names: dict[str, str] | None = None
    absent = set()
    for line, record in read_records(file, context, "imageid", "labelname"):
        if names is None:
            if not {"confidence", "xmin", "boxxmin"} & record.keys():
                return  # an ordinary table
            names = _nearest_names(file, context)
        image, code = str(record["imageid"]), str(record["labelname"])
        if image in absent or (image not in shapes and not context.names.find(image).paths):
            absent.add(image)  # people hold a small part of the set
            continue
        found, label = shapes.setdefault(image, []), names.get(code, code)
        if code not in names and code.startswith("/"):
            source.warnings = [f"{file.path} has codes that no class-descriptions.csv names."]
        try:
            confidence = number(record.get("confidence") or 1)  # 0 says that it is not there
            sides = [record.get(side) or record.get(f"box{side}") for side in _SIDES]
            if confidence == 1:
                found.append(Shape(label, [rectangle(*map(number, sides))] if any(sides) else []))
            elif confidence >= 0.5:
                predicted[image].append(label)
        except LabelError as error:
            source.problems.append(Problem(file.path, f"line {line}: {error}"))
    for image, found in shapes.items():
        entry = outline_entry([image], file, found, fractions=True)
        keywords = None if predicted and not found else entry.keywords
        suggestions = distinct(predicted.get(image, ()))
        source.entries.append(replace(entry, keywords=keywords, suggestions=suggestions))
    if absent:
        reason = f"{len(absent):,} of its images, such as {min(absent)}, are not in the collection"
        source.problems.append(Problem(file.path, reason))
    if any(entry.outlines for entry in source.entries):
        source.kind, source.description = LabelKind.BOXES, "Open Images boxes"
    elif predicted:
        source.kind, source.description = LabelKind.EXPORT, "Open Images machine labels"
    if names is not None:
        yield source


def _nearest_names(file: File, context: ReadContext) -> dict[str, str]:
    aside = File.at(file.file.parent.parent / "metadata" / file.name, context.root)  # FiftyOne's
    found = (context.nearest_companion(near, _DESCRIPTIONS, _names) for near in (file, aside))
    return next(filter(None, found), {})


def _names(file: File, context: ReadContext) -> dict[str, str]:
    return {
        row.cell(0): row.cell(1) for row in read_small_table(file, context.decoder) if row.cell(1)
    }


OPEN_IMAGES = LabelFormat(
    "open-images",
    "Open Images tables",
    "Verified labels or boxes, with classes named by codes.",
    patterns=("*.csv",),
    read=read,
)

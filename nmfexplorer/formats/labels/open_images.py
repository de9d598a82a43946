"""Open Images: a table with a row for each label or box, and another that names the classes."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelKind, LabelSet
from nmfexplorer.formats.labels.records import Record, read_records
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.shapes import Shape, finite_number, outline_entry, rectangle
from nmfexplorer.formats.sheets import SHEET_PATTERNS, read_small_table
from nmfexplorer.keywords.keyword import distinct

_DESCRIPTIONS = re.compile(r".*class-descriptions.*\.csv|classes\.csv", re.IGNORECASE)
_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    """Yield the labels, boxes or points of a table with Open Images' columns."""
    records = read_records(file, context, "imageid")
    if (first := next(records, None)) is None:
        return
    fields = first[1].keys()
    is_labelled = "labelname" in fields and {"confidence", "xmin", "boxxmin"} & fields
    if is_labelled or {"label", "estimatedyesno"} <= fields:
        yield _source(itertools.chain([first], records), file, context)
    elif "relationshiplabel" in fields:
        context.pass_over([file], "Open Images' relationships are not read")


def _source(
    records: Iterable[tuple[int | None, Record]], file: File, context: ReadContext
) -> LabelSet:
    source = LabelSet(file.path, "Open Images labels")
    names = _nearest_names(file, context)
    verified: dict[str, list[Shape]] = {}
    predicted: dict[str, list[str]] = {}
    absent = set()
    for line, record in records:
        image, code = record["imageid"], record.get("labelname") or record.get("label", "")
        if image in absent or (image not in verified and not context.names.find(image).paths):
            absent.add(image)  # people hold a small part of the set
            continue
        found, label = verified.setdefault(image, []), names.get(code) or record.get("textlabel")
        try:
            confidence = _confidence(record)
            if confidence >= 0.5 and not label and code.startswith("/"):
                source.warnings = [f"{file.path} has codes that no class-descriptions.csv names."]
            sides = [record.get(side, record.get(f"box{side}")) for side in _SIDES]
            if record.get("source", "").lower() == "machine" or confidence not in (0, 1):
                suggestions = predicted.setdefault(image, [])
                suggestions += [label or code] if confidence >= 0.5 else []
            elif confidence == 1:
                box = [rectangle(*map(finite_number, sides))] if any(sides) else []
                found.append(Shape(label or code, box))
        except LabelError as error:
            source.problems.append(Problem(file.path, f"line {line}: {error}"))
    for image, found in verified.items():
        entry = outline_entry([image], file, found, fractions=True)
        keywords = None if predicted and not found else entry.keywords
        suggested = distinct(predicted.get(image, ()))
        source.entries.append(replace(entry, keywords=keywords, suggestions=suggested))
    if absent:
        reason = f"{len(absent):,} of its images, such as {min(absent)}, are not in the collection"
        source.problems.append(Problem(file.path, reason))
    if any(entry.outlines for entry in source.entries):
        source.kind, source.description = LabelKind.BOXES, "Open Images boxes"
    elif predicted:
        source.kind, source.description = LabelKind.EXPORT, "Open Images machine labels"
    return source


def _confidence(record: Record) -> float:
    """Return 1 if people saw the thing, 0 if they did not or were unsure, or a machine's score."""
    if "estimatedyesno" in record:
        return float(record["estimatedyesno"].lower() == "yes")
    return finite_number(record.get("confidence", 1))


def _nearest_names(file: File, context: ReadContext) -> dict[str, str]:
    aside = File.at(file.file.parent.parent / "metadata" / file.name, context.root)  # FiftyOne's
    found = (context.nearest_companion(near, _DESCRIPTIONS, _names) for near in (file, aside))
    return next(filter(None, found), {})


def _names(file: File, context: ReadContext) -> dict[str, str]:
    """Return each code's name. A code starts with a slash, in whichever column it is."""
    pairs = (row.cells[:2] for row in read_small_table(file, context.decoder) if row.cell(1))
    return dict((b, a) if b.startswith("/") else (a, b) for a, b in pairs)


OPEN_IMAGES = LabelFormat(
    "open-images",
    "Open Images tables",
    "Verified labels or boxes, with classes named by codes.",
    patterns=SHEET_PATTERNS,
    read=read,
    tabular=True,
)

"""Recognising each kind of file that we write, or that release 1 wrote, by its content."""

import codecs
import csv
import io
import re
import zipfile
from collections.abc import Callable
from typing import BinaryIO, TypeAlias

from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.formats.metadata import exiftool_table
from nmfexplorer.formats.sheets import split_keywords

Signature: TypeAlias = Callable[[BinaryIO], bool]

KEYWORD_COLUMNS = ["image", "keywords", "confidences", "source"]
RESULT_COLUMNS = [
    *("method", "rank", "sparseness", "neighbours", "repeats"),
    *("precision", "recall", "e_ns", "e_ns_std"),
]
CLAIM_COLUMNS = ["claim", "verdict", "evidence"]
# Not "image" and "keywords": in a collection's folder, that would be read as its labels.
GALLERY_COLUMNS = ["Example", "Given by", "Result"]
_CONTRAST = ["inside", "outside", "effect", "low", "high", "threshold", "sentence"]
AUDIT_COLUMNS = {
    "associations": ["basis", "name", "group", *_CONTRAST],
    "differences": ["basis", "name", "group", "other", "within", *_CONTRAST],
    "shortcuts": [
        *("basis", "name", "group", "accuracy", "test_accuracy", "test_inside", "test_outside"),
        *("verdict", *_CONTRAST),
    ],
    "doubtful": ["doubt", "score", "doubted", "instead", "where"],
    "leaks": ["leak", "where"],
}
COCO_DESCRIPTION = f"Top-ranked segments of each basis, from {SOFTWARE}"

_HEAD_BYTES = 65_536
_CELL_LINE = re.compile(rb'^\["[0-9a-f]{32}", \[', re.MULTILINE)
_FIRST_CELL_CUT_SHORT = re.compile(rb'(\r?\n(\[("[0-9a-f]{0,32}(",? ?)?)?)?)+')
_MATRIX_MEMBERS = (
    ["paths", "W", "H", "V"],
    ["paths", "W", "H", "V_data", "V_indices", "V_indptr", "V_shape"],
)


def is_keyword_table(stream: BinaryIO) -> bool:
    return _is_keyword_table(stream, ("confirmed", "predicted"))


def is_prediction_table(stream: BinaryIO) -> bool:
    """Return whether a file is a keyword table in which no line is confirmed."""
    return _is_keyword_table(stream, ("predicted",))


def is_exiftool_table(stream: BinaryIO) -> bool:
    return stream.read(_HEAD_BYTES).startswith(",".join(exiftool_table.FIRST_COLUMNS).encode())


def is_exiftool_arguments(stream: BinaryIO) -> bool:
    return stream.read(_HEAD_BYTES).startswith(exiftool_table.FIRST_LINE.encode())


def is_score_table(stream: BinaryIO) -> bool:
    """Return whether a file is the table of a sweep, of a chart, or of a paper's exhibit."""
    header, _ = _table(stream)
    measures = header[:1] == ["Group"] and any(name.endswith(" published std") for name in header)
    results = header[: len(RESULT_COLUMNS)] == RESULT_COLUMNS
    return measures or results or header in (CLAIM_COLUMNS, GALLERY_COLUMNS)


def is_audit_table(stream: BinaryIO) -> bool:
    return _table(stream)[0] in AUDIT_COLUMNS.values()


def is_picture(stream: BinaryIO) -> bool:
    """Return whether a file is one of our montages or charts, as PNG, PDF or SVG."""
    head = stream.read(_HEAD_BYTES)
    if head.startswith(b"\x89PNG"):
        text = f"Software\0{SOFTWARE}".encode()
        return len(text).to_bytes(4) + b"tEXt" + text in head
    if head.startswith(b"%PDF"):  # Qt names the creator at the start, and Matplotlib at the end
        names = SOFTWARE.encode(), codecs.BOM_UTF16_BE + SOFTWARE.encode("utf-16-be")
        content = head + stream.read()
        return any(b"/Creator (%b)" % name in content for name in names)
    creator = rf"<svg .*(<cc:Agent>\s*<dc:title>|<desc>){SOFTWARE}</".encode()
    return re.search(creator, head[:2048], re.DOTALL) is not None


def is_report(stream: BinaryIO) -> bool:
    head = stream.read(_HEAD_BYTES)
    return f" · {SOFTWARE}</title>".encode() in head and b"color-scheme: light dark" in head


def is_segment_file(stream: BinaryIO) -> bool:
    start = f'{{"info": {{"description": "{COCO_DESCRIPTION}"}}'.encode()
    return stream.read(len(start)) == start


def is_matrix_file(stream: BinaryIO) -> bool:
    try:
        members = zipfile.ZipFile(stream).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False
    names = [member.filename.removesuffix(".npy") for member in members]
    names = [name for name in names if name != "numbers"]  # which only some have
    return names in _MATRIX_MEMBERS and members[0].compress_type == zipfile.ZIP_DEFLATED


def is_cell_file(stream: BinaryIO) -> bool:
    head = stream.read(_HEAD_BYTES)
    return bool(_CELL_LINE.search(head) or _FIRST_CELL_CUT_SHORT.fullmatch(head))


def _is_keyword_table(stream: BinaryIO, sources: tuple[str, ...]) -> bool:
    """Return whether a file is a keyword table as we wrote it.

    Confidences that no longer match their keywords show that a line was edited.
    """
    header, lines = _table(stream)
    return header == KEYWORD_COLUMNS and all(
        source in sources
        and (
            not confidences
            or (source == "predicted" and confidences.count(";") + 1 == len(split_keywords(words)))
        )
        for _, words, confidences, source in lines
    )


def _table(stream: BinaryIO) -> tuple[list[str], list[list[str]]]:
    """Return the header and the other lines, or nothing unless they are all equally wide."""
    reader = csv.reader(io.TextIOWrapper(stream, encoding="utf-8-sig", newline=""))
    lines: list[list[str]] = []
    try:
        for line in filter(None, reader):
            if lines and len(line) != len(lines[0]):
                return [], []
            lines.append(line)
    except (csv.Error, UnicodeDecodeError):
        return [], []
    return (lines[0], lines[1:]) if lines else ([], [])

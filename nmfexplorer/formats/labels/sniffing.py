"""Judging a text file by its first lines. Some data sets have thousands that are no labels."""

import re
from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.formats.file_cache import map_files_cached
from nmfexplorer.formats.files import File, LabelError, read_start
from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES
from nmfexplorer.formats.labels.context import Content, ReadContext
from nmfexplorer.formats.labels.names import PhotoNames
from nmfexplorer.formats.labels.table_layout import may_head_photos
from nmfexplorer.formats.sheets import TEXT_SUFFIXES, unguard
from nmfexplorer.formats.text import decode
from nmfexplorer.runtime.cache import fingerprint

_VERSION = 1
_FIRST_BYTES = 8192
_LINES_JUDGED = 30
_CELLS_JUDGED = 60
_LONGEST_NAME = 250
_WIDEST_BOX = 6  # fields
_NARROWEST_GRID = 16
_NUMERALS = str.maketrans("", "", "0123456789.+-eE \t\r\n,;")
_IMAGE_NAME = re.compile(rf"\.({'|'.join(s[1:] for s in sorted(PHOTO_SUFFIXES))})\b")
_YOLO_LINE = re.compile(r"\d[-+.\deE]*([ \t]+[-+.\deE]+){4,}")
_FRACTION = re.compile(r"\.0*[1-9]|[eE]-")


def sniff(files: Sequence[File], context: ReadContext) -> dict[str, Content]:
    """Return what each text file holds, by path. Verdicts are cached until the photos change."""
    texts = [file for file in files if file.suffix in TEXT_SUFFIXES]
    if not texts:
        return {}
    photos = "\n".join(context.names).encode(errors="replace")
    key = fingerprint("contents", _VERSION, str(context.root), context.explicit, photos)
    verdicts = map_files_cached(
        lambda file: _judge(file, context.names), texts, key, context.progress, "Reading labels"
    )
    pairs = zip(texts, verdicts, strict=True)
    return {file.path: Content(verdict) for file, verdict in pairs if isinstance(verdict, int)}


def _judge(file: Path, names: PhotoNames) -> Content | str:
    """Return the verdict on one file, or why it cannot be read."""
    try:
        start = read_start(File(file.name, str(file)), _FIRST_BYTES)
    except (LabelError, OSError) as error:
        return str(error)
    text = decode(start)
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    whole_lines = lines if len(start) < _FIRST_BYTES else lines[:-1] or lines
    if _is_yolo([line for line in whole_lines[:_LINES_JUDGED] if not line.startswith("#")]):
        return Content.YOLO
    letters = len(text.replace("nan", "").translate(_NUMERALS))
    # The header of a table with a column for each keyword may fill all that was read.
    is_cut_short = len(start) == _FIRST_BYTES and len(lines) < 3
    if not lines or (letters and (is_cut_short or _mentions_photos(text, lines, names))):
        return Content.TABLE
    return Content.NUMBERS if 20 * letters < len(text) else Content.TEXT


def _mentions_photos(text: str, lines: list[str], names: PhotoNames) -> bool:
    """Return whether the text has a file name, a header for a column of them, or a photo's stem."""
    if _IMAGE_NAME.search(text.lower()):
        return True
    worded = (line for line in lines[:_LINES_JUDGED] if line.translate(_NUMERALS))
    cells = (cell.strip() for line in worded for cell in re.split('[,;\t|"]', line))
    short = [cell for cell in cells if 0 < len(cell) <= _LONGEST_NAME]
    return any(map(may_head_photos, short)) or any(
        names.find(unguard(cell)).paths for cell in short[:_CELLS_JUDGED]
    )


def _is_yolo(lines: list[str]) -> bool:
    """Return whether the lines hold a class and then fractions, and are no grid of classes."""
    if not lines or not _YOLO_LINE.fullmatch(lines[0]):
        return False
    rows = [line.split() for line in lines[:3]]
    try:
        numbers = [float(field) for field in rows[0]]
    except ValueError:
        return False
    if not numbers[0].is_integer():
        return False
    if len(numbers) <= _WIDEST_BOX:
        return True
    is_wide_grid = len(numbers) >= _NARROWEST_GRID and len(set(map(len, rows))) == 1
    if is_wide_grid and max(map(abs, numbers[1:])) > 2:  # a keypoint's visibility is at most 2
        return False
    return any(map(_FRACTION.search, lines)) or (len(lines) < 3 and not is_wide_grid)

"""Telling grids of numbers from their first lines. Some data sets have thousands of large ones."""

import re
from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.formats.file_cache import map_files_cached
from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.runtime.cache import fingerprint

#: Finds a number that is not whole.
FRACTION = re.compile(r"\.0*[1-9]|[eE]-")

_VERSION = 1
_SUFFIXES = (".txt", ".csv", ".tsv")
_ROWS_JUDGED = 3
_LONGEST_ROW = 1 << 18
_NARROWEST = 16  # so wider than a box
_NUMERALS = b"0123456789.+-eEnaif \t\r\n,;"  # with `nan` and `inf`
_TO_SPACES = bytes.maketrans(b",;", b"  ")


def find_grids(files: Sequence[File], context: ReadContext) -> set[str]:
    """Return the paths of the files that are grids. The verdicts are cached."""
    texts = [file for file in files if file.suffix in _SUFFIXES]
    if not texts:
        return set()
    key = fingerprint("grids", _VERSION, str(context.root), context.explicit)
    verdicts = map_files_cached(_is_grid, texts, key, context.progress, "Reading labels")
    return {file.path for file, verdict in zip(texts, verdicts, strict=True) if verdict is True}


def _is_grid(file: Path) -> bool | str:
    """Return whether the file starts with equally long rows of numbers, or why it is unreadable."""
    try:
        with file.open("rb") as stream:
            lines = [stream.readline(_LONGEST_ROW) for _ in range(_ROWS_JUDGED)]
    except OSError as error:
        return str(error)
    if any(line.translate(None, _NUMERALS) for line in lines):
        return False
    rows = [line.translate(_TO_SPACES).split() for line in lines]
    widths = set(map(len, rows))
    return len(widths) == 1 and min(widths) >= _NARROWEST and not all(map(_may_be_yolo, rows))


def _may_be_yolo(row: list[bytes]) -> bool:
    """Return whether the row is a class and then fractions, like a polygon or a pose."""
    if not FRACTION.search(b" ".join(row).decode()):
        return False
    try:
        return float(row[0]).is_integer() and all(abs(float(field)) <= 2 for field in row[1:])
    except ValueError:
        return False

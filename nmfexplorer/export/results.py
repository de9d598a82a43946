"""Scores as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.formats.cells import guard
from nmfexplorer.runtime.files import replacing

_FIRST_COLUMNS = (
    *("method", "rank", "sparseness", "neighbours", "repeats"),
    *("precision", "recall", "e_ns", "e_ns_std"),
)


def write_results(path: Path, results: Iterable[Result]) -> None:
    """A line for each result. A setting that its method does not read is left empty."""
    rows = [result.row() for result in results]
    columns = list(dict.fromkeys([*_FIRST_COLUMNS, *(rows[0] if rows else ())]))
    write_csv(path, [columns, *([row[column] for column in columns] for row in rows)])


def write_csv(path: Path, lines: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(
        [guard(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
    )
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"  # Excel needs the mark
    with replacing(path) as stream:
        stream.write(text.getvalue().encode(encoding, errors="replace"))

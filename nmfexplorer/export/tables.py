"""CSV tables of keywords and of scores, safe to open in a spreadsheet."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.export.formats import ExportFormat, ExportInput, ExportJob
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.model import PhotoKeywords, Written
from nmfexplorer.export.signatures import (
    KEYWORD_COLUMNS,
    RESULT_COLUMNS,
    is_keyword_table,
    is_prediction_table,
)
from nmfexplorer.formats import sheets
from nmfexplorer.formats.labels.names import legible

_USUAL_NAME = "keywords.csv"


def check_predictions(guard: OutputGuard, out: Path) -> Path:
    """Check where predictions are to go. Returns the file: for a folder, `keywords.csv` in it."""
    path = out / _USUAL_NAME if os.path.isdir(os.path.realpath(out)) else out  # noqa: PTH112
    guard.check(path, is_prediction_table)
    return path


def write_predictions(guard: OutputGuard, path: Path, rows: Iterable[PhotoKeywords]) -> None:
    """Write a keyword table, never over one that holds confirmed keywords."""
    with guard.writing(path, is_prediction_table) as stream:
        stream.write(keyword_csv(rows))


def keyword_csv(rows: Iterable[PhotoKeywords]) -> bytes:
    """Return a table that reads back as labels.

    Confirmed and suggested keywords get separate lines.
    """
    return _encode([KEYWORD_COLUMNS, *(line for row in rows for line in _lines(row))])


def results_csv(results: Iterable[Result], features: Sequence[str] = ()) -> bytes:
    """Return a table with a line for each result, and blanks for settings that went unread."""
    rows = [result.row() for result in results]
    for row, name in zip(rows, features, strict=False):  # where the results are of several
        row["features"] = name
    columns = list(dict.fromkeys([*RESULT_COLUMNS, *(rows[0] if rows else ())]))
    return to_csv([columns, *([row[column] for column in columns] for row in rows)])


def to_csv(lines: Iterable[Sequence[object]]) -> bytes:
    """Encode a table, with any cell that a spreadsheet would run kept as text."""
    return _encode(
        [sheets.escape_formula(cell) if isinstance(cell, str) else cell for cell in line]
        for line in lines
    )


def _encode(lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    # Excel needs the byte order mark to read accents; without any it only gets in scripts' way.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    return text.getvalue().encode(encoding, errors="replace")


def _lines(row: PhotoKeywords) -> Iterator[list[str]]:
    image = sheets.escape_formula(legible(row.photo.path))
    if row.confirmed:
        yield [image, sheets.join_keywords(row.confirmed), "", "confirmed"]
    if row.suggested or not row.confirmed:
        chances = ["" if chance is None else f"{chance:.3f}" for _, chance in row.suggested]
        words = sheets.join_keywords(word for word, _ in row.suggested)
        yield [image, words, ";".join(chances) if any(chances) else "", "predicted"]


def _export(job: ExportJob) -> Written:
    with job.writing() as stream:
        stream.write(keyword_csv(job.rows))
    return Written(len(job.rows))


CSV = ExportFormat(
    "csv",
    "Keyword table (CSV)",
    "A line for each photo, for spreadsheets and scripts. It also opens here as labels.",
    position=1,
    unit="photos",
    needs=ExportInput.KEYWORDS | ExportInput.SUGGESTIONS,
    write=_export,
    file=(_USUAL_NAME, is_keyword_table),
)

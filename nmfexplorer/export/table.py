"""Keywords as a table that a spreadsheet opens safely, and that reads back as labels."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from nmfexplorer.export.rows import Row
from nmfexplorer.formats.cells import guard, join_keywords
from nmfexplorer.formats.labels.names import legible
from nmfexplorer.runtime.files import replacing

_HEADER = ["image", "keywords", "confidences", "source"]


def write_table(path: Path, rows: Iterable[Row]) -> None:
    """A photo with both kinds of keyword gets two lines, so that they can never be confused."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADER)
    writer.writerows(line for row in rows for line in _lines(row))
    # Excel needs the byte order mark to read accents; without any it only gets in scripts' way.
    encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
    with replacing(path) as stream:
        stream.write(text.getvalue().encode(encoding, errors="replace"))


def sources_in(path: Path) -> set[str] | None:
    """The values of the `source` column, or None if the file is no table of ours."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        lines = csv.reader(text)
        try:
            return {line[-1] for line in lines if line} if next(lines, []) == _HEADER else None
        except csv.Error:
            return None


def _lines(row: Row) -> Iterator[list[str]]:
    image = guard(legible(row.photo.path))
    if row.confirmed:
        yield [image, join_keywords(row.confirmed), "", "confirmed"]
    if row.suggested or not row.confirmed:
        chances = ["" if chance is None else f"{chance:.3f}" for _, chance in row.suggested]
        words = join_keywords(word for word, _ in row.suggested)
        yield [image, words, ";".join(chances) if any(chances) else "", "predicted"]

"""The records of a table or a JSON list, for formats that are known by their field names."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.sheets import WORKBOOK_SUFFIXES, Row, read_sheets

Record = dict[str, Any]

_TITLE_ROWS = 10


def read_records(
    file: File, context: ReadContext, *fields: str
) -> Iterator[tuple[int | None, Record]]:
    """Each line and its record, if the file has `fields`. `Image ID` has the key `imageid`."""
    if file.suffix == ".json":
        document = context.read_json(file)
        items = (
            [item for item in document if isinstance(item, dict)] if type(document) is list else []
        )
        if any({*fields} <= {*map(_key, item)} for item in items):
            yield from ((None, {_key(k): v for k, v in item.items()}) for item in items)
        return
    if file.suffix not in WORKBOOK_SUFFIXES and not _starts_with(fields, file, context):
        return
    for sheet in read_sheets(file, context.decoder, lambda rows: (_fields_found(rows, fields),)):
        rows = sheet.rows()
        for header in itertools.islice(rows, _TITLE_ROWS):
            keys = [_key(cell) for cell in header.cells]
            if {*fields} <= {*keys}:
                for row in rows:
                    context.progress.check()
                    if row.cells != header.cells:
                        yield row.line, {key: row.cell(at) for at, key in enumerate(keys)}
                break


def _starts_with(fields: Sequence[str], file: File, context: ReadContext) -> bool:
    """Return whether the first lines of a text file name all these fields."""
    if file.path in context.recognised:
        return False
    lines = filter(str.strip, context.first_lines(file).splitlines())
    titles = _key("".join(itertools.islice(lines, 2 * _TITLE_ROWS)))
    return all(field in titles for field in fields)


def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _fields_found(rows: Sequence[Row], fields: Sequence[str]) -> int:
    """How many cells are among `fields`, which they are only under the right delimiter."""
    return sum(_key(cell) in fields for row in rows[:_TITLE_ROWS] for cell in row.cells)

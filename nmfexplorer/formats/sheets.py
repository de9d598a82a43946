"""CSV, TSV and xlsx files as rows of text, and the escaping of text in their cells."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nmfexplorer.formats.files import File, LabelError, check_unzipped_size, read_bytes
from nmfexplorer.formats.quiet import quiet_decoders
from nmfexplorer.formats.text import TextDecoder

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
SHEET_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
SHEET_PATTERNS = tuple(f"*{suffix}" for suffix in SHEET_SUFFIXES)

_DELIMITERS = ",;\t|"
SAMPLE_ROWS = 200

# An apostrophe before one of these is ours. Text that already looks guarded is guarded again.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEEDS_ESCAPE = re.compile(r";|\\(?=[\\;]|\Z)")
_KEYWORD = re.compile(r"(?:\\[\\;]|[^;])+")
_ESCAPED = re.compile(r"\\([\\;])")


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    title: str  # empty unless the workbook has several
    sample: list[Row]  # the first rows that hold anything
    rest: Iterator[Row]  # read only once the sample shows that the table is wanted
    delimiter: str = ";"

    def rows(self) -> Iterator[Row]:
        return itertools.chain(self.sample, self.rest)


def read_sheets(
    file: File, decoder: TextDecoder, score: Callable[[Sequence[Row]], tuple[int, ...]]
) -> list[Sheet]:
    """A text file is split at the delimiter whose first rows get the best `score`."""
    if file.suffix in WORKBOOK_SUFFIXES:
        return _workbook(file)
    data = read_bytes(file)
    encoding = decoder.encoding_of(file, data)
    sheets, errors = [], []
    for delimiter in _DELIMITERS:
        try:
            rows = _delimited(data, encoding, delimiter)
            sheets.append(Sheet("", _sample(rows), rows, delimiter))
        except LabelError as error:
            errors.append(error)
    if not sheets:
        raise errors[0]
    return [max(sheets, key=lambda sheet: score(sheet.sample))]


def read_small_table(file: File, decoder: TextDecoder) -> list[Row]:
    """A legend or a list of aliases: the delimiter is the first that splits the most rows."""
    sheet = read_sheets(file, decoder, lambda rows: (sum(len(row.cells) > 1 for row in rows),))[0]
    return list(sheet.rows())


def _sample(rows: Iterator[Row]) -> list[Row]:
    return list(itertools.islice(rows, SAMPLE_ROWS))


def _delimited(data: bytes, encoding: str, delimiter: str) -> Iterator[Row]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if trimmed := _trimmed(cells):
                yield Row(line, trimmed)
            line = reader.line_num + 1
    except csv.Error as error:
        raise LabelError(f"{error}; look for a quotation mark that is not closed", line) from None


def _workbook(file: File) -> list[Sheet]:
    import openpyxl

    check_unzipped_size(file)
    try:
        with quiet_decoders():
            stream = io.BytesIO(read_bytes(file))
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except Exception as error:  # openpyxl lets its parsers' own errors through
        raise _damaged(error) from None
    sheets = []
    for page in book.worksheets:
        page.reset_dimensions()  # some programs write wrong ones
        rows = _worksheet_rows(page.iter_rows(values_only=True))
        sheets.append(Sheet(page.title if len(book.worksheets) > 1 else "", _sample(rows), rows))
    return sheets


def _worksheet_rows(rows: Iterator[tuple[object, ...]]) -> Iterator[Row]:
    try:
        for line in itertools.count(1):
            with quiet_decoders():  # a row is parsed when it is asked for
                if (values := next(rows, None)) is None:
                    return
            if cells := _trimmed([_as_shown(value) for value in values]):
                yield Row(line, cells)
    except Exception as error:
        raise _damaged(error) from None


def _damaged(error: Exception) -> LabelError:
    return LabelError(f"the workbook is damaged ({error}); save it again, or as CSV")


def _as_shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _trimmed(cells: list[str]) -> list[str]:
    stripped = [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def escape_formula(text: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def join_keywords(words: Iterable[str]) -> str:
    """A finished, guarded cell. Keywords are joined by `;`, which inside one is written `\\;`."""
    return escape_formula(";".join(_NEEDS_ESCAPE.sub(r"\\\g<0>", word) for word in words))


def split_keywords(cell: str) -> list[str]:
    """The inverse of `join_keywords`."""
    return [_ESCAPED.sub(r"\1", piece) for piece in _KEYWORD.findall(unguard(cell))]

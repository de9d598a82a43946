"""Tables: a list of keywords in a cell, a row for each keyword, or a 0/1 column for each."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from nmfexplorer.formats.files import File, LabelError, Problem
from nmfexplorer.formats.labels import table_layout
from nmfexplorer.formats.labels.aliases import is_alias_file
from nmfexplorer.formats.labels.cells import is_structured
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.keyword_files import KEYWORD_FILES
from nmfexplorer.formats.labels.label_set import (
    MAIN_TABLE,
    KeywordEvidence,
    LabelEntry,
    LabelKind,
    LabelSet,
)
from nmfexplorer.formats.labels.lists import ListSplitter, are_spaced_lists, has_separator
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.splits import sides_of
from nmfexplorer.formats.labels.table_layout import (
    STRUCTURED,
    KeywordColumns,
    Layout,
    flag_of,
)
from nmfexplorer.formats.sheets import (
    SHEET_PATTERNS,
    Row,
    Sheet,
    read_sheets,
    split_keywords,
    unguard,
)
from nmfexplorer.keywords.keyword import Keyword, distinct, fold, without

_SOURCE_HEADER = re.compile("source")
_CONFIDENCE_HEADER = re.compile("confidences")
_PREDICTION_HEADER = re.compile("conf(idence)?(score)?|prob(ability)?")
_NO_KEYWORD = ("unlabeled", "unlabelled")  # Roboflow's column for the photos that have none
_MAX_CHOICES = 6
_EXAMPLE = "a table needs a header like `image,keywords`"


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    sources = _read(file, context) if _may_be_table(file, context) else []
    if not sources and file.path.lower() == MAIN_TABLE:
        raise LabelError(f"no column names the photos, or none holds keywords; {_EXAMPLE}")
    yield from sources


def _may_be_table(file: File, context: ReadContext) -> bool:
    if is_alias_file(file) and not context.explicit:
        return False
    about_one_photo = file.suffix == ".txt" and context.names.find(file.path[:-4]).paths
    return not about_one_photo and not KEYWORD_FILES.accepts(file)


def _read(file: File, context: ReadContext) -> list[LabelSet]:
    is_photo = _photo_test(file, context)
    sheets = read_sheets(
        file, context.decoder, lambda rows: table_layout.layout_score(rows, is_photo)
    )
    return _unambiguous(
        [s for sheet in sheets for s in _sources(file, sheet, context)], file, context
    )


def read_sheet(file: File, sheet: Sheet, context: ReadContext) -> list[LabelSet]:
    """The label sets in rows that another format has made of its file."""
    return _unambiguous(_sources(file, sheet, context), file, context)


def is_named_for_keywords(file: File, context: ReadContext, worksheet: str = "") -> bool:
    """Return whether the user chose the file, or its name, folder or worksheet says keywords."""
    names = (file.stem, file.folder.rpartition("/")[2], worksheet)
    return context.explicit or any(map(table_layout.says_keywords, names))


def _photo_test(file: File, context: ReadContext) -> table_layout.IsPhoto:
    @functools.cache
    def is_photo(cell: str) -> bool:
        return bool(cell and context.names.find(unguard(cell), file.folder).paths)

    return is_photo


def _sources(file: File, sheet: Sheet, context: ReadContext) -> list[LabelSet]:
    layout = table_layout.find_layout(sheet.sample, _photo_test(file, context))
    if layout is None:
        return []
    return _Table(file, sheet, layout, _data_rows(sheet, layout, context), context).sources()


def _unambiguous(sources: list[LabelSet], file: File, context: ReadContext) -> list[LabelSet]:
    if sources and context.is_required(file) and not any(source.automatic for source in sources):
        titles = ", ".join(source.name.rpartition("#")[2] for source in sources)
        raise LabelError(f"any of {titles} could hold the keywords; head one of them `keywords`")
    return sources


def _data_rows(sheet: Sheet, layout: Layout, context: ReadContext) -> list[Row]:
    rows = []
    for row in sheet.rows():
        context.progress.check()
        if layout.header and (row.line <= layout.header.line or row.cells == layout.header.cells):
            continue
        name = row.cell(layout.image)  # which may hold a line break of its own
        is_name = "\n" in name and (sheet.delimiter not in name or context.names.find(name).paths)
        cells = [cell for cell in row.cells if not (is_name and cell is name)]
        swallowed = (line for cell in cells for line in cell.split("\n")[1:])
        if any(names_an_image(part) for line in swallowed for part in line.split(sheet.delimiter)):
            raise LabelError("a quotation mark is not closed; close or remove it", row.line)
        rows.append(row)
    return rows


@dataclass
class _Table:
    file: File
    sheet: Sheet
    layout: Layout
    rows: list[Row]
    context: ReadContext

    def __post_init__(self) -> None:
        self.split = table_layout.split_column(self.layout, self.rows)
        self.confidences = self.layout.column(_CONFIDENCE_HEADER)
        self.origin = self.layout.column(_SOURCE_HEADER)
        origins = {fold(row.cell(self.origin)) for row in self.rows}
        self.exported = bool(origins & {"predicted", "confirmed"})

    def sources(self) -> list[LabelSet]:
        taken = {self.layout.image, self.split, self.confidences}
        taken |= {self.origin} if self.exported else set()
        # A row of totals or units says nothing about what a column holds.
        named = [row for row in self.rows if names_an_image(row.cell(self.layout.image))]
        telling = named if 2 * len(named) > len(self.rows) else self.rows
        unfit = {} if self.exported else table_layout.unfit_columns(self.layout, telling, taken)
        choices = table_layout.keyword_choices(self.layout, telling, taken, unfit)[:_MAX_CHOICES]
        best = next((choice for choice in choices if choice.certain), None)
        sources = [self._source(choice, choice is best) for choice in choices]
        # Beside a column of keywords, a caption is no surprise; boxes that go unread are.
        left_out = [(c, what) for c, what in unfit.items() if not best or what == STRUCTURED]
        if left_out:
            reason = "; ".join(
                f"the column {self.layout.title(column) or column + 1!r} holds {what}, not keywords"
                for column, what in left_out[:3]
            )
            if sources:
                sources[0].warnings.append(f"{self.file.path}: {reason}.")
            elif self.context.is_required(self.file):
                raise LabelError(f"{reason}; {_EXAMPLE}")
            else:
                self.context.pass_over([self.file], reason)
        return sources

    def _source(self, choice: KeywordColumns, best: bool) -> LabelSet:
        name = "#".join(
            filter(None, [self.file.path, self.sheet.title, "" if best else choice.title])
        )
        description = "Table written by NMF Explorer" if self.exported else "Table"
        description += f", keywords from “{choice.title}”" if choice.title else ""
        kind = (
            LabelKind.EXPORT
            if self.exported and not self.context.is_required(self.file)
            else LabelKind.TABLE
        )
        stated = choice.headed or is_named_for_keywords(self.file, self.context, self.sheet.title)
        predicted = self.layout.columns(_PREDICTION_HEADER) and not self.exported
        trusted = self.context.is_required(self.file) or (stated and not predicted)
        evidence = KeywordEvidence.STATED if trusted else KeywordEvidence.NONE
        source = LabelSet(name, description, kind, automatic=best, evidence=evidence)
        rows = [self._regrouped(row, choice) for row in self.rows]
        lists = (
            self._flagged(choice, source) if choice.flags else self._listed(choice, rows, source)
        )
        splits = self._splits(rows, source)
        for row, words in zip(self._checked(rows), lists, strict=True):
            self._add(source, row, words, splits[row.cell(self.split)])
        return source

    def _add(self, source: LabelSet, row: Row, words: tuple[str, ...], split: str | None) -> None:
        names = (unguard(row.cell(self.layout.image)),)
        if not names[0]:
            self._report(source, row, "the row names no image")
        elif self.exported and fold(row.cell(self.origin)) == "predicted":
            source.entries.append(LabelEntry(names, self.file, row.line, None, words, split))
        else:
            source.entries.append(LabelEntry(names, self.file, row.line, words, (), split))

    def _report(self, source: LabelSet, row: Row, reason: str) -> None:
        source.problems.append(Problem(self.file.path, str(LabelError(reason, row.line))))

    def _regrouped(self, row: Row, choice: KeywordColumns) -> Row:
        """A list typed without quotation marks spills over; put it back in its cell."""
        spill = len(row.cells) - len(self.layout.header.cells) if self.layout.header else 0
        if spill <= 0 or choice.flags:
            return row
        start = choice.columns[-1]
        end = start + spill + 1
        joined = "\n".join(row.cells[start:end])
        return Row(row.line, [*row.cells[:start], joined, *row.cells[end:]])

    def _flagged(self, choice: KeywordColumns, source: LabelSet) -> list[tuple[Keyword, ...]]:
        """Return the keywords of each row, from columns that say yes or no."""
        read = {*choice.columns, self.layout.image, self.split}
        titled = [
            self.layout.title(c) for c in range(self.layout.width(self.rows)) if c not in read
        ]
        if ignored := list(filter(None, titled)):
            titles = ", ".join(map(repr, ignored[:5]))
            source.warnings.append(f"{self.file.path}: not 0/1 columns, so ignored: {titles}.")

        def keywords(row: Row) -> Iterator[str]:
            for column in choice.columns:
                cell = row.cell(column)
                if flag_of(cell):
                    yield self.layout.title(column)
                elif flag_of(cell) is None:
                    title = self.layout.title(column)
                    self._report(source, row, f"{cell!r} under {title!r} is neither 0 nor 1")

        return [without(distinct(keywords(row)), _NO_KEYWORD) for row in self._checked(self.rows)]

    def _listed(
        self, choice: KeywordColumns, rows: list[Row], source: LabelSet
    ) -> list[tuple[Keyword, ...]]:
        """Return the keywords of each row, from cells that list them."""
        cells = [row.cell(column) for row in rows for column in choice.columns]
        cells = [cell for cell in cells if not is_structured(cell)]
        one_each = len({row.cell(self.layout.image) for row in rows}) < 0.8 * len(rows)
        splitter = ListSplitter(cells, one_each)
        spaced = not (self.exported or one_each) and are_spaced_lists(cells)
        if spaced:
            source.warnings.append(
                f"{self.file.path}: the keywords were split at spaces. "
                "To keep them whole, end any one of the cells with `;`."
            )
        if choice.title and not choice.headed and not self.context.is_required(self.file):
            source.warnings.append(
                f"{self.file.path}: the column {choice.title!r} was taken for keywords. If it is "
                "not, choose another source under Keyword Sources or with --source."
            )

        def keywords(row: Row) -> Iterator[str]:
            place = f"{self.file.path}, line {row.line}" if row.line > 0 else self.file.path
            for cell in map(row.cell, choice.columns):
                if self.exported:
                    yield from split_keywords(cell)
                elif is_structured(cell):
                    self._report(source, row, f"the cell holds {STRUCTURED}, not keywords")
                elif spaced and not has_separator(cell):
                    yield from splitter.split(cell.replace(" ", "\n"), place)
                else:
                    yield from splitter.split(cell, place)

        lists = [distinct(keywords(row)) for row in self._checked(rows)]
        source.warnings += splitter.warnings()
        return lists

    def _checked(self, rows: list[Row]) -> Iterator[Row]:
        for row in rows:
            self.context.progress.check()
            yield row

    def _splits(self, rows: list[Row], source: LabelSet) -> dict[str, str | None]:
        """Return "train", "test" or None for each different cell of the split column."""
        lines = {row.cell(self.split): row.line for row in reversed(rows)}
        splits = sides_of(lines)
        for cell in sorted(cell for cell, split in splits.items() if cell and not split)[:3]:
            source.warnings.append(
                f"{self.file.path}, line {lines[cell]}: the split {cell!r} is neither "
                "train nor test, and was ignored."
            )
        return splits


TABLE = LabelFormat(
    "table",
    "tables",
    "CSV, TSV or xlsx, with a column that names the photos.",
    patterns=SHEET_PATTERNS,
    read=read,
    tabular=True,
    generic=True,
)

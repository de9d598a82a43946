"""Legends: the class name of each index or colour in a mask."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from nmfexplorer.formats.files import File, LabelError
from nmfexplorer.formats.labels.class_masks import colour_code
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.sheets import Row, read_small_table
from nmfexplorer.keywords.keyword import fold, tidy

LEGEND_NAME = re.compile(r"(classes|class_dict|legend)\.(csv|tsv|xlsx)|class_names\.txt", re.I)

_NAME_HEADERS = ("name", "class", "label", "class name", "class_name")
_VALUE_HEADERS = (("r", "g", "b"), ("red", "green", "blue"), ("index",), ("id",), ("value",))
_VOC_CLASSES = (
    "void aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse "
    "motorbike person pottedplant sheep sofa train tvmonitor"
)


@dataclass(frozen=True)
class Legend:
    names: Mapping[int, str]
    by_colour: bool  # the keys are 0xRRGGBB, and not indices

    def name(self, index: int | None, colour: int | None) -> str | None:
        """None if the value is not listed. Black, 0 and 255 need not be: they are no class."""
        key = colour if self.by_colour else index
        if key is not None and key in self.names:
            return self.names[key]
        return "void" if key == 0 or (key == 255 and not self.by_colour) else None


VOC_LEGEND = Legend(dict(enumerate(_VOC_CLASSES.split())), by_colour=False)


def read_legend(file: File, context: ReadContext) -> Legend:
    if file.suffix == ".txt":
        lines = [tidy(line) for line in context.read_text(file).strip().splitlines()]
        return Legend(dict(enumerate(lines, -1 if lines[:1] == ["__ignore__"] else 0)), False)
    rows = read_small_table(file, context.decoder)
    for position, row in enumerate(rows):
        headers = [fold(cell) for cell in row.cells]
        name = next((headers.index(title) for title in _NAME_HEADERS if title in headers), None)
        titles = next((titles for titles in _VALUE_HEADERS if {*titles} <= {*headers}), None)
        if name is not None and titles:
            return _legend(rows[position + 1 :], name, [headers.index(title) for title in titles])
    raise LabelError("it has no header; make its first line `name,r,g,b` or `name,index`")


def _legend(rows: list[Row], name: int, columns: list[int]) -> Legend:
    by_colour = len(columns) == 3
    highest = 255 if by_colour else 65535
    names: dict[int, str] = {}
    for row in rows:
        cells = [row.cell(column).removesuffix(".0") for column in columns]
        if not all(cell.isdecimal() and len(cell) < 9 and int(cell) <= highest for cell in cells):
            reason = f"{','.join(cells)!r} should be whole numbers from 0 to {highest}; correct it"
            raise LabelError(reason, row.line)
        key = colour_code(*map(int, cells)) if by_colour else int(cells[0])
        if fold(names.setdefault(key, tidy(row.cell(name)))) != fold(row.cell(name)):
            raise LabelError(f"{','.join(cells)} is already {names[key]!r}; keep one", row.line)
    return Legend(names, by_colour)

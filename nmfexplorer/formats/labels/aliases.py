"""Keyword clean-up tables: `written,keywords`."""

import re

from nmfexplorer.formats.files import File, LabelError
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.sheets import read_small_table, split_keywords, unguard
from nmfexplorer.keywords.keyword import Renames, distinct, fold

_FILE_NAME = re.compile(r"(.*[-_ .])?aliases\.(csv|tsv|xlsx)", re.IGNORECASE)
_FIRST_HEADERS = {"written", "alias", "from", "old"}
_SECOND_HEADERS = {"keywords", "keyword", "to", "new"}


def is_alias_file(file: File) -> bool:
    return bool(_FILE_NAME.fullmatch(file.name))


def read_aliases(file: File, context: ReadContext) -> Renames:
    rows = read_small_table(file, context.decoder)
    written, keywords, start = 0, 1, 0
    for position, row in enumerate(rows):
        headers = [fold(cell) for cell in row.cells]
        if (first := _FIRST_HEADERS & {*headers}) and (second := _SECOND_HEADERS & {*headers}):
            written, keywords = headers.index(min(first)), headers.index(max(second))
            start = position + 1
            break
    if not start:
        raise LabelError("it has no header; make its first line `written,keywords`")
    width = len(rows[start - 1].cells)
    edits: dict[str, tuple[str, ...]] = {}
    for row in rows[start:]:
        cell = ";".join([row.cell(keywords), *row.cells[width:]])
        old, new = fold(unguard(row.cell(written))), distinct(split_keywords(cell))
        if old and edits.setdefault(old, new) != new:
            raise LabelError(f"{old!r} already has another replacement; keep one", row.line)
    return edits

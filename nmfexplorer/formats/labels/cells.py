"""Telling a list of keywords from a sentence or structured data, and splitting it."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from nmfexplorer.formats.sheets import split_keywords, unguard

_MISSING = {"NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "None", "-", "[]", "{}"}
_STRUCTURED = re.compile(r"""[\[(\s]*\{\s*(["'][^"']*["']|\w+)\s*:|\[\s*[\[(].*[\])]\s*\]$""", re.S)
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
# As JSON, Python, NumPy, R and PostgreSQL print a list.
_PRINTED_LIST = re.compile(r"""\[([^\[\]]*|\s*["'].*)\]|\{([^{}]*)\}|c?\((\s*["'].*)\)""", re.S)
_ITEM = re.compile(rf"\s*(?:({_QUOTED})|([^,;]+))", re.S)
_PROSE = re.compile(r"\b(an?|the|is|are)\s+\w|(\S+\s+){4}\S|(\S+\s+){2}\S+[.!?]$|。", re.IGNORECASE)


def is_structured(cell: str) -> bool:
    """Whether it holds records or nested lists, as in `[{"x": 3}]`."""
    return bool(_STRUCTURED.match(cell))


def are_sentences(texts: Iterable[str]) -> bool:
    """Whether most of the words stand in phrases that are too long or grammatical for keywords."""
    balance = 0
    for text in texts:
        for phrase in map(str.strip, re.split("[,;|\t\r\n]", text)):
            balance += len(phrase.split()) * (1 if _PROSE.search(phrase) else -1)
    return balance > 0


def separator_of(cells: Sequence[str], one_each: bool = False) -> str:
    """Choose one separator for the whole column, so that `Paris, Texas;road` stays two keywords."""
    filled = sum(map(bool, cells))
    for separator in ";,|\t":
        count = sum(separator in cell for cell in cells)
        if count > (filled / 2 if one_each and separator != ";" else 0):
            return separator
    return ";"


def are_spaced_lists(cells: Sequence[str]) -> bool:
    """Whether cells like `sea sky` are lists: few words make many cells, of many lengths."""
    lists = {tuple(cell.split()) for cell in cells if cell}
    words = {word for each in lists for word in each}
    separated = any(mark in cell for cell in cells for mark in ";,|\t\n[")
    return not separated and len(lists) > len(words) and len(set(map(len, lists))) > 2


def words_in(cell: str, separator: str) -> list[str]:
    if cell in _MISSING:
        return []
    if printed := _PRINTED_LIST.fullmatch(cell):
        items = _ITEM.findall(next(filter(None, printed.groups()), ""))
        return [_unquoted(text) if text else bare for text, bare in items if bare not in _MISSING]
    lines = cell.split("\n")
    if separator == ";":
        return [word for line in lines for word in split_keywords(line)]
    return [word for line in lines for word in unguard(line).split(separator)]


def as_cell(value: Any) -> str:
    """A JSON value as a table would hold it."""
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text))
    except ValueError:
        return re.sub(r"\\(.)", r"\1", text[1:-1])

"""Telling what a cell holds: a sentence, structured data or a printed list."""

import json
import re
from collections.abc import Iterable
from typing import Any

from nmfexplorer.keywords.separators import COMMAS, SEMICOLONS

_MISSING = {"NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "None", "-", "[]", "{}"}
_STRUCTURED = re.compile(r"""[\[(\s]*\{\s*(["'][^"']*["']|\w+)\s*:|\[\s*[\[(].*[\])]\s*\]$""", re.S)
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
# As JSON, Python, NumPy, R and PostgreSQL print a list.
_PRINTED_LIST = re.compile(r"""\[([^\[\]]*|\s*["'].*)\]|\{([^{}]*)\}|c?\((\s*["'].*)\)""", re.S)
_ITEM = re.compile(rf"\s*(?:({_QUOTED})|([^,;]+))", re.S)
_PROSE = re.compile(r"\b(an?|the|is|are)\s+\w|(\S+\s+){4}\S|(\S+\s+){2}\S+[.!?]$|。", re.IGNORECASE)


def is_structured(cell: str) -> bool:
    """Return whether it holds records or nested lists, as in `[{"x": 3}]`."""
    return bool(_STRUCTURED.match(cell))


def are_sentences(texts: Iterable[str]) -> bool:
    """Return whether most words stand in phrases that are too long or grammatical for keywords."""
    balance = 0
    for text in texts:
        for phrase in map(str.strip, re.split(f"[{COMMAS}{SEMICOLONS}|\t\r\n]", text)):
            balance += len(phrase.split()) * (1 if _PROSE.search(phrase) else -1)
    return balance > 0


def items_of_printed_list(cell: str) -> list[str] | None:
    """Return the items of a list like `['sea', 'sky']`, none for `NA`, and None for other text."""
    if cell in _MISSING:
        return []
    if printed := _PRINTED_LIST.fullmatch(cell):
        items = _ITEM.findall(next(filter(None, printed.groups()), ""))
        return [_unquoted(text) if text else bare for text, bare in items if bare not in _MISSING]
    return None


def as_cell(value: Any) -> str:
    """Return a JSON value as a table would hold it."""
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text))
    except ValueError:
        return re.sub(r"\\(.)", r"\1", text[1:-1])

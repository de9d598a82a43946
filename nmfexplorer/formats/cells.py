"""Text in table cells: safe to open in a spreadsheet, and read back exactly as written."""

import re
from collections.abc import Iterable

# An apostrophe before one of these is ours. Text that already looks guarded is guarded again.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NEEDS_ESCAPE = re.compile(r";|\\(?=[\\;]|\Z)")
_KEYWORD = re.compile(r"(?:\\[\\;]|[^;])+")
_ESCAPED = re.compile(r"\\([\\;])")


def guard(text: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def join_keywords(words: Iterable[str]) -> str:
    """A finished, guarded cell. Keywords are joined by `;`, which inside one is written `\\;`."""
    return guard(";".join(_NEEDS_ESCAPE.sub(r"\\\g<0>", word) for word in words))


def split_keywords(cell: str) -> list[str]:
    """The inverse of `join_keywords`."""
    return [_ESCAPED.sub(r"\1", piece) for piece in _KEYWORD.findall(unguard(cell))]

"""Splitting lists of keywords, each at its own separator.

A list that has one kind of mark needs no other to explain it. The other lists of its column or
folder are consulted only where a comma or `|` could also belong inside a keyword.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from nmfexplorer.formats.labels.cells import items_of_printed_list
from nmfexplorer.formats.sheets import unguard
from nmfexplorer.keywords.keyword import SEPARATOR, fold
from nmfexplorer.keywords.separators import COMMAS, SEMICOLONS

_COMMA = re.compile(f"[{COMMAS}]")
_SEMICOLON = re.compile(rf"(?<!\\)[{SEMICOLONS}]")
_BETWEEN_SEMICOLONS = re.compile(rf"(?:\\[\\;]|[^{SEMICOLONS}])+")
_ESCAPED = re.compile(r"\\([\\;])")
_BAR = re.compile(r"[\w)] ?\| ?\w")  # not the tag `:|`
_LINE = re.compile(r"[^\n\t]+")
_SHOWN_LENGTH = 60


class ListSplitter:
    """Splits the lists of one column or one set of tag files, and notes the ambiguous ones.

    Parameters
    ----------
    texts
        All the lists.
    one_each
        Each text should be one keyword, as in a table with a row for each.
    semicolons_first
        A text with both marks is split at its semicolons, and not at the more frequent mark.
    """

    def __init__(
        self, texts: Iterable[str], one_each: bool = False, semicolons_first: bool = True
    ) -> None:
        self._semicolons_first = semicolons_first
        self._ambiguous: list[tuple[str, str, int]] = []  # place, text and count of keywords
        counts = Counter(text for text in texts if items_of_printed_list(text) is None)
        lines: dict[str, list[str]] = defaultdict(list)  # by their separator
        votes: Counter[str] = Counter()
        for text, count in counts.items():
            for line in _LINE.findall(text):
                mark = self._mark_of(line)
                lines[mark].append(line)
                votes[mark] += count
        self._one_each = one_each and 2 * max(votes[","], votes["|"]) <= votes.total()
        self._commas_separate = votes[","] > votes[";"] and not self._one_each
        # Beside another mark, a bar separates the levels of a keyword.
        has_paths = any(_BAR.search(line) for line in lines[","] + lines[";"])
        bars_lead = votes["|"] > votes[","] + votes[";"]
        self._bars_separate = bars_lead and not has_paths and not self._one_each
        mixed = bars_lead and bool(votes[","] + votes[";"])
        self._bars_unclear = mixed or (self._bars_separate and _form_a_tree(lines["|"]))
        listed = [word for line in lines[";"] for word in _BETWEEN_SEMICOLONS.findall(line)]
        if self._commas_separate:
            listed += (word for line in lines[","] for word in _COMMA.split(line))
        self._known = set(map(fold, listed + lines[""]))

    def split(self, text: str, place: str) -> list[str]:
        """Return the keywords of one list. `place` says where it stands, for a warning."""
        if (items := items_of_printed_list(text)) is not None:
            return items
        keywords: list[str] = []
        for line in _LINE.findall(text):
            words, certain = self._split_line(unguard(line))
            keywords += (_ESCAPED.sub(r"\1", word) for word in words)
            if not certain:
                self._ambiguous.append((place, line, len(words)))
        return keywords

    def warnings(self) -> list[str]:
        """Return a warning that names the first ambiguous list, if there was one."""
        if not self._ambiguous:
            return []
        (place, text, count), *others = self._ambiguous
        shown = text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…"
        more = f" {len(others):,} more list(s) are like it." if others else ""
        return [
            f"{place}: the separator in “{shown}” is ambiguous, and it was read as {count} "
            f"keyword(s).{more} To be certain, put `;` after each keyword, the last one too."
        ]

    def _mark_of(self, line: str) -> str:
        """Return the mark that separates the keywords of this line, judging by it alone."""
        commas, semicolons = len(_COMMA.findall(line)), len(_SEMICOLON.findall(line))
        if semicolons and (self._semicolons_first or semicolons >= commas or _is_closed(line)):
            return ";"
        return "," if commas else "|" if _BAR.search(line) else ""

    def _split_line(self, line: str) -> tuple[list[str], bool]:
        """Return the keywords, and whether the line can be read in no other way."""
        mark = self._mark_of(line)
        if mark == "|":
            return line.split(SEPARATOR) if self._bars_separate else [line], not self._bars_unclear
        at_semicolons = _BETWEEN_SEMICOLONS.findall(line)
        if not _COMMA.search(line) or _is_closed(line):
            return at_semicolons, True
        at_both = [word for piece in at_semicolons for word in _COMMA.split(piece) if word.strip()]
        all_known = self._known.issuperset(map(fold, at_both))
        if _SEMICOLON.search(line):
            if mark == ";" and not self._commas_separate:
                return at_semicolons, not all_known
            if all_known:
                return at_both, True
            return at_semicolons if mark == ";" else _COMMA.split(line), False
        if self._commas_separate:
            return at_both, True
        if fold(line) in self._known:
            return [line], True
        return (at_both, not self._one_each) if all_known else ([line], self._one_each)


def has_separator(text: str) -> bool:
    """Return whether the text has a mark, other than a space, that could separate keywords."""
    marks = (_COMMA, _SEMICOLON, _BAR)
    return any(mark.search(text) for mark in marks) or len(_LINE.findall(text)) > 1


def are_spaced_lists(texts: Sequence[str]) -> bool:
    """Return whether texts like `sea sky` are lists: few words make many, of many lengths."""
    filled = [text for text in texts if text]
    plain = [text for text in filled if not has_separator(text) and "[" not in text]
    if 2 * len(plain) <= len(filled) or any(map(_is_closed, filled)):
        return False
    lists = {tuple(text.split()) for text in plain}
    words = {word for each in lists for word in each}
    return len(lists) > len(words) and len(set(map(len, lists))) > 2


def _is_closed(line: str) -> bool:
    """Return whether a final semicolon says that nothing else separates the keywords."""
    return line.rstrip().endswith(";")


def _form_a_tree(lines: Sequence[str]) -> bool:
    """Return whether lines like `Places|Japan` share parents, and give no word two of them."""
    parents = defaultdict(set)
    for line in lines:
        levels = fold(line).split(SEPARATOR)
        for parent, level in zip(["", *levels], levels, strict=False):
            parents[level].add(parent)
    roots = sum("" in each for each in parents.values())
    return roots < len(lines) and all(len(each) == 1 for each in parents.values())

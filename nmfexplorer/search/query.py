"""What to search for, and the terms of its text."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from nmfexplorer.keywords.keyword import fold, tidy
from nmfexplorer.keywords.separators import COMMAS, SEMICOLONS
from nmfexplorer.search.periods import Period, ending_date

_QUOTES = '"“”„'
_PIECE = re.compile(rf"(?:[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|[^{COMMAS}])+")
_CLAUSE = re.compile(rf"(?:[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|[^{SEMICOLONS}])+")
_FULL_WIDTH_MARKS = str.maketrans("？－", "?-")
_TOKEN = re.compile(rf"-*\??[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]?|\S+")
_WITHOUT = re.compile(
    r"(?:^|\s)(?:without|with no|but no|ohne|senza|zonder|без)\s+|\s(?:sans|sin|sem)\s+", re.I
)
_OR = re.compile(r"\s+n?or\s+", re.I)

# Accents, and the vowel points of Hebrew and Arabic. The marks of other scripts make other letters.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f]")
# Unicode does not take these apart.
_PLAIN_LETTERS = str.maketrans(
    {**dict(zip("łøđðħı’", "loddhi'", strict=True)), "æ": "ae", "œ": "oe"}
)


@dataclass(frozen=True)
class Query:
    """`text` is terms separated by commas, all of which must match.

    A term is a keyword, the name of a basis, parts of keywords and paths, a date or a description.
    `-sky` and `without sky` leave out, `?sky` finds photos for which it is only suggested, and
    `"sky"` is never taken as a description. A keyword is found by any of its levels, and without
    its accents.

    `keyword` is a whole path: only photos with it, or with one beneath it, are found.
    """

    text: str = ""
    folder: str | None = None  # with the folders inside it
    since: date | None = None
    until: date | None = None
    tagged: bool | None = None
    keyword: str | None = None

    @property
    def asks_for_suggestions(self) -> bool:
        return "?" in self.text.translate(_FULL_WIDTH_MARKS)


@dataclass(frozen=True)
class Term:
    """One condition of a query."""

    text: str  # as typed, without its marks
    excluded: bool = False
    suggested: bool = False
    quoted: bool = False
    period: Period | None = None  # if the text is a date


def unaccented(text: str) -> str:
    """Return the text folded, and as it is typed without accents: `Třeboň` becomes `trebon`."""
    folded = fold(text)
    if folded.isascii():
        return folded
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", folded))
    return fold(letters.translate(_PLAIN_LETTERS))


def parse(text: str, is_name: Callable[[str], bool]) -> list[Term]:
    """Split a text into terms. What `is_name` is one term, whatever characters it holds."""
    text = tidy(text)
    pieces = [text if is_name(text) else text.translate(_FULL_WIDTH_MARKS)]
    for between_marks in (_PIECE, _CLAUSE):
        pieces = [part for piece in pieces for part in _split(piece, between_marks, is_name)]
    pieces = [part for piece in pieces for part in _negated(piece, is_name)]
    terms = (term for piece in pieces for term in _terms(piece, is_name))
    return [part for term in terms for part in _dated(term, is_name)]


def _negated(piece: str, is_name: Callable[[str], bool]) -> list[str]:
    """Turn "beach without people or dogs" into "beach", "-people" and "-dogs"."""
    if is_name(piece.lstrip("-?")) or any(mark in piece for mark in _QUOTES):
        return [piece]
    wanted, *unwanted = _WITHOUT.split(piece)
    things = (
        thing for each in unwanted for thing in ([each] if is_name(each) else _OR.split(each))
    )
    return [wanted, *(f"-{thing}" for thing in things)]


def _dated(term: Term, is_name: Callable[[str], bool]) -> list[Term]:
    """Give a date its period, and make it a term of its own if it ends a description."""
    if term.quoted or term.suggested or (found := ending_date(term.text)) is None:
        return [term]
    before, date_text, period = found
    if not before:
        return [replace(term, text=date_text, period=period)]
    if is_name(term.text) or term.excluded:
        return [term]
    return [replace(term, text=before), Term(date_text, period=period)]


def _split(text: str, between_marks: re.Pattern[str], is_name: Callable[[str], bool]) -> list[str]:
    if is_name(text.lstrip("-?")):
        return [text]
    return [piece.strip() for piece in between_marks.findall(text)]


def _terms(piece: str, is_name: Callable[[str], bool]) -> list[Term]:
    if is_name(piece):
        return [Term(piece)]
    if piece.startswith("-"):  # up to the next mark, where in the middle it takes one word
        terms = _terms(piece.lstrip("- "), is_name)
        return [replace(term, excluded=True) for term in terms[:1]] + terms[1:]
    tokens = _TOKEN.findall(piece)
    if len(tokens) == 1 or is_name(piece.removeprefix("?")):
        return _single(piece)
    marked = [t for t in tokens[1:] if t[0] in f"-?{_QUOTES}" and t != "?" and not is_name(t)]
    if tokens and tokens[0].lstrip("?").startswith(tuple(_QUOTES)):
        marked.insert(0, tokens[0])
    others = [term for token in marked for term in _terms(token, is_name)]
    return _single(" ".join(token for token in tokens if token not in marked)) + others


def _single(text: str) -> list[Term]:
    suggested, rest = text.startswith("?"), text.removeprefix("?").strip()
    quoted = rest.startswith(tuple(_QUOTES))
    rest = rest.strip(f"{_QUOTES} ") if quoted else rest
    return [Term(rest, suggested=suggested, quoted=quoted)] if rest or suggested else []

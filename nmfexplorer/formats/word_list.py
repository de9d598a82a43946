"""A file of words, one a line."""

import re
from collections.abc import Iterator
from pathlib import Path

from nmfexplorer.formats.files import File, LabelError
from nmfexplorer.formats.sheets import Row, read_sheets, unguard
from nmfexplorer.formats.text import TextDecoder
from nmfexplorer.keywords.keyword import SEPARATOR, Keyword, distinct, fold
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_NESTING, MAX_WORDS
from nmfexplorer.runtime.progress import Progress

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")
_LONGEST_WORD = 500
_CATEGORY = re.compile(r"\[([^\[\]]+)\]")
_SYNONYM = re.compile(r"\{.*\}")
_ONE_A_LINE = "save it as plain text, with one word or phrase a line"


def read_word_list(
    path: Path, progress: Progress, encoding: str | None = None
) -> tuple[Keyword, ...]:
    """Return the words of a text file or of a table with one column, without blanks or repeats.

    Raises `InputError`, and warns if the file is not Unicode and its `encoding` is not given.
    """
    return tuple(read_numbered_words(path, progress, encoding))


def read_numbered_words(
    path: Path, progress: Progress, encoding: str | None = None
) -> dict[Keyword, int]:
    """Return the words of `read_word_list`, each with the first line that has it, from 1."""
    file, decoder = File(str(path), str(path)), TextDecoder(encoding)
    try:
        _check_size(path)
        rows = _cells(file, decoder) if file.suffix in _TABLES else _lines(file, decoder)
        lines = [(_word(row), row.line) for row in rows]
        first = {fold(word): line for word, line in reversed(lines)}
        words = {word: first[word.key] for word in distinct(word for word, _ in lines)}
        if not words:
            raise LabelError("it holds no words; write one a line")
        if len(words) > MAX_WORDS:
            raise LabelError(f"{len(words):,} words are past the limit of {MAX_WORDS:,}; cut some")
    except (LabelError, OSError) as error:
        raise InputError(f"{path}: {error}.") from None
    for warning in decoder.warnings({file.path}):
        progress.warn(warning)
    return words


def _check_size(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_WORDS * _LONGEST_WORD:
        raise LabelError(f"it is too large for a list of at most {MAX_WORDS:,} words; cut some")


def _cells(file: File, decoder: TextDecoder) -> list[Row]:
    # The first delimiter wins ties, so `|` stays inside a keyword.
    return [row for sheet in read_sheets(file, decoder, lambda _: ()) for row in sheet.rows()]


def _lines(file: File, decoder: TextDecoder) -> list[Row]:
    text = decoder.read(file)
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise LabelError(f"it is not plain text; {_ONE_A_LINE}")
    rows = list(_paths(text))
    if len(rows) == 1 and sum(map(text.count, ",;")) > 1:
        raise LabelError(f"its words are all on one line; {_ONE_A_LINE}")
    return rows


def _paths(text: str) -> Iterator[Row]:
    """Yield each line beneath those that are indented by fewer tabs, as Lightroom lists keywords.

    A `[category]` is only a level above other words, and a `{synonym}` is left out.
    """
    parents: list[tuple[int, str]] = []  # tabs and name
    for number, line in enumerate(text.splitlines(), 1):
        word = line.strip()
        if not word or _SYNONYM.fullmatch(word):
            continue
        tabs = line[: line.index(word)].count("\t")
        parents = [parent for parent in parents if parent[0] < tabs][:MAX_NESTING]
        category = _CATEGORY.fullmatch(word)
        parents.append((tabs, category[1] if category else word))
        if not category:
            yield Row(number, [SEPARATOR.join(name for _, name in parents)])


def _word(row: Row) -> str:
    if len(row.cells) > 1 or "\t" in row.cell(0):
        raise LabelError(f"it has more than one column; {_ONE_A_LINE}", row.line)
    word = unguard(row.cell(0))
    if len(word) > _LONGEST_WORD or word.count("|") >= MAX_NESTING:
        raise LabelError(f"it is too long for a word; {_ONE_A_LINE}", row.line)
    return word

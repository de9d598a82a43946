"""Detecting a table's header and its columns of images, keywords and splits."""

import functools
import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass

from nmfexplorer.formats.labels.cells import are_sentences, is_structured
from nmfexplorer.formats.labels.lists import are_spaced_lists
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.labels.splits import split_of
from nmfexplorer.formats.sheets import Row, unguard
from nmfexplorer.keywords.keyword import fold

_FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "y", "x", "✓", "✔"), True),
    **dict.fromkeys(("", "0", "-1", "false", "no", "n", "-"), False),
}

_IMAGE_HEADER = re.compile(
    r"(source|relative|full)?(image|img|photo|picture|pic|file|path|bild|datei|fichier|foto|imagen)"
    r"s?(file)?(name|path|id)?"
)
# In order of preference.
_KEYWORD_HEADERS = [
    re.compile(rf"(image|photo|xmp|iptc|dc|class|true)?({words})(name|list)?s?\d*")
    for words in (
        "keyword|schlagw[oö]rt(er)?|stichw[oö]rt(er)?|mots?cl[eé]f?|palabras?claves?",
        "tag|etiqueta",
        "label|annotation|word|term|subject|concept",
        "class(es)?|category|categories|object|species",
    )
]
_AMBIGUOUS_HEADER = re.compile("terms?")  # of a sale, as often as of a vocabulary
_KEYWORDS_IN_NAME = re.compile(
    r"keyword|schlagw[oö]rt|stichw[oö]rt|mots?\W?cl[eé]|palabras?\W?clave|etiqueta|annotation"
    r"|label|ground\W?truth|\b(tags?|tagged|classes|categories)\b"
)
_SPLIT_HEADER = re.compile(r"(data)?(split|set|subset|partition)")
_NUMBER_OR_DATE = re.compile(r"[-+\d.,:/ eETZ%\[\](){}]*")  # or a list of them
_IDENTIFIER = re.compile(r"\w+://\S+|[0-9a-f]{16,}")
_SHARE_OF_FLAGS = 0.8
_ROWS_JUDGED = 500
_EMPTY = ("", "[]", "{}")

STRUCTURED = "structured data"

IsPhoto = Callable[[str], bool]


@dataclass(frozen=True)
class KeywordColumns:
    """Columns that together could hold the keywords."""

    title: str
    columns: tuple[int, ...]
    flags: bool = False  # the headers are the keywords, and the cells say yes or no
    certain: bool = False
    headed: bool = False  # its header says that it holds keywords


@dataclass(frozen=True)
class Layout:
    image: int
    header: Row | None

    def column(self, pattern: re.Pattern[str]) -> int | None:
        return next(iter(self.columns(pattern)), None)

    def columns(self, pattern: re.Pattern[str]) -> list[int]:
        cells = self.header.cells if self.header else []
        return [at for at, cell in enumerate(cells) if pattern.fullmatch(_normalised(cell))]

    def width(self, rows: Sequence[Row]) -> int:
        return max((len(row.cells) for row in ([self.header] if self.header else rows)), default=0)

    def title(self, column: int) -> str:
        return unguard(self.header.cell(column)) if self.header else ""


@functools.lru_cache(maxsize=256)
def flag_of(cell: str) -> bool | None:
    """None if the cell says neither yes nor no."""
    with suppress(ValueError):
        cell = f"{float(cell.replace(',', '.')):g}"
    return _FLAGS.get(cell.lower())


def says_keywords(name: str) -> bool:
    """Return whether the name of a file, folder or worksheet says that it holds keywords."""
    spaced = re.sub(r"[\d_]|(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_KEYWORDS_IN_NAME.search(fold(spaced)))


def layout_score(sample: Sequence[Row], is_photo: IsPhoto) -> tuple[int, ...]:
    """How much these rows look like a label table; used to pick the delimiter."""
    layout = find_layout(sample, is_photo)
    if layout is None:
        return (0, 0, 0)
    titles = layout.header.cells if layout.header else []
    photos = sum(is_photo(row.cell(layout.image)) for row in sample)
    return (1 + sum(map(_is_known, titles)), photos, len(titles))


def find_layout(sample: Sequence[Row], is_photo: IsPhoto) -> Layout | None:
    """None if no column names images."""
    headed = next((row for row in sample if _is_header(row)), None)

    def evidence(column: int) -> tuple[bool, bool, bool, int]:
        cells = [row.cell(column) for row in sample]
        found = sum(map(is_photo, cells))
        titled = bool(headed and _IMAGE_HEADER.fullmatch(_normalised(headed.cell(column))))
        folders = sum("/" in cell or "\\" in cell for cell in cells)
        return found > 0, any(map(names_an_image, cells)), titled, found + folders

    width = max((len(row.cells) for row in sample), default=0)
    image = max(range(width), key=evidence, default=0)
    if not any(evidence(image)[1:3]) and not _are_stems(sample, image, is_photo):
        return None
    above = []
    for row in sample:
        if names_an_image(row.cell(image)) or (row is not headed and is_photo(row.cell(image))):
            break
        above.append(row)
    beside = [row for row in above if any(row.cells[:image] + row.cells[image + 1 :])]
    known = [row for row in beside if any(_is_known(c) or may_head_photos(c) for c in row.cells)]
    header = max(known or beside, key=lambda row: (len(row.cells), row.line), default=None)
    return Layout(image, header)


def split_column(layout: Layout, rows: Sequence[Row]) -> int | None:
    titled = layout.columns(_SPLIT_HEADER)
    for column in titled if layout.header else range(layout.width(rows)):
        known = [bool(split_of(row.cell(column))) for row in rows if row.cell(column)]
        if (any(known) and (titled or all(known))) or fold(layout.title(column)) == "split":
            return column
    return None


def unfit_columns(layout: Layout, rows: Sequence[Row], taken: set[int | None]) -> dict[int, str]:
    """The columns of text that hold something other than keywords, and what that is."""
    titled = {column for pattern in _KEYWORD_HEADERS for column in layout.columns(pattern)}
    unfit = {}
    for column in sorted(
        {*range(layout.width(rows))} - {each for each in taken if each is not None}
    ):
        cells = [cell for row in rows[:_ROWS_JUDGED] if (cell := row.cell(column)) not in _EMPTY]
        if 2 * sum(map(is_structured, cells)) > len(cells):
            unfit[column] = STRUCTURED
        elif column not in titled and are_sentences(cells) and not are_spaced_lists(cells):
            unfit[column] = "sentences"
        elif column not in titled and cells and all(map(_IDENTIFIER.fullmatch, cells)):
            unfit[column] = "addresses or checksums"
    return unfit


def keyword_choices(
    layout: Layout, rows: Sequence[Row], taken: set[int | None], unfit: Container[int]
) -> list[KeywordColumns]:
    """Every way of reading keywords from the table, the likeliest first."""
    free = [column for column in range(layout.width(rows)) if column not in taken]
    crowded = any(column in unfit for column in free)  # so being the only words proves little
    free = [column for column in free if column not in unfit]
    values = {column: [row.cell(column) for row in rows] for column in free}
    flags = _flag_columns({column: values[column] for column in free if layout.title(column)})
    choices = []
    for pattern in _KEYWORD_HEADERS:
        titled = [column for column in layout.columns(pattern) if column in free]
        if titled and not (len(flags) > len(titled) and _marks_any(titled, flags, values)):
            title = layout.title(titled[0])
            headed = not _AMBIGUOUS_HEADER.fullmatch(_normalised(title))
            choices.append(KeywordColumns(title, tuple(titled), certain=True, headed=headed))
            free = [column for column in free if column not in titled]
    flags = [column for column in flags if column in free]
    texts = [column for column in free if column not in flags and _are_words(values[column])]
    if _marks_any(flags, flags, values):
        certain = len(flags) > len(texts) or not texts
        choices.append(KeywordColumns("0/1 columns", tuple(flags), flags=True, certain=certain))
    if not layout.header:
        return [KeywordColumns("", tuple(texts), certain=True)] if texts else []
    lists = [column for column in texts if any(";" in cell for cell in values[column])]
    return choices + [
        KeywordColumns(
            layout.title(column) or f"column {column + 1}",
            (column,),
            certain=[column] == lists or ([column] == texts and not crowded),
        )
        for column in texts
    ]


def _are_stems(sample: Sequence[Row], column: int, is_photo: IsPhoto) -> bool:
    """Whether the column names photos without extensions. Bare numbers need a header."""
    cells = [row.cell(column) for row in sample]
    found = [cell for cell in cells if is_photo(cell)]
    titled = any(map(may_head_photos, cells))
    return bool(found) and (
        titled or (3 * len(found) >= len(cells) and not all(map(str.isdecimal, found)))
    )


def may_head_photos(title: str) -> bool:
    """Return whether this could be the header of a column that names photos."""
    title = _normalised(title)
    return title in ("id", "name") or bool(_IMAGE_HEADER.fullmatch(title))


def _is_header(row: Row) -> bool:
    titles = [_normalised(cell) for cell in row.cells if not names_an_image(cell)]
    return len(titles) > 1 and any(map(_IMAGE_HEADER.fullmatch, titles))


def _is_known(title: str) -> bool:
    patterns = (_IMAGE_HEADER, _SPLIT_HEADER, *_KEYWORD_HEADERS)
    return any(pattern.fullmatch(_normalised(title)) for pattern in patterns)


def _normalised(title: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKC", fold(title)))


def _flag_columns(values: dict[int, list[str]]) -> list[int]:
    """The 0/1 columns. If there is a clear one, others may have more stray values."""
    shares = {}
    for column, cells in values.items():
        filled = [flag_of(cell) is not None for cell in cells if cell]
        shares[column] = sum(filled) / len(filled) if filled else None
    wide = any(share and share >= _SHARE_OF_FLAGS for share in shares.values())
    needed = _SHARE_OF_FLAGS / 2 if wide else _SHARE_OF_FLAGS
    return [column for column, share in shares.items() if share is None or share >= needed]


def _marks_any(columns: list[int], flags: list[int], values: dict[int, list[str]]) -> bool:
    return any(cell for column in columns if column in flags for cell in values[column])


def _are_words(cells: Sequence[str]) -> bool:
    return any(not _NUMBER_OR_DATE.fullmatch(cell) and not names_an_image(cell) for cell in cells)

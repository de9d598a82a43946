"""The Washington set's keyword files: `01.  trees, bushes` or `Image1.jpg : trees, beach`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.keywords.separators import COMMAS, SEMICOLONS

_LINE = re.compile(r"\s*(?:(\d{1,9})\s*[.:)]|([^:,]+?\.[A-Za-z]{3,4})\s*:)(.*)")
_NUMBER_AT_END = re.compile(r"(\d{1,9})\.\w+$")


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    source = LabelSet("descriptions", "A keyword file in each folder", LabelKind.TABLE)
    folder = "" if file.path == file.file.as_posix() else file.folder  # one from outside
    numbered = defaultdict(list)
    for path in context.names.in_folder(folder):
        if match := _NUMBER_AT_END.search(path):
            numbered[int(match[1])].append(path)
    for line, name, text in _records(context.read_text(file)):
        ending = _NUMBER_AT_END.search(name if "." in name else f"{name}.jpg")
        named = [
            p for p in context.names.find(name, folder).paths if p.rpartition("/")[0] == folder
        ]
        paths = named or (numbered[int(ending[1])] if ending else [])
        if len(paths) == 1:
            words = distinct(re.split(f"[.\t{COMMAS}{SEMICOLONS}]", text))
            source.entries.append(LabelEntry((paths[0],), file, line, words))
        else:
            fit = "more than one photo" if paths else "no photo"
            source.problems.append(
                Problem(file.path, f"line {line}: the name “{name}” fits {fit} in the folder")
            )
    if source.entries or source.problems:
        yield source


def _records(text: str) -> list[tuple[int, str, str]]:
    """Line, name or number, and keywords. An indented line continues the one above."""
    records: list[tuple[int, str, str]] = []
    for line, content in enumerate(text.splitlines(), 1):
        if match := _LINE.match(content):
            records.append((line, match[1] or match[2], match[3]))
        elif records and content[:1].isspace():
            first, name, words = records.pop()
            records.append((first, name, f"{words},{content}"))
    return records


KEYWORD_FILES = LabelFormat(
    "descriptions",
    "Washington keyword files",
    "A file in each folder, with a line for each photo.",
    patterns=("description", "descriptions", "description.txt", "descriptions.txt"),
    read=read,
)

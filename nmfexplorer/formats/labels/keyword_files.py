"""The Washington set's keyword files: `01.  trees, bushes` or `Image1.jpg : trees, beach`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nmfexplorer.formats.documents import read_text
from nmfexplorer.formats.labels.sources import Context, Entry, Kind, Source
from nmfexplorer.formats.listing import File, Problem
from nmfexplorer.keywords.keyword import distinct

_FILE_NAME = re.compile(r"descriptions?(\.txt)?", re.IGNORECASE)
_LINE = re.compile(r"\s*(?:(\d{1,9})\s*[.:)]|([^:,]+?\.[A-Za-z]{3,4})\s*:)(.*)")
_NUMBER_AT_END = re.compile(r"(\d{1,9})\.\w+$")


def is_keyword_file(file: File) -> bool:
    return bool(_FILE_NAME.fullmatch(file.name))


def find(files: Sequence[File], context: Context) -> Iterator[Source]:
    for file in filter(is_keyword_file, files):
        with context.reading(file):
            source = _read(file, context)
            if source.entries or source.problems:
                yield source


def _read(file: File, context: Context) -> Source:
    source = Source("descriptions", "A keyword file in each folder", Kind.TABLE)
    folder = "" if file.path == file.file.as_posix() else file.folder  # one from outside
    numbered = defaultdict(list)
    for path in context.names.in_folder(folder):
        if match := _NUMBER_AT_END.search(path):
            numbered[int(match[1])].append(path)
    for line, name, text in _records(read_text(file)):
        ending = _NUMBER_AT_END.search(name if "." in name else f"{name}.jpg")
        named = [
            p for p in context.names.find(name, folder).paths if p.rpartition("/")[0] == folder
        ]
        paths = named or (numbered[int(ending[1])] if ending else [])
        if len(paths) == 1:
            words = distinct(re.split("[,.;]", text))
            source.entries.append(Entry((paths[0],), file, line, words))
        else:
            fit = "more than one photo" if paths else "no photo"
            source.problems.append(
                Problem(file.path, f"line {line}: the name “{name}” fits {fit} in the folder")
            )
    return source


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

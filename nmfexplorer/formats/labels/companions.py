"""Files that explain other files: legends and lists of classes."""

import functools
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nmfexplorer.formats.labels.sources import Context
from nmfexplorer.formats.listing import File

_LEVELS_OUTSIDE = 3  # labels/train/a.txt has its class list three folders up


class Companions:
    def __init__(self, name: re.Pattern[str], context: Context) -> None:
        self._name = name
        self._root = context.root
        self._above = functools.cache(lambda folder: list(self._search(Path(folder))))

    def above(self, file: File) -> list[File]:
        """Those with a matching name in the file's folder and above it, nearest first."""
        return self._above(file.location[: -len(file.name)])

    def _search(self, start: Path) -> Iterator[File]:
        folders = [start, *start.parents]
        inside = self._root in folders
        for folder in folders[: folders.index(self._root) + 1 if inside else _LEVELS_OUTSIDE]:
            with suppress(OSError):
                found = sorted(path for path in folder.iterdir() if self._name.fullmatch(path.name))
                yield from (File.at(path, self._root) for path in found if path.name[0] != ".")

"""What the reader of a label format is given."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

from nmfexplorer.formats.documents import parse_json, parse_xml, parse_yaml
from nmfexplorer.formats.files import File, LabelError, Problem, read_bytes, read_start
from nmfexplorer.formats.labels.label_set import MAIN_TABLE
from nmfexplorer.formats.labels.names import PhotoNames
from nmfexplorer.formats.metadata.snapshot import KeywordSnapshot
from nmfexplorer.formats.text import TextDecoder, decode
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress

_LEVELS_OUTSIDE = 3  # labels/train/a.txt has its class list three folders up
_FIRST_BYTES = 1 << 16

T = TypeVar("T")


class Content(IntEnum):
    """What the first lines of a text file show that it may hold."""

    TABLE = auto()
    YOLO = auto()
    NUMBERS = auto()
    TEXT = auto()  # which does not mention the photos


class _RequiredFileError(InputError):
    """Stops the reading, even from inside the reader of another file."""


@dataclass(frozen=True)
class ReadContext:
    """The collection that is being read, and ways to read a file within the limits.

    Attributes
    ----------
    root
        The collection's folder.
    names
        Its photos: `names.find(name, file.folder).paths` are those that a written name fits.
    progress
        Call `progress.check()` in a long loop, so that Cancel works.
    explicit
        The user named these files, so they need not prove what they are.
    """

    root: Path
    names: PhotoNames
    progress: Progress
    explicit: bool = False
    has_explicit: bool = False  # the user named other labels, so none of these is required
    decoder: TextDecoder = field(default_factory=TextDecoder)
    skipped: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    companions_used: set[str] = field(default_factory=set)  # paths of legends and the like
    recognised: set[str] = field(default_factory=set)  # paths that some format has spoken for
    sidecars: dict[str, KeywordSnapshot] = field(
        default_factory=dict
    )  # by path, used as labels or not
    contents: dict[str, Content] = field(default_factory=dict)  # of text files, by path
    _refused: set[File] = field(default_factory=set)
    _parsed: dict[tuple[File, str], Any] = field(default_factory=dict)
    _companions: dict[tuple[object, object], Any] = field(default_factory=dict)

    def read_text(self, file: File) -> str:
        """The decoded file. The user is warned if it is not Unicode."""
        return self.decoder.read(file)

    def first_lines(self, file: File) -> str:
        """Return the start of a text file, from which to judge whether it is worth reading."""
        return self._parse_once(file, "start", lambda: decode(read_start(file, _FIRST_BYTES)))

    def may_hold(self, file: File, *contents: Content) -> bool:
        """Return whether the file seems to hold one of these, or else could not be judged."""
        return file.path not in self.contents or self.contents[file.path] in contents

    def read_json(self, file: File) -> Any:
        """The parsed file. It is shared with other formats, so do not change it."""
        return self._parse_once(
            file, "json", lambda: parse_json(self.read_text(file), self.progress)
        )

    def read_xml(self, file: File) -> Element:
        """The root element, with no namespaces in tags. It is shared, so do not change it."""

        def parse() -> Element:
            data = read_bytes(file)
            root = parse_xml(data, self.progress, self.decoder.encoding_of(file, data))
            for element in root.iter():
                element.tag = element.tag.rpartition("}")[2]
            return root

        return self._parse_once(file, "xml", parse)

    def read_yaml(self, file: File) -> Any:
        """The parsed file, with every scalar as text."""
        return parse_yaml(self.read_text(file))

    def read_companion(self, file: File, read: Callable[[File, "ReadContext"], T]) -> T | None:
        """Read a file that explains others, such as a legend, once. None if it is faulty."""
        if (file, read) not in self._companions:
            self._companions[file, read] = None
            with self.reading(file):
                self._companions[file, read] = read(file, self)
        if content := self._companions[file, read]:
            self.companions_used.add(file.path)
        return content

    def guessed_companion_text(self) -> str:
        """Return the folded text of the companions that were read in a guessed encoding."""
        files = {file for file, _ in self._companions if isinstance(file, File)}
        guessed = (file for file in files if self.decoder.is_guessed(file.path))
        return "\n".join(fold(self.read_text(file)) for file in guessed)

    def nearest_companion(
        self, file: File, name: re.Pattern[str], read: Callable[[File, "ReadContext"], T]
    ) -> T | None:
        """The content of the nearest usable file called `name`, in `file`'s folder or above."""
        folder = file.location[: -len(file.name)]
        if (folder, name) not in self._companions:
            self._companions[folder, name] = list(self._files_above(Path(folder), name))
        contents = (self.read_companion(each, read) for each in self._companions[folder, name])
        return next(filter(None, contents), None)

    def once(self, compute: Callable[["ReadContext"], T]) -> T:
        """What a format works out for the whole collection, such as an index of its photos."""
        if (None, compute) not in self._companions:
            self._companions[None, compute] = compute(self)
        return self._companions[None, compute]

    def each(self, files: Sequence[File], stage: str) -> Iterator[File]:
        """The files, while showing progress."""
        if files:
            self.progress.begin(stage, len(files))
        for file in files:
            yield file
            self.progress.advance()

    def pass_over(self, files: Sequence[File], reason: str) -> None:
        """Say once why these files, which were understood, give no labels."""
        if files:
            others = f", like {len(files) - 1:,} other file(s)," if files[1:] else ""
            self.warnings.append(f"{files[0].path}{others} was not used: {reason}.")
            self.recognised.update(file.path for file in files)

    @contextmanager
    def reading(self, file: File) -> Iterator[None]:
        """Report a fault in the block against `file`, and carry on unless it is required."""
        try:
            yield
        except Exception as error:
            self.refuse(file, why_unreadable(error))

    def refuse(self, file: File, reason: str) -> None:
        if self.is_required(file):
            raise _RequiredFileError(f"Cannot read {file.location}: {reason}.")
        if file not in self._refused:  # several formats may fail on it
            self.skipped.append(Problem(file.path, reason))
        self._refused.add(file)
        self.recognised.add(file.path)

    def is_required(self, file: File) -> bool:
        """Whether a fault in this file stops the reading."""
        return self.explicit or (file.path.lower() == MAIN_TABLE and not self.has_explicit)

    def forget_documents(self) -> None:
        """Free what was parsed, once every format has seen the file."""
        self._parsed.clear()

    def _parse_once(self, file: File, syntax: str, parse: Callable[[], T]) -> T:
        if (file, syntax) not in self._parsed:
            self._parsed[file, syntax] = parse()
        return self._parsed[file, syntax]

    def _files_above(self, start: Path, name: re.Pattern[str]) -> Iterator[File]:
        folders = [start, *start.parents]
        inside = self.root in folders
        for folder in folders[: folders.index(self.root) + 1 if inside else _LEVELS_OUTSIDE]:
            with suppress(OSError):
                found = sorted(path for path in folder.iterdir() if name.fullmatch(path.name))
                yield from (File.at(path, self.root) for path in found if path.name[0] != ".")


def why_unreadable(error: Exception, reader: str = "its reader") -> str:
    """Why a file could not be read. Cancelling, and the refusal of another file, are re-raised."""
    match error:
        case LabelError():
            return str(error)
        case Cancelled() | _RequiredFileError():
            raise error
        case InputError():
            return f"{reader} refused it ({error})"
        case OSError():
            return f"it cannot be opened ({error.strerror or error})"
        case MemoryError():
            return "there is not enough memory to read it; split it"
        case KeyError():
            return f"the field {error} is missing; add it, or export the file again"
        case ValueError() | TypeError() | LookupError() | AttributeError() | OverflowError():
            return f"a value is of the wrong kind for {reader} ({error}); export it again"
    return f"{reader} failed ({type(error).__name__}: {error})"

"""What every format's reader is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from nmfexplorer.formats.documents import LabelError
from nmfexplorer.formats.labels.names import PhotoNames
from nmfexplorer.formats.labels.outlines import Outlines, PhotoGeometry
from nmfexplorer.formats.listing import File, Problem
from nmfexplorer.runtime.arrays import Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

#: Holds the collection's labels by convention, so a fault in it stops the reading.
MAIN_TABLE = "labels.csv"


class Kind(IntEnum):
    """Where two sources speak of one photo, the earlier kind wins."""

    TABLE = auto()
    SIDECARS = auto()
    EMBEDDED = auto()
    OUTLINES = auto()
    BOXES = auto()
    EXPORT = auto()  # a table that this app wrote
    FOLDERS = auto()
    MATRIX = auto()


class Unplaced(Protocol):
    """Outlines in the coordinates of their file, before their photo is known."""

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height of the image that they were drawn on, if the file says."""

    def placed(self, photo: PhotoGeometry) -> Outlines: ...


@dataclass(frozen=True, slots=True)
class Entry:
    """What a label file says about one image."""

    names: tuple[str, ...]  # ways of finding the photo, best first
    file: File
    line: int | None = None
    keywords: tuple[str, ...] | None = None  # None says nothing; () says that there are none
    suggestions: tuple[str, ...] = ()
    split: str | None = None
    outlines: Unplaced | None = None
    column: int | None = None  # in its source's matrix


@dataclass
class Source:
    name: str  # sources of one name are joined, so a format may return one for each file
    description: str
    kind: Kind
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    automatic: bool = True  # False: offered, but used only on request
    matrix: Matrix | None = None


@dataclass(frozen=True)
class Context:
    root: Path
    names: PhotoNames
    progress: Progress
    asked_for: bool = False  # the user named these files, so they need not prove what they are
    has_given: bool = False  # the user named other labels, so none of these files is vital
    skipped: list[Problem] = field(default_factory=list)

    @contextmanager
    def reading(self, file: File) -> Iterator[None]:
        """Report a fault in the block against `file`, and carry on unless the file is vital."""
        try:
            yield
        except LabelError as error:
            self.refuse(file, str(error))
        except OSError as error:
            self.refuse(file, f"it cannot be opened ({error.strerror or error})")
        except MemoryError:
            self.refuse(file, "there is not enough memory to read it; split it")
        except KeyError as error:
            self.refuse(file, f"the field {error} is missing; add it, or export the file again")
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            if isinstance(error, InputError):
                raise
            self.refuse(file, f"a value is of the wrong kind ({error}); export it again")

    def refuse(self, file: File, reason: str) -> None:
        if self.is_vital(file):
            raise InputError(f"Cannot read {file.location}: {reason}.")
        self.skipped.append(Problem(file.path, reason))

    def is_vital(self, file: File) -> bool:
        return self.asked_for or (file.path.lower() == MAIN_TABLE and not self.has_given)


#: A format: given the candidate files, the sources that it finds among them.
Finder: TypeAlias = Callable[[Sequence[File], Context], Iterable[Source]]
#: Gives nothing for a document in some other format.
DocumentReader: TypeAlias = Callable[[Any, File, Context], Source | None]


def each_document(
    suffix: str, parse: Callable[[File, Progress], Any], *readers: DocumentReader
) -> Finder:
    """Formats that share a syntax, so that each file is parsed once."""

    def find(files: Sequence[File], context: Context) -> Iterator[Source]:
        for file in counted([file for file in files if file.suffix == suffix], context.progress):
            with context.reading(file):
                document = parse(file, context.progress)
                yield from filter(None, (read(document, file, context) for read in readers))

    return find


def counted(files: Sequence[File], progress: Progress) -> Iterator[File]:
    if files:
        progress.begin("Reading labels", len(files))
    for file in files:
        yield file
        progress.advance()

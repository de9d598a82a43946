"""What the reader of a label format returns."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, IntEnum, auto

from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.labels.outlines import RawOutlines
from nmfexplorer.runtime.arrays import Sparse

#: Holds the collection's labels by convention, so a fault in it stops the reading.
MAIN_TABLE = "labels.csv"


class LabelKind(IntEnum):
    """Sets the precedence of labels: where two sets label one photo, the earlier kind wins."""

    TABLE = auto()
    SIDECARS = auto()
    EMBEDDED = auto()
    OUTLINES = auto()
    BOXES = auto()
    EXPORT = auto()  # a table that this app wrote
    FOLDERS = auto()
    PEOPLE = auto()  # like folder names, these are added to the other keywords
    DATES = auto()  # nothing but dates, so always used
    MATRIX = auto()


class KeywordEvidence(Enum):
    """What shows that a set holds keywords, and not, say, the names of buyers."""

    STATED = auto()  # its format, name or header says so
    FORM = auto()  # it looks like keywords, so it is used unless the photos' own disagree
    NONE = auto()  # it is only offered


@dataclass(frozen=True, slots=True)
class LabelEntry:
    """The labels of one image, as a label file gives them.

    Parameters
    ----------
    names
        The image's name as written, and any other ways of finding it, best first.
    file, line
        Where the entry stands, for messages.
    keywords
        `None` leaves them to other sources; `()` says that the image has none.
    suggestions
        Predicted keywords, which are never ground truth.
    split
        "train", "test" or `None`.
    outlines
        Its objects, as `outline_entry` makes them.
    column
        Its column in the matrix of its `LabelSet`.
    taken
        When it was taken, in place of the date in the photo. One in UTC gives way to the photo's
        own local time, if that can be the same moment.
    flat_keywords
        The keywords as the file lists them for programs without hierarchies, if that differs.
    """

    names: tuple[str, ...]
    file: File
    line: int | None = None
    keywords: tuple[str, ...] | None = None
    suggestions: tuple[str, ...] = ()
    split: str | None = None
    outlines: RawOutlines | None = None
    column: int | None = None
    taken: datetime | None = None
    flat_keywords: tuple[str, ...] = ()

    @property
    def words(self) -> tuple[str, ...]:
        """All its keywords, flat keywords and suggestions."""
        return (*(self.keywords or ()), *self.flat_keywords, *self.suggestions)


@dataclass
class LabelSet:
    """Labels that the user can choose as a whole, under Keyword Sources or with `--source`.

    Parameters
    ----------
    name
        Saved in projects. Sets of one name are joined, so a reader may return one for each file.
    description
        A few words, shown beside the name.
    kind
        Its precedence among other sets.
    entries
        One or more for each image.
    problems, warnings
        Faulty parts that were left out, and remarks on the whole set.
    automatic
        If false, it is offered but used only on request.
    matrix
        Terms × images, in place of visual features.
    evidence
        What shows that it holds keywords.
    """

    name: str
    description: str
    kind: LabelKind = LabelKind.TABLE
    entries: list[LabelEntry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    automatic: bool = True
    matrix: Sparse | None = None
    evidence: KeywordEvidence = KeywordEvidence.STATED

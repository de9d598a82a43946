"""What the writers take and give back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.members import Members
from nmfexplorer.discovery.model import FittedBases, Ranking, SuggestedName
from nmfexplorer.formats.files import Problem
from nmfexplorer.formats.metadata.fields import FileKeywords, KeywordChange
from nmfexplorer.keywords.keyword import Renames, without

#: "full" is photo.jpg.xmp (digiKam, darktable); "stem" is photo.xmp (Lightroom, Bridge).
Naming = Literal["full", "stem"]
Side = Literal["project", "file"]


@dataclass(frozen=True)
class PhotoKeywords:
    """A photo with its confirmed, suggested and rejected keywords."""

    photo: Photo
    confirmed: tuple[str, ...] = ()
    #: (keyword, confidence), best first. Some methods have no confidence to give.
    suggested: tuple[tuple[str, float | None], ...] = ()
    rejected: tuple[str, ...] = ()
    respelt: tuple[str, ...] = ()  # confirmed keywords whose letter case the user chose
    renames: Renames = field(default_factory=dict)  # so that a face keeps its renamed person
    guessed: tuple[str, ...] = ()  # read from IPTC by a guess at its encoding, so never written
    encoding: str | None = None  # of the photo's legacy IPTC text, if the user has said

    def change(self, sidecars: Iterable[FileKeywords], *embedded: FileKeywords) -> KeywordChange:
        """Return the change to make in files that hold these keywords now."""
        sure = (each._replace(paths=without(each.paths, self.guessed)) for each in embedded)
        held = [*sidecars, *sure]
        return KeywordChange(held, self.confirmed, self.rejected, self.respelt, self.renames)


@dataclass(frozen=True)
class NamedBases:
    """Fitted bases with their top segments, the user's names ("" for none) and suggested ones."""

    fit: FittedBases
    ranking: Ranking
    names: Sequence[str]
    suggested: Sequence[SuggestedName]
    numbers: Sequence[int]  # by which output calls each basis
    hidden: frozenset[int] = frozenset()
    members: Sequence[Members] = ()  # for the outputs that show montages

    def numbered_by_weight(self) -> "NamedBases":
        """Number the bases from 1 by their columns of W, as the Python API does."""
        return replace(self, numbers=range(1, self.fit.rank + 1))


class FileChange(NamedTuple):
    """The keywords that a file gains and loses. With neither, its fields are brought in step."""

    path: str  # of its photo; empty for a file about many
    file: Path
    gained: tuple[str, ...]
    lost: tuple[str, ...]
    new: bool = False  # then the change is from the file that it starts from

    @property
    def name(self) -> str:
        """The file, in the photo's folder."""
        return str(PurePosixPath(self.path).parent / self.file.name)

    @property
    def note(self) -> str:
        if self.new:
            return "New"
        if self.gained or self.lost:
            return ""
        return "Same keywords, rewritten" if self.path else "Replaced"

    @classmethod
    def between(
        cls, path: str, file: Path, before: Sequence[str], after: Sequence[str], new: bool = False
    ) -> "FileChange":
        gained = tuple(word for word in after if word not in before)
        return cls(path, file, gained, tuple(word for word in before if word not in after), new)


class Dispute(NamedTuple):
    """A conflict over one keyword of one photo, in words for the user."""

    path: str
    keyword: str
    here: str  # what was done in the project, as "rejected “dog”"
    there: str  # and in the file, as "added it"
    winner: Side | None  # while there is none, the file stays as it is


@dataclass(frozen=True)
class Written:
    """What an export did, or in a dry run would do."""

    count: int  # of the things that it covers, changed or not
    problems: tuple[Problem, ...] = ()  # the photos that it could not
    changes: tuple[FileChange, ...] = ()
    taken_in: tuple[FileChange, ...] = ()  # what the project gains and loses from each file
    conflicts: tuple[Dispute, ...] = ()
    command: str = ""  # for the user to run next

    def document(self) -> dict[str, Any]:
        """Return the details, as JSON values."""

        def plain(change: FileChange) -> dict[str, Any]:
            words = {"gains": list(map(str, change.gained)), "loses": list(map(str, change.lost))}
            return {"path": change.path, "file": str(change.file), "new": change.new, **words}

        return {
            "changes": list(map(plain, self.changes)),
            "taken_in": list(map(plain, self.taken_in)),
            "conflicts": [each._asdict() for each in self.conflicts],
            "command": self.command or None,
        }


def accept_suggestions(rows: Iterable[PhotoKeywords], min_confidence: float) -> list[PhotoKeywords]:
    """Turn suggestions of at least this confidence into confirmed keywords."""

    def accept(row: PhotoKeywords) -> PhotoKeywords:
        sure = tuple(word for word, chance in row.suggested if (chance or 0) >= min_confidence)
        unsure = tuple(pair for pair in row.suggested if pair[0] not in sure)
        return replace(row, confirmed=row.confirmed + sure, suggested=unsure)

    return [accept(row) for row in rows]

"""What the writers take and give back."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Bases, Ranking, SuggestedName
from nmfexplorer.formats.files import Problem
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

#: "full" is photo.jpg.xmp (digiKam, darktable); "stem" is photo.xmp (Lightroom, Bridge).
Naming = Literal["full", "stem"]


@dataclass(frozen=True)
class PhotoKeywords:
    """A photo with its confirmed, suggested and rejected keywords."""

    photo: Photo
    confirmed: tuple[str, ...] = ()
    #: (keyword, confidence), best first. Some methods have no confidence to give.
    suggested: tuple[tuple[str, float | None], ...] = ()
    rejected: tuple[str, ...] = ()
    #: Folded keywords that were renamed or dropped. No sidecar takes them over from its photo.
    replaced: Container[str] = ()
    encoding: str | None = None  # of the photo's legacy IPTC text, if the user has said


@dataclass(frozen=True)
class NamedBases:
    """Fitted bases with their top segments, the user's names ("" for none) and suggested ones."""

    fit: Bases
    ranking: Ranking
    names: Sequence[str]
    suggested: Sequence[SuggestedName]
    hidden: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Written:
    """How many things an export wrote, and the photos that it could not."""

    count: int
    problems: tuple[Problem, ...] = ()


def accept_suggestions(rows: Iterable[PhotoKeywords], min_confidence: float) -> list[PhotoKeywords]:
    """Turn suggestions of at least this confidence into confirmed keywords."""

    def accept(row: PhotoKeywords) -> PhotoKeywords:
        sure = tuple(word for word, chance in row.suggested if (chance or 0) >= min_confidence)
        unsure = tuple(pair for pair in row.suggested if pair[0] not in sure)
        return replace(row, confirmed=row.confirmed + sure, suggested=unsure)

    return [accept(row) for row in rows]


def write_each(
    rows: Sequence[PhotoKeywords],
    write: Callable[[PhotoKeywords], None],
    label: str,
    progress: Progress,
) -> Written:
    """Call `write` for each photo, and collect the failures without stopping."""
    problems = []
    progress.begin(label, len(rows))
    for row in rows:
        try:
            write(row)
        except InputError as error:
            problems.append(Problem(row.photo.path, str(error)))
        except OSError as error:
            problems.append(Problem(row.photo.path, f"{error.filename}: {error.strerror}."))
        progress.advance()
    return Written(len(rows) - len(problems), tuple(problems))

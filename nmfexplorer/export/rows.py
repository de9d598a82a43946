"""What every keyword export takes, and what those that write many files give back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.listing import Problem
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress


@dataclass(frozen=True)
class Row:
    photo: Photo
    confirmed: tuple[str, ...] = ()
    #: (keyword, confidence), best first. Some methods have no confidence to give.
    suggested: tuple[tuple[str, float | None], ...] = ()
    rejected: tuple[str, ...] = ()


@dataclass(frozen=True)
class Written:
    count: int
    problems: tuple[Problem, ...] = ()


def accepting(rows: Iterable[Row], min_confidence: float) -> list[Row]:
    """Treat confident suggestions as confirmed. Only ever at the user's request."""

    def accept(row: Row) -> Row:
        sure = tuple(word for word, chance in row.suggested if (chance or 0) >= min_confidence)
        unsure = tuple(pair for pair in row.suggested if pair[0] not in sure)
        return replace(row, confirmed=row.confirmed + sure, suggested=unsure)

    return [accept(row) for row in rows]


def write_each(
    rows: Sequence[Row], write: Callable[[Row], None], label: str, progress: Progress
) -> Written:
    """One photo's failure is reported, and never stops the others."""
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

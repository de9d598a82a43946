"""The registry of export formats, and a request for one of them."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path
from typing import Any, BinaryIO, Literal

from nmfexplorer.collection.model import Collection
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.model import NamedBases, Naming, PhotoKeywords, Side, Written
from nmfexplorer.export.signatures import (
    Signature,
)
from nmfexplorer.export.transfer import Plan, Transfer
from nmfexplorer.runtime.arrays import Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.registry import Part, Registry
from nmfexplorer.runtime.settings import Parameter
from nmfexplorer.sync.base import Destination, MergeBase

SuggestedFor = Literal["untagged", "all", "none"]


class ExportInput(Flag):
    """What must be gathered for a format's writer."""

    KEYWORDS = auto()
    SUGGESTIONS = auto()  # the format can keep them apart from confirmed keywords
    BASES = auto()
    MEMBERS = auto()  # of the bases
    MATRIX = auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class ExportFormat(Part):
    """A format that a project can be exported in.

    Parameters
    ----------
    unit
        What the export counts, in the plural.
    needs
        What `write` reads from its job.
    write
        The writer.
    file
        For a format that is one file: its usual name, and how earlier output is recognised.
    check
        For a format that fills a folder: refuses it early, given the rank if that is known.
    sidecars
        Whether its files belong beside the photos, under the request's `naming`.
    destination
        For a format whose files other programs change too: returns where its keywords go, given
        the target and the collection's folder.
    check_photos
        Refuses the export before any file is written, once the photos are known.
    """

    unit: str
    needs: ExportInput
    write: Callable[["ExportJob"], Written]
    file: tuple[str, Signature] | None = None
    check: Callable[[OutputGuard, Path, int | None], None] | None = None
    sidecars: bool = False
    destination: Callable[[Path, Path], Destination] | None = None
    check_photos: Callable[["ExportJob"], None] | None = None

    @property
    def merges(self) -> bool:
        return self.destination is not None

    @property
    def file_name(self) -> str | None:
        return self.file[0] if self.file else None

    @property
    def by_photo(self) -> bool:
        """Whether it can be limited to some of the photos."""
        return ExportInput.BASES not in self.needs


FORMATS = Registry("format", ExportFormat, "nmfexplorer.export")


EXPORT_OPTIONS: dict[str, Parameter[Any]] = {
    parameter.name: parameter
    for parameter in (
        Parameter(
            "naming",
            "full",
            "How sidecars are named.",
            choices={
                "full": "photo.jpg.xmp (digiKam, darktable)",
                "stem": "photo.xmp (Lightroom, Bridge)",
            },
        ),
        Parameter(
            "suggestions",
            "untagged",
            "Which photos get suggestions, marked as such, in csv and html.",
            choices={
                "untagged": "For photos without keywords",
                "all": "For all photos",
                "none": "None",
            },
        ),
        Parameter(
            "accept",
            None,
            "Write suggestions as keywords if their confidence is at least this.",
            kind=float,
            minimum=0,
            maximum=1,
            unset="never",
        ),
        Parameter(
            "conflicts",
            "ask",
            "Who wins where the project and another program changed a keyword in different ways.",
            choices={
                "ask": "Leave that keyword as the file has it, and warn",
                "project": "The project",
                "file": "The file",
            },
        ),
    )
}


@dataclass(frozen=True)
class ExportRequest:
    """The user's choices for one export."""

    format: str
    destination: Path
    naming: Naming = "full"
    suggestions: SuggestedFor = "untagged"
    accept: float | None = None  # suggestions this confident are written as keywords
    confirmed: bool = False  # the user agreed, in a save dialog, to replace the destination
    conflicts: Side | Literal["ask"] = "ask"
    #: The winners of single conflicts, by the photo's path and the keyword.
    winners: Mapping[tuple[str, str], Side] = field(default_factory=dict)
    only: frozenset[str] | None = None  # the paths of the photos to export; None for all
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.only is not None and not FORMATS.named(self.format).by_photo:
            fitting = ", ".join(name for name, each in FORMATS.items() if each.by_photo)
            raise InputError(f"{self.format} is of all photos. Only {fitting} can be of some.")
        FORMATS.named(self.format)
        EXPORT_OPTIONS["accept"].check(self.accept)

    @classmethod
    def of(cls, format: str, destination: Path, options: Mapping[str, Any]) -> "ExportRequest":
        """Build a request from options given by name, and check each of them."""
        if unknown := options.keys() - EXPORT_OPTIONS.keys():
            raise InputError(
                f"There is no option {min(unknown)!r}. Choose from {', '.join(EXPORT_OPTIONS)}."
            )
        checked = {name: EXPORT_OPTIONS[name].check(value) for name, value in options.items()}
        return cls(format, destination, **checked)

    def winner(self, path: str, keyword: str) -> Side | None:
        return self.winners.get(
            (path, keyword), None if self.conflicts == "ask" else self.conflicts
        )

    def target(self) -> Path:
        """Return the file or folder to write. A file gets its usual name in a given folder."""
        name, path = FORMATS[self.format].file_name, self.destination
        real = os.path.realpath(path)
        # Unlike Path's methods, these never raise; the guard explains an impossible name.
        is_folder = os.path.isdir(real) or not (path.suffix or os.path.lexists(real))  # noqa: PTH112
        return path / name if name and is_folder else path

    def check(self, guard: OutputGuard, rank: int | None = None) -> None:
        """Refuse the target before any work is done, and without writing anything."""
        kind = FORMATS[self.format]
        if kind.file:
            guard.check(self.target(), kind.file[1], confirmed=self.confirmed)
        else:
            check_folder(self.target())
        if kind.check:
            kind.check(guard, self.target(), rank)


@dataclass(frozen=True, eq=False)
class ExportJob:
    """What a writer is given. Of `rows`, `bases` and `V`, only those that it needs are set."""

    request: ExportRequest
    guard: OutputGuard
    collection: Collection
    progress: Progress
    transfer: Transfer | None = None  # for a format that merges
    rows: Sequence[PhotoKeywords] = ()  # in the collection's order
    bases: NamedBases | None = None
    V: Matrix | None = None

    def merge(self, plan: Callable[[PhotoKeywords, MergeBase], Plan | None], label: str) -> Written:
        """Write each photo's files as `plan` says, once they have been merged with the project."""
        assert self.transfer
        return self.transfer.write(self.rows, plan, label, self.progress, self.request.dry_run)

    def writing(self) -> AbstractContextManager[BinaryIO]:
        """Open the target of a format that is one file."""
        request, file = self.request, FORMATS[self.request.format].file
        assert file
        return self.guard.writing(request.target(), file[1], confirmed=request.confirmed)

"""Exporting every photo's pixels by basis: label maps, and outlines to start a training set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

import numpy as np

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.export.model import NamedBases
from nmfexplorer.export.outlines import OUTLINE_FORMATS, LabelMaps, OutlineClass, PixelExport
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.results import Results

__all__ = [
    "MAPS",
    "OUTLINE_FORMATS",
    "PixelRequest",
    "bases_meant",
    "chosen_classes",
    "outline_classes",
]

MAPS = "maps"
_WRITERS: dict[str, type[PixelExport]] = {**OUTLINE_FORMATS, MAPS: LabelMaps}


@dataclass(frozen=True)
class PixelRequest:
    """A request to export every photo's pixels by basis. `kind` is coco, yolo or `MAPS`."""

    results: Results
    kind: str
    folder: Path

    def check(self) -> None:
        """Refuse it, without fitting or writing anything."""
        if self.kind not in _WRITERS:
            raise InputError(
                f"There is no format {self.kind!r}. Choose from {', '.join(_WRITERS)}."
            )
        if self.results.workspace.collection.matrix is not None:
            raise InputError(
                "The terms come from your own matrix, which does not say where in a photo they "
                "lie. Label maps and outlines need features taken from the photos."
            )
        self.writer.check()

    def write(
        self,
        found: Discovery,
        numbers: Sequence[int],
        classes: Sequence[OutlineClass],
        progress: Progress,
    ) -> int:
        """Returns how many outlines of `classes` it wrote, or how many maps of all the bases."""
        self.check()
        if self.kind == MAPS:
            classes = [OutlineClass("", tuple(number - 1 for number in numbers))]
        elif not classes:
            raise InputError("Choose at least one basis to outline.")
        finder = discoverer_for(self.results.workspace, found, progress)
        by_row = np.array([*numbers, 0], np.int32) - 1  # a pixel of no basis stays -1

        def labels(row: int, shape: tuple[int, int]) -> Array:
            return by_row[finder.label_map(found.bases, int(found.seen[row]), shape)]

        # Only the photos that the bases are from: any other would pass for one that shows nothing.
        writer = _WRITERS[self.kind](self.results.guard, self.folder, finder.index.photos)
        return writer.write(labels, classes, progress)

    @property
    def writer(self) -> PixelExport:
        photos = self.results.workspace.collection.photos
        return _WRITERS[self.kind](self.results.guard, self.folder, photos)


def chosen_classes(bases: NamedBases, chosen: Iterable[int | str] | None) -> list[OutlineClass]:
    """Return the classes for some numbers and names, by default of all bases not hidden."""
    names = _names(bases)
    wanted = [basis for basis in range(len(names)) if basis not in bases.hidden]
    if chosen is not None:
        wanted = [basis for each in chosen for basis in bases_meant(each, bases)]
    guessed = {basis for basis, own in enumerate(bases.names) if not own}
    return outline_classes({basis: names[basis] for basis in wanted}, guessed, bases.numbers)


def outline_classes(
    names: Mapping[int, str], guessed: Iterable[int], numbers: Sequence[int]
) -> list[OutlineClass]:
    """Return a class for each name of a basis. A basis without one is `basis N`."""
    groups: dict[str, tuple[str, list[int]]] = {}
    for basis, given in names.items():
        name = " ".join(given.split()) or f"basis {numbers[basis]}"
        groups.setdefault(name.casefold(), (name, []))[1].append(basis)
    guesses = {basis for basis in guessed if names.get(basis)}
    return [
        OutlineClass(name, tuple(numbers[b] - 1 for b in members), guesses.issuperset(members))
        for name, members in groups.values()
    ]


def bases_meant(choice: int | str, bases: NamedBases) -> list[int]:
    """Return the bases meant by numbers or names, with commas. The user's names go first."""
    names = _names(bases)
    if isinstance(choice, str) and choice.strip():
        if choice.strip().isdecimal():
            return bases_meant(int(choice), bases)
        for basis_names in (bases.names, [name.partition(" (")[0] for name in names], names):
            if called := [b for b, name in enumerate(basis_names) if fold(name) == fold(choice)]:
                return called
        if "," in choice:
            return [basis for part in choice.split(",") for basis in bases_meant(part, bases)]
    elif isinstance(choice, Integral) and int(choice) in bases.numbers:
        return [bases.numbers.index(int(choice))]
    known = ", ".join(dict.fromkeys(filter(None, names)))
    has_gaps = max(bases.numbers) > len(names)
    numbers = ", ".join(map(str, sorted(bases.numbers))) if has_gaps else f"1 to {len(names)}"
    raise InputError(
        f"There is no basis {choice!r}. Choose a number from {numbers}"
        + (f", or a name: {known}." if known else ".")
    )


def _names(bases: NamedBases) -> list[str]:
    return [own or each.title for own, each in zip(bases.names, bases.suggested, strict=True)]

"""The inputs and findings of an audit. Photos are positions, and bases count from 0."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from nmfexplorer.runtime.arrays import Array

#: The ways of grouping photos, with their titles.
GROUPINGS = {"keywords": "Keywords", "folders": "Folders", "split": "Splits", "dates": "Dates"}

Verdict: TypeAlias = Literal["holds", "weaker", "fails", "unclear"]


@dataclass(frozen=True, eq=False)
class Groups:
    """Named sets of photos, which may overlap. Each is compared with the other `known` photos."""

    names: tuple[str, ...]
    members: tuple[Array, ...]  # the positions in each, ascending
    known: Array  # bool for each photo

    @cached_property
    def can_differ(self) -> bool:
        """Whether some group has photos both inside and outside it."""
        known = self.known.sum()
        return any(0 < len(each) < known for each in self.members)

    @cached_property
    def narrowest(self) -> Array:
        """For each photo, the smallest group that it is in, or -1."""
        found = np.full(len(self.known), -1)
        for group in sorted(range(len(self.names)), key=lambda each: -len(self.members[each])):
            found[self.members[group]] = group
        return found

    def mask(self, group: int) -> Array:
        """Return whether each photo is in a group."""
        inside = np.zeros(len(self.known), bool)
        inside[self.members[group]] = True
        return inside

    def among(self, photos: Array) -> "Groups":
        """Return the same groups with only the photos of a mask."""
        members = tuple(each[photos[each]] for each in self.members)
        return Groups(self.names, members, self.known & photos)


class Contrast(NamedTuple):
    """The shares of two sets of photos that show a basis, and an interval for their difference."""

    inside: float
    outside: float
    low: float
    high: float

    @property
    def effect(self) -> float:
        return self.inside - self.outside

    @property
    def accuracy(self) -> float:
        """The balanced accuracy of telling the two sets apart by this basis alone."""
        return (1 + self.effect) / 2

    def describe(self) -> str:
        effect, low, high = (round(100 * each) for each in (self.effect, self.low, self.high))
        return f"Effect {effect:+} points, from {low:+} to {high:+}."


@dataclass(frozen=True, eq=False)
class ContrastTable:
    """A contrast for each basis and group. Every array is bases × groups."""

    inside: Array
    outside: Array
    low: Array
    high: Array
    significant: Array  # bool, after the correction for the number of tests

    @property
    def effect(self) -> Array:
        return self.inside - self.outside

    def at(self, basis: int, group: int) -> Contrast:
        parts = self.inside, self.outside, self.low, self.high
        return Contrast(*(float(each[basis, group]) for each in parts))

    def findings(self) -> list[tuple[int, int]]:
        """Return the significant (basis, group) pairs, the greatest effect first."""
        pairs = np.argwhere(self.significant)
        order = np.argsort(-self.effect[self.significant], kind="stable")
        return [(basis, group) for basis, group in pairs[order].tolist()]


class Association(NamedTuple):
    """A basis that is commoner or rarer in a group than in the other photos."""

    basis: int
    group: int
    contrast: Contrast


class Difference(NamedTuple):
    """A basis that is commoner on one side of a comparison. `inside` is the first side."""

    basis: int
    within: int | None  # a class, or None for all photos
    contrast: Contrast


class Shortcut(NamedTuple):
    """A basis that tells a class by itself, and how it does on the test photos if there are any."""

    basis: int
    group: int  # a class
    train: Contrast
    test: Contrast | None = None
    verdict: Verdict | None = None


class Doubt(NamedTuple):
    """A label that its photo does not look like."""

    photo: int
    keyword: str
    instead: str | None  # a likelier label that the photo lacks
    score: float  # from 0 to 1; it ranks, and is no probability

    def describe(self) -> str:
        if self.instead is None:
            return f"Labelled “{self.keyword}”, but does not look like it"
        return f"Labelled “{self.keyword}”, but looks more like “{self.instead}”"


class Evidence(NamedTuple):
    """Photos that show a basis and photos that lack it, the clearest first."""

    showing: tuple[int, ...]
    lacking: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Audit:
    """All the findings on one collection. A row of `table` is a basis."""

    weights: Array  # bases × photos: the share of each photo that each basis makes up
    thresholds: Array  # for each basis, the share above which a photo shows it; inf if hidden
    copies: Array  # each photo's group of copies
    groups: Groups
    classes: Groups  # what shortcuts, doubts and differences within a class are about
    sides: Groups | None  # the two groups that `differences` compares
    test: Array  # bool: the photos on which shortcuts are checked
    table: ContrastTable
    associations: tuple[Association, ...]
    differences: tuple[Difference, ...]
    shortcuts: tuple[Shortcut, ...]
    doubtful: tuple[Doubt, ...]
    leaks: tuple[tuple[int, ...], ...]

    @cached_property
    def basis_order(self) -> list[int]:
        """The bases that are not hidden: by the group that each goes with most, then the rest."""
        effects = np.where(self.table.significant, self.table.effect, 0)
        strongest = effects.max(axis=1)
        order = np.lexsort((-strongest, effects.argmax(axis=1), strongest <= 0))
        return [basis for basis in order.tolist() if np.isfinite(self.thresholds[basis])]

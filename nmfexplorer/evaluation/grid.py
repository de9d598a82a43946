"""Which settings a sweep tries, and in which order."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation

from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings
from nmfexplorer.factorisation.settings import RANK, SOLVERS, SPARSENESS, SPARSENESS_H
from nmfexplorer.runtime.errors import InputError

DEFAULT_RANKS = (5, 10, 20, 40, 70, 100, 150, 200)
DEFAULT_SPARSENESS = (0.5, 0.6, 0.7, 0.8, 0.9)
_MOST_VALUES = 2000
_MOST_POINTS = 100_000
_LARGEST_EXPONENT = 9
_FEWEST_DEFAULT_RANKS = 3


@dataclass(frozen=True)
class SweepGrid:
    """A grid of every method at every value of the parameters that it reads."""

    ranks: tuple[int, ...] | None = None  # None: the defaults that fit the collection
    sparseness: tuple[float | None, ...] = DEFAULT_SPARSENESS
    sparseness_h: tuple[float | None, ...] = (None,)
    methods: tuple[str, ...] = ("nmf", "nmfsc")
    references: tuple[str, ...] = ()  # methods that are run once, at their own rank

    def points(self, base: AnnotationSettings, largest_rank: int) -> list[AnnotationSettings]:
        """Return the settings at each point. `base` supplies whatever the grid does not vary."""
        points = [
            base.with_method(name).using(rank=None, sparseness=None, sparseness_h=None)
            for name in self.references
        ]
        for name in self.methods:
            reads = ANNOTATORS.named(name).reads
            axes = (
                (self.ranks or default_ranks(largest_rank)) if reads(RANK) else (None,),
                self.sparseness if reads(SPARSENESS) else (None,),
                self.sparseness_h if reads(SPARSENESS_H) else (None,),
            )
            if len(axes[0]) * len(axes[1]) * len(axes[2]) > _MOST_POINTS:
                raise InputError(f"The grid has over {_MOST_POINTS:,} points. Use larger steps.")
            points += [
                base.with_method(name).using(rank=rank, sparseness=of_w, sparseness_h=of_h)
                for of_w, of_h in itertools.product(axes[1], axes[2])
                for rank in axes[0]
            ]
        return points

    def for_solver(self, solver: str) -> "SweepGrid":
        """Leave out the methods that need a sparseness constraint, if the solver has none."""
        if SOLVERS[solver].accepts_sparseness:
            return self
        able = (name for name in self.methods if not ANNOTATORS.named(name).default_sparseness)
        return replace(self, methods=tuple(able))


def default_ranks(largest: int) -> tuple[int, ...]:
    ranks = tuple(rank for rank in DEFAULT_RANKS if rank <= largest)
    if len(ranks) >= _FEWEST_DEFAULT_RANKS:
        return ranks
    return tuple(sorted({max(largest * quarter // 4, 1) for quarter in range(1, 5)}))


def refinement_levels(ranks: Sequence[int]) -> dict[int, int]:
    """Return each rank's turn: 0 for the two ends, 1 for the middle, 2 for the quarters, …"""
    ordered = sorted(set(ranks))
    levels = dict.fromkeys(ordered, 0)
    gaps = [(0, len(ordered) - 1, 1)]
    while gaps:
        low, high, level = gaps.pop()
        if high - low > 1:
            middle = (low + high) // 2
            levels[ordered[middle]] = level
            gaps += [(low, middle, level + 1), (middle, high, level + 1)]
    return levels


def parse_counts(text: str, what: str, least: int = 1) -> tuple[int, ...]:
    """Whole numbers from `least` up, written as `10,40,100`, `2:200:2` or a mixture."""
    values = _parse(text, what, "10,40,100 or 2:200:2")
    if any(value < least or value % 1 for value in values):
        raise InputError(f"The {what} must be whole numbers from {least} up, but are {text!r}.")
    return tuple(int(value) for value in values)


def parse_fractions(text: str, what: str) -> tuple[float, ...]:
    """Parse numbers from 0 to 1, written as `0.5,0.8`, `0.5:0.9:0.1` or a mixture."""
    values = _parse(text, what, "0.5,0.8 or 0.5:0.9:0.1")
    if any(not 0 <= value <= 1 for value in values):
        raise InputError(f"The {what} must lie between 0 and 1, but are {text!r}.")
    return tuple(float(value) for value in values)


def _parse(text: str, what: str, example: str) -> list[Decimal]:
    """Parse a list as decimals, so that a range of tenths ends exactly where it says."""
    values: set[Decimal] = set()
    for part in text.split(","):
        try:
            first, last, step = _range(part)
        except (InvalidOperation, ValueError):
            raise InputError(
                f"Cannot read {part.strip()!r} among the {what}. "
                f"Write a list, or first:last:step, such as {example}."
            ) from None
        count = int((last - first) / step) + 1
        if len(values) + count > _MOST_VALUES:
            raise InputError(f"The {what} number over {_MOST_VALUES:,}. Use a larger step.")
        values.update(first + index * step for index in range(count))
    return sorted(values)


def _range(part: str) -> tuple[Decimal, Decimal, Decimal]:
    numbers = [Decimal(number) for number in part.split(":")]
    if any(not n.is_finite() or abs(n.adjusted()) > _LARGEST_EXPONENT for n in numbers):
        raise ValueError(part)
    if len(numbers) == 1:
        numbers *= 2
    first, last, step = numbers if len(numbers) > 2 else (*numbers, Decimal(1))
    if step <= 0 or last < first:
        raise ValueError(part)
    return first, last, step

"""A segment's score, taken apart for an explanation."""

from dataclasses import dataclass

from nmfexplorer.runtime.arrays import Array

COSINE = "How alike its terms and the basis are."


@dataclass(frozen=True)
class Factor:
    """One factor of a segment's score."""

    title: str
    description: str
    value: float


@dataclass(frozen=True, eq=False)
class ScoreParts:
    """A segment's score for a basis, taken apart."""

    factors: tuple[Factor, ...]  # their product is the score
    terms: Array  # each term's part of the first factor; empty if that is no sum over terms

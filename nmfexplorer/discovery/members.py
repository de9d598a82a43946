"""All that each basis paints: its typical and weak members, how common it is, and if it is mixed.

A basis *paints* the pixels at which it is the strongest, and a *member* is the largest connected
area that it paints in one photo. Its *fit* is how much of a place it accounts for: the squared
cosine with a network's region, and otherwise its share of what is explained there.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.runtime.arrays import Array

#: A basis is a mixture if its fit is below this, which `tests/benchmarks/members.py` checks.
MIXED_BELOW = 0.4


@dataclass(frozen=True, eq=False)
class Members:
    """What one basis paints. No row of segments holds two copies of a photo."""

    best: tuple[RankedSegment, ...]
    typical: tuple[RankedSegment, ...]  # the most typical first; each score is a fit
    weak: tuple[RankedSegment, ...]
    photos: int  # that have a member or a best segment
    among: int  # the photos that the bases are from
    is_estimate: bool  # whether `photos` is scaled up from a sample
    size: float  # the median share of such a photo that it paints
    fit: float | None  # the mean over all that it paints; None where that is not judged

    @property
    def is_mixture(self) -> bool:
        return self.fit is not None and self.fit < MIXED_BELOW

    @property
    def count(self) -> str:
        """Such as "48", or "about 1,200"."""
        return f"about {self.photos:,}" if self.is_estimate else f"{self.photos:,}"

    @property
    def extent(self) -> str:
        """Such as "48 of 60 photos", or "about 1,200 of 5,000 photos"."""
        return f"{self.count} of {self.among:,} photos"

    def document(self, listed: Callable[[Sequence[RankedSegment]], object]) -> dict[str, object]:
        """Return the fields that the commands and Python give, with segments as `listed` has it."""
        return {
            "found_in": self.photos,
            "size": self.size,
            "fit": self.fit,
            "mixture": self.is_mixture,
            "typical": listed(self.typical),
            "weak": listed(self.weak),
        }


class PhotoShares(NamedTuple):
    """What makes up one photo. The parts sum to 1, or to the area of the parent basis."""

    bases: Array
    unexplained: float


def without_copies(segments: Iterable[RankedSegment], copies: Array) -> tuple[RankedSegment, ...]:
    """Keep the first segment from each group of `copies`."""
    firsts: dict[int, RankedSegment] = {}
    for segment in segments:
        firsts.setdefault(int(copies[segment.photo]), segment)
    return tuple(firsts.values())

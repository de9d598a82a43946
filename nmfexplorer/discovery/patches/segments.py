"""Segments made of patches: the connected areas that one basis paints, and their scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nmfexplorer.discovery.score_parts import Factor
from nmfexplorer.runtime.arrays import Array

_AREA_POWER = 0.3
_COSINE = "How alike its patches' terms and the basis are, on average."
_PURITY = "The basis's share of its patches' weight."
_SIZE = "Greater the more of its photo it covers."


@dataclass(frozen=True, eq=False)
class PaintedSegments:
    """The segments of one photo. Each array but `numbers` has an entry for each segment."""

    numbers: Array  # each cell's segment, or -1
    bases: Array
    cosines: Array
    purities: Array
    sizes: Array

    @classmethod
    def find(cls, labels: Array, terms: Array, cosines: Array, shares: Array) -> Self:
        """Find them in a map of bases, with -1 for none, over a map of terms.

        `cosines` and `shares` are bases × terms.
        """
        from skimage.measure import label

        numbers = label(labels, background=-1) - 1
        painted = numbers >= 0
        members, bases = numbers[painted], labels[painted]
        entries = bases * cosines.shape[1] + terms[painted]
        cells = np.bincount(members)
        of_segments = np.zeros(len(cells), np.intp)
        of_segments[members] = bases
        means = [np.bincount(members, each.take(entries)) / cells for each in (cosines, shares)]
        return cls(numbers, of_segments, means[0], means[1], (cells / labels.size) ** _AREA_POWER)

    @property
    def scores(self) -> Array:
        return np.minimum(self.cosines * self.purities * self.sizes, 1)

    def best(self) -> dict[int, int]:
        """Return the best segment of each basis that has any."""
        order = np.argsort(-self.scores, kind="stable")
        bases, firsts = np.unique(self.bases[order], return_index=True)
        return dict(zip(bases.tolist(), order[firsts].tolist(), strict=True))

    def factors(self, segment: int) -> tuple[Factor, ...]:
        """Return the factors of a segment's score."""
        return (
            Factor("Cosine", _COSINE, float(self.cosines[segment])),
            Factor("Purity", _PURITY, float(self.purities[segment])),
            Factor("Size", _SIZE, float(self.sizes[segment])),
        )

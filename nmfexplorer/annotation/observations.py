"""The features of photos, as an annotation method sees them."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.features.region_vectors import RegionVectors
from nmfexplorer.runtime.arrays import Array, Matrix


@dataclass(frozen=True, eq=False)
class Observations:
    """The features of some photos.

    Attributes
    ----------
    counts
        Terms × photos, as a SciPy sparse array: how often each visual term occurs.
    summaries
        Photos × d: one vector for each whole photo, for methods with `needs_summaries`.
    regions
        With summaries that can be compared with text, what each part of each photo shows.
    copies
        A number for each photo, which its copies share. None if there are no copies.
    """

    counts: Matrix
    summaries: Array | None = None
    regions: RegionVectors | None = None
    copies: Array | None = None

    def __len__(self) -> int:
        return int(self.counts.shape[1])

    @property
    def blank(self) -> Array:
        """For each photo, whether it has no descriptors, as a flat or unreadable one has none."""
        return np.ravel(self.counts.astype(bool).sum(axis=0)) == 0

    @property
    def pictures(self) -> Array:
        """For each photo, the position of the first photo that is a copy of it, or its own."""
        return np.arange(len(self)) if self.copies is None else first_copies(self.copies)

    def take(self, photos: Array | slice) -> "Observations":
        summaries = None if self.summaries is None else self.summaries[photos]
        regions = None if self.regions is None else self.regions.take(photos)
        copies = None if self.copies is None else self.copies[photos]
        counts = self.counts[:, photos]  # type: ignore[index]
        return Observations(counts, summaries, regions, copies)


def first_copies(copies: Array) -> Array:
    """Return for each photo the position of the first photo with the same number in `copies`."""
    _, firsts, groups = np.unique(copies, return_index=True, return_inverse=True)
    return firsts[groups]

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
    """

    counts: Matrix
    summaries: Array | None = None
    regions: RegionVectors | None = None

    def __len__(self) -> int:
        return int(self.counts.shape[1])

    @property
    def blank(self) -> Array:
        """For each photo, whether it has no descriptors, as a flat or unreadable one has none."""
        return np.asarray((self.counts != 0).sum(axis=0)).ravel() == 0

    def take(self, photos: Array | slice) -> "Observations":
        summaries = None if self.summaries is None else self.summaries[photos]
        regions = None if self.regions is None else self.regions.take(photos)
        return Observations(self.counts[:, photos], summaries, regions)

"""The regions that one basis paints, whose own terms and bases are its kinds."""

from itertools import pairwise

import numpy as np

from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.discovery.regions.region_model import RegionModel
from nmfexplorer.discovery.regions.region_set import PhotoRegions, RegionSet, RegionTable, Sample
from nmfexplorer.discovery.regions.terms import RegionTerms
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import unit
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_DOCUMENTS = 2500
_ALIKE = 0.5  # the temperature at which regions of one photo count as the same thing


class PaintedRegions(RegionSet):
    """The regions in which one basis is the strongest."""

    most_ranked = 400  # since each is read from the cache while the basis opens

    def __init__(self, outer: RegionModel, bases: FittedBases, basis: int) -> None:
        super().__init__(outer.regions.photos, outer.regions.source, outer.regions.embedding)
        self._outer, self._bases, self._basis = outer, bases, basis

    def photo(self, photo: int) -> PhotoRegions:
        found = self._outer.regions.photo(photo)
        inside = self._outer.photo_labels(self._bases, found) == self._basis
        return found._replace(areas=np.where(inside, found.areas, 0))

    def members(self, vectors: Array, areas: Array) -> Array:
        """Average each region with its likes in the photo, so that a kind is no mere part."""
        rows = unit(vectors[areas > 0].astype(np.float32))
        sizes, ends = np.sqrt(areas[areas > 0]), np.count_nonzero(areas, axis=1).cumsum()
        with single_threaded_blas():
            for first, end in pairwise([0, *ends.tolist()]):
                if end - first > 1:
                    own = rows[first:end]
                    own[:] = (np.exp((own @ own.T - 1) / _ALIKE) * sizes[first:end]) @ own
        return unit(rows)

    def learn_terms(self, count: int, seed: int, progress: Progress) -> RegionTerms:
        """Learn terms around the basis's mean, which all its kinds share."""
        vectors = self.sample(progress).vectors
        return RegionTerms.learn(vectors, vectors.mean(axis=0), count, seed, progress)

    def _table(self, progress: Progress) -> RegionTable:
        table = self._outer.regions.table(progress)
        inside = self._outer.strongest_bases(self._bases, progress) == self._basis
        return table._replace(areas=np.where(inside, table.areas, 0))

    def _sample(self, progress: Progress) -> Sample:
        """Return regions without their neighbours, since a kind may be in very few photos."""
        table = self.table(progress)
        if not table.areas.any():
            raise InputError("This basis is nowhere the strongest, so there is nothing inside it.")
        photos, regions, scales = self._drawn(_DOCUMENTS, progress)
        held, rows = np.unique(photos, return_inverse=True)
        areas = table.areas[held]
        places = np.cumsum(areas > 0).reshape(areas.shape) - 1  # among the members
        return Sample(self.members(table.vectors[held], areas)[places[rows, regions]], scales)

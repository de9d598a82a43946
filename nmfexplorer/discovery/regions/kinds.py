"""The regions that one basis paints, whose own terms and bases are its kinds."""

import numpy as np

from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.discovery.regions.region_model import RegionModel
from nmfexplorer.discovery.regions.region_set import PhotoRegions, RegionSet, RegionTable, Sample
from nmfexplorer.discovery.regions.terms import RegionTerms
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import unit
from nmfexplorer.runtime.progress import Progress

_DOCUMENTS = 2500


class PaintedRegions(RegionSet):
    """The regions in which one basis is the strongest. They keep their vectors."""

    most_ranked = 400  # since each is read from the cache while the basis opens

    def __init__(self, outer: RegionModel, bases: FittedBases, basis: int) -> None:
        super().__init__(outer.regions.photos, outer.regions.source, outer.regions.embedding)
        self._outer, self._bases, self._basis = outer, bases, basis

    def photo(self, photo: int) -> PhotoRegions:
        found = self._outer.regions.photo(photo)
        inside = self._outer.photo_labels(self._bases, found) == self._basis
        return found._replace(areas=np.where(inside, found.areas, 0))

    def learn_terms(self, count: int, seed: int, progress: Progress) -> RegionTerms:
        """Learn terms around the basis's mean, which all its kinds share."""
        vectors = self.sample(progress).vectors
        return RegionTerms.learn(vectors, vectors.mean(axis=0), count, seed, progress)

    def _table(self, progress: Progress) -> RegionTable:
        table = self._outer.regions.table(progress)
        inside = self._outer.strongest_bases(self._bases, progress) == self._basis
        return table._replace(areas=np.where(inside, table.areas, 0))

    def _sample(self, progress: Progress) -> Sample:
        """Return regions as they are, since a kind may be in too few photos to average over."""
        table = self.table(progress)
        if not table.areas.any():
            raise InputError("This basis is nowhere the strongest, so there is nothing inside it.")
        photos, regions, scales = self._drawn(_DOCUMENTS, progress)
        return Sample(unit(table.vectors[photos, regions].astype(np.float32)), scales)

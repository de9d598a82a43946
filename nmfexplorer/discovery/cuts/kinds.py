"""The kinds of a basis that was found in cuts or in whole photos."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from nmfexplorer.discovery.cuts.cut_model import CutModel
from nmfexplorer.discovery.model import FittedBases, Ranking, photos_to_rank
from nmfexplorer.discovery.segment_table import SegmentTable
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.arrays import Sparse
from nmfexplorer.runtime.progress import Progress

_ENTRIES_IN_BLOCK = 100_000


class CutKinds(CutModel):
    """The model of what one basis explains: its share of each count, and its own segments."""

    def __init__(self, outer: CutModel, bases: FittedBases, basis: int) -> None:
        counts = explained_counts(outer.index.counts, bases, basis)
        super().__init__(replace(outer.index, counts=counts), outer.most_segmented)
        self._outer, self._bases, self._basis = outer, bases, basis

    def rank(
        self, bases: FittedBases, photos: tuple[int, ...], top: int, progress: Progress
    ) -> Ranking:
        """Rank among the photos that it learns from, so that no other has to be cut."""
        return super().rank(bases, self._photos_to_learn_from(), top, progress)

    def table(self, photos: tuple[int, ...], progress: Progress) -> SegmentTable:
        """Return the segments that are more like the basis than like any other of its fit."""

        def compute() -> SegmentTable:
            table = self._outer.table(photos, progress)
            vectors = Weighting.from_arrays(self._bases.weighting).apply(table.counts)
            likeness = (vectors.T @ self._bases.W) * (self._bases.H > 0).T[table.photos]
            owned = likeness.any(axis=1) & (likeness.argmax(axis=1) == self._basis)
            return table.take(np.flatnonzero(owned))

        return self._latest.get("table", photos, compute)

    def _photos_to_learn_from(self) -> tuple[int, ...]:
        """Return those whose segments the basis was ranked among, which are in memory."""
        if isinstance(self._outer, CutKinds):
            return self._outer._photos_to_learn_from()
        return photos_to_rank(self._bases.H, self.most_segmented)


def explained_counts(counts: Sparse, bases: FittedBases, basis: int) -> Sparse:
    """Return terms × photos: each count times the basis's share of that entry of W H."""
    entries = sparse.coo_array(counts)
    terms, photos = entries.coords
    own = bases.W[terms, basis] * bases.H[basis, photos]
    held = np.flatnonzero(own > 0)
    values = np.zeros(len(own), np.float32)
    for block in np.split(held, range(_ENTRIES_IN_BLOCK, len(held), _ENTRIES_IN_BLOCK)):
        total = np.vecdot(bases.W[terms[block]], bases.H.T[photos[block]])
        values[block] = entries.data[block] * own[block] / total
    return sparse.csc_array((values[held], (terms[held], photos[held])), counts.shape)

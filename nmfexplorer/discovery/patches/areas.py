"""How much of each photo each term covers, without reading every photo.

The index already counts each photo's visual terms. Without a parent those say what its patches'
terms are. Inside one, the photos that were read show which terms lie where each visual term does,
and that gives an estimate for the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from nmfexplorer.discovery.maps import pixels_at
from nmfexplorer.discovery.parent import Parent
from nmfexplorer.discovery.patches.terms import PatchTerms
from nmfexplorer.factorisation.model import shares
from nmfexplorer.features.index import TermIndex
from nmfexplorer.runtime.arrays import Array, Sparse
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

#: With less of a photo's weight than this, a basis is seldom the strongest anywhere in it.
_LEAST_SHARE = 0.04
_MASKS_READ = 12


@dataclass(frozen=True, eq=False)
class TermAreas:
    """Terms × photos, as shares of each photo. It is kept in factors, which are far smaller."""

    photos: int
    read: Array  # the photos whose areas are `measured`
    measured: Array  # terms × those
    others: Array  # the photos whose areas are `transfer @ counts * scales`
    transfer: Array  # terms × visual terms
    counts: Sparse  # visual terms × those
    scales: Array

    @classmethod
    def of_whole_photos(cls, index: TermIndex, terms: PatchTerms) -> Self:
        """Return the areas in an index whose visual terms are of the same features as `terms`."""
        (centres,) = index.vocabulary.centres.values()
        transfer = np.zeros((len(terms), len(centres)), np.float32)
        transfer[terms.nearest(centres), np.arange(len(centres))] = 1
        count, scales = len(index.photos), 1 / np.maximum(index.counts.sum(axis=0), 1)
        everyone = np.arange(count)
        return cls(count, everyone[:0], transfer[:, :0], everyone, transfer, index.counts, scales)

    @classmethod
    def inside(
        cls,
        index: TermIndex,
        parent: Parent,
        maps: Mapping[int, Array],
        size: int,
        progress: Progress,
    ) -> Self:
        """Return the areas of `size` terms, from some photos' maps of them, with -1 outside."""
        read, measured = np.array([*maps], np.intp), np.zeros((size, len(maps)), np.float32)
        for column, terms in enumerate(maps.values()):
            measured[:, column] = np.bincount(terms[terms >= 0], minlength=size) / terms.size
        present = np.flatnonzero(shares(parent.bases.H)[parent.basis] >= _LEAST_SHARE)
        others = np.setdiff1d(present, read)
        counts, transfer = (
            index.counts[:, others],
            _transfer(index, maps if len(others) else {}, size),
        )
        areas = _parent_areas(parent, others, progress)
        scales = areas / np.maximum(transfer.sum(axis=0) @ counts, 1e-20)
        return cls(len(index.photos), read, measured, others, transfer, counts, scales)

    def summed(self, table: Array) -> Array:
        """Return `table` @ the areas: for each of its rows, the sum by area over each photo."""
        sums = np.zeros((len(table), self.photos), np.float32)
        sums[:, self.read] = table @ self.measured
        sums[:, self.others] = (table @ self.transfer) @ self.counts * self.scales
        return sums

    def totals(self) -> Array:
        """Return the area of each term over all the photos."""
        return self.measured.sum(axis=1) + self.transfer @ (self.counts @ self.scales)


def _parent_areas(parent: Parent, photos: Array, progress: Progress) -> Array:
    """Estimate the parent's area in each photo from its weight, by the masks of a few of them."""
    weights = parent.bases.H[parent.basis, photos]
    if not len(photos):
        return weights
    # The middle photo of each equal step down the weights.
    steps = np.array_split(np.argsort(weights, kind="stable"), min(_MASKS_READ, len(photos)))
    chosen = [step[len(step) // 2] for step in steps]
    masks = parallel_map(parent.mask, photos[chosen].tolist(), progress.quiet(), "")
    area = sum(mask.mean() for mask in masks)
    return np.minimum(weights * area / weights[chosen].sum(), 1)


def _transfer(index: TermIndex, maps: Mapping[int, Array], size: int) -> Array:
    """Return terms × visual terms: how likely a place with that visual term is to have the term."""
    together = np.zeros((size + 1, index.vocabulary.size), np.float32)  # the last is for outside
    for photo, terms in maps.items():
        located = index.located(photo)
        under = terms[tuple(pixels_at(located.positions, terms.shape))]
        np.add.at(together, (under, located.terms), 1)
    together += shares(together.sum(axis=1, keepdims=True))  # for visual terms that were not met
    return shares(together)[:-1]

"""Further segmentations that follow what the features see, made by merging pieces of the cuts.

Normalized Cuts know only colour, so they part a house along its shadows. Merging neighbouring
pieces with similar descriptors puts such things together again, and keeps the cuts' borders.
"""

import numpy as np
from numba import njit
from scipy import ndimage, sparse

from nmfexplorer.discovery.maps import common_pieces, pixels_at
from nmfexplorer.discovery.settings import LEVELS
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.features.vocabulary import Vocabulary
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows

_SEGMENT_COUNTS = (2, 3, 4, 6, 9, 13)
_OVERLAID = [number for number, level in enumerate(LEVELS) if level.segments in (7, 13)]
# 0 would merge by likeness alone, and leave specks to the last; 1 would make all sizes equal.
_SIZE_POWER = 0.3


class Merger:
    """Agglomerative merging of neighbouring regions by their descriptors. Thread-safe."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        #: For each feature type, its terms and how each differs from the average term.
        self._features = [
            (vocabulary.span(name), unit_rows(centres - centres.mean(axis=0)))
            for name, centres in vocabulary.centres.items()
        ]

    def merged(self, cuts: Array, located: LocatedTerms) -> Array:
        """Return label maps, coarse to fine, from the stacked maps of `cuts`."""
        pieces = common_pieces(cuts[_OVERLAID])
        sizes = np.bincount(pieces.ravel()).astype(np.float64)
        touching = np.zeros((len(sizes),) * 2, bool)
        touching[pieces[1:], pieces[:-1]] = touching[pieces[:, 1:], pieces[:, :-1]] = True
        history = _agglomerate(self._gram(pieces, located), sizes, touching | touching.T)
        steps = [history[max(len(sizes) - count, 0)] for count in _SEGMENT_COUNTS]
        labels = np.array([np.unique(step, return_inverse=True)[1] for step in steps], np.uint8)
        return labels[:, pieces]

    def _gram(self, pieces: Array, located: LocatedTerms) -> Array:
        """Return inner products between the pieces, each the sum of its pixels' nearest terms."""
        count = pieces.max() + 1
        gram = np.zeros((count, count))
        rows, columns = pixels_at(located.positions, pieces.shape)
        for span, directions in self._features:
            own = (span.start <= located.terms) & (located.terms < span.stop)
            if own.any():
                terms = np.full(pieces.shape, -1)
                terms[rows[own], columns[own]] = located.terms[own] - span.start
                nearest = ndimage.distance_transform_edt(
                    terms < 0, return_distances=False, return_indices=True
                )
                pairs = pieces.ravel(), terms[tuple(nearest)].ravel()
                ones = np.ones(pieces.size, np.float32)
                sums = sparse.csr_array((ones, pairs), (count, len(directions))) @ directions
                gram += sums @ sums.T
        return gram


@njit(nogil=True, cache=True)
def _agglomerate(gram: Array, sizes: Array, touching: Array) -> Array:
    """Merge the cheapest touching pair until one group is left, overwriting the arguments.

    Row n of the result names each piece's group after n merges.
    """
    count = len(sizes)
    costs = np.full((count, count), np.inf)
    history = np.empty((count, count), np.int64)
    for piece in range(count):
        history[0, piece] = piece
        _update_costs(costs, piece, gram, sizes, touching)
    for step in range(1, count):
        kept, gone = divmod(costs.argmin(), count)
        sizes[kept] += sizes[gone]
        for other in range(count):
            gram[kept, other] += gram[gone, other]
            group = history[step - 1, other]
            history[step, other] = kept if group == gone else group
        for other in range(count):
            gram[other, kept] += gram[other, gone]
            joined = touching[kept, other] or touching[gone, other]
            touching[kept, other] = touching[other, kept] = joined
        touching[gone] = touching[:, gone] = False
        costs[gone] = costs[:, gone] = np.inf
        _update_costs(costs, int(kept), gram, sizes, touching)
    return history


@njit(nogil=True, cache=True)
def _update_costs(costs: Array, one: int, gram: Array, sizes: Array, touching: Array) -> None:
    for other in range(len(sizes)):
        if touching[one, other] and other != one:
            cosine = gram[one, other] / np.sqrt(abs(gram[one, one] * gram[other, other]) + 1e-12)
            size = sizes[one] * sizes[other] / (sizes[one] + sizes[other])
            costs[one, other] = costs[other, one] = (1 - cosine) * size**_SIZE_POWER

"""Where in a photo each basis lies."""

import numpy as np
from scipy import ndimage, sparse

from nmfexplorer.discovery.grids import pixels_at
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.runtime.arrays import Array

_REACH = 3.5  # of a term, in pixels of the cuts
_FLOOR = 1e-3  # leaves the choice to the segments where no term is near


def basis_shares(W: Array, located: LocatedTerms, cuts: Array) -> Array:
    """Bases × rows × columns, summing to 1 at each pixel; all 0 where no term has any say.

    Each term is shared among the bases that use it. A pixel's shares are those of the terms near
    it times those of the segments of `cuts` over it, so that the maps follow the photo's edges.
    """
    votes = np.zeros((*cuts.shape[1:], W.shape[1]), np.float32)
    places = tuple(pixels_at(located.positions, cuts.shape[1:]))
    np.add.at(votes, places, _as_shares(np.square(W[located.terms])))
    nearby = _as_shares(ndimage.gaussian_filter(votes, _REACH, truncate=2.5, axes=(0, 1)))
    shares = _as_shares((nearby + _FLOOR) * _pooled(votes, cuts))
    return np.ascontiguousarray(shares.transpose(2, 0, 1))


def _pooled(votes: Array, cuts: Array) -> Array:
    """At each pixel, the sum of the shares of the segments that hold it."""
    levels, pixels = len(cuts), cuts[0].size
    segments = cuts.reshape(levels, pixels).T + (int(cuts.max()) + 1) * np.arange(levels)
    ones = np.ones(segments.size, np.float32)
    holders = sparse.csr_array((ones, segments.ravel(), levels * np.arange(pixels + 1)))
    return (holders @ _as_shares(holders.T @ votes.reshape(pixels, -1))).reshape(votes.shape)


def _as_shares(values: Array) -> Array:
    return values / np.maximum(values.sum(axis=-1, keepdims=True), 1e-20)

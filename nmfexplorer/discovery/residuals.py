"""How much of each place in a photo the bases leave unexplained, from 0 to 1.

A piece of a photo is coded by its nearest terms, however far those are. So the residual of its code
cannot tell a thing that the bases know from one that they have never seen, and the descriptors
themselves must be consulted.
"""

from functools import cached_property

import numpy as np

from nmfexplorer.discovery.maps import pixels_at
from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.factorisation.projection import project
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.latest import Latest
from nmfexplorer.runtime.linalg import unit

#: A piece of which this much is rebuilt is explained in full. The rest is its own detail.
_FULL_FIT = 0.5
_TERMS_SAMPLED = 256


def residuals(W: Array, rows: Array, full_fit: float = 1.0) -> Array:
    """Return the share of each row's squared length that no non-negative mix of W's columns gives.

    A row of which `full_fit` is rebuilt has no residual, and a row of zeros is all residual.
    """
    columns = unit(rows).T.astype(W.dtype)
    rebuilt = W @ project(W, columns, "nnls")
    return np.clip(1 - np.square(rebuilt).sum(axis=0) / full_fit, 0, 1).astype(np.float32)


def term_spacing(centres: Array) -> float:
    """Return the median distance from a term to the nearest other, or 0 if there is just one."""
    from scipy.spatial.distance import cdist

    if len(centres) < 2:
        return 0.0
    distances = cdist(centres[:: -(-len(centres) // _TERMS_SAMPLED)], centres)
    return float(np.median(np.partition(distances, 1, axis=1)[:, 1]))


class BasisDirections:
    """Bases over terms of unit length, seen as directions among the descriptors.

    Where descriptors vary so much that terms lie far apart, the bases need come no closer to one
    than a term is to the next.
    """

    def __init__(self, W: Array, weighting: Weighting, centres: Array) -> None:
        counts = (W.T / np.maximum(weighting.scales, 1e-6)) ** (1 / weighting.power)
        self._directions = unit(counts @ centres).T
        cosine = 1 - term_spacing(centres) ** 2 / 2
        self._full_fit = min(cosine**2, _FULL_FIT) if cosine > 0 else _FULL_FIT

    def residuals(self, descriptors: Array) -> Array:
        return residuals(self._directions, descriptors, self._full_fit)


class SegmentResiduals:
    """Judges segments by the visual terms in them, and by how well those stand for the photo."""

    def __init__(self, index: TermIndex) -> None:
        self._index, self._latest = index, Latest()
        extractors = index.vocabulary.extractors
        self._network = next((name for name in extractors if extractors[name].kind.networks), None)

    def of(self, bases: FittedBases, photo: int, segments: Array) -> Array:
        """Return the residual of each segment in a map of a photo's segments."""
        located, count = self._index.located(photo), int(segments.max()) + 1
        owners = segments[tuple(pixels_at(located.positions, segments.shape))].astype(np.intp)
        if self._network:  # its few tokens make too thin a histogram, but their mean says much
            return self._by_tokens(bases, photo, located.terms, owners, count)
        W, weighting = bases.W, Weighting.from_arrays(bases.weighting)
        counts = np.bincount(located.terms * count + owners, minlength=len(W) * count)
        rows = weighting.apply(counts.reshape(len(W), count)).T
        explained = 1 - residuals(W, rows, _FULL_FIT)
        return 1 - explained * (1 - self._strangeness(photo, located.terms, owners, count))

    def _by_tokens(
        self, bases: FittedBases, photo: int, terms: Array, owners: Array, count: int
    ) -> Array:
        assert self._network
        vocabulary = self._index.vocabulary
        span, centres = vocabulary.span(self._network), vocabulary.centres[self._network]
        middle = centres.mean(axis=0)

        def directions() -> BasisDirections:
            whole = Weighting.from_arrays(bases.weighting)
            weighting = Weighting(whole.scales[span], whole.power)
            return BasisDirections(bases.W[span], weighting, unit(centres - middle))

        tokens = vocabulary.extractors[self._network].describe(self._index.photos[photo]).values
        members = owners[(span.start <= terms) & (terms < span.stop)] == np.arange(count)[:, None]
        sums = members.astype(np.float32) @ (tokens - middle)
        return self._latest.get("directions", bases, directions).residuals(sums)

    @cached_property
    def _spacings(self) -> dict[str, float]:
        centres = self._index.vocabulary.centres
        return {name: term_spacing(each) for name, each in centres.items()}

    def _strangeness(self, photo: int, terms: Array, owners: Array, count: int) -> Array:
        """Return, for each segment, the share of its descriptors' offsets that they have in common.

        Familiar descriptors scatter round their terms, and strange ones all lie to one side.
        """
        vocabulary, shares = self._index.vocabulary, []
        for name, extractor in vocabulary.extractors.items():
            span = vocabulary.span(name)
            own = (span.start <= terms) & (terms < span.stop)
            values = extractor.describe(self._index.photos[photo]).values
            offsets = values - vocabulary.centres[name][terms[own] - span.start]
            members = (owners[own] == np.arange(count)[:, None]).astype(np.float32)
            members /= np.maximum(members.sum(axis=1, keepdims=True), 1)
            common = np.square(members @ offsets).sum(axis=1)
            scatter = np.square(members @ np.linalg.norm(offsets, axis=1))
            # A plain area has one descriptor throughout, which is no stranger if it is near a term.
            shares.append(common / np.maximum(scatter, self._spacings[name] ** 2 / 2 + 1e-9))
        return np.minimum(np.mean(shares, axis=0), 1)

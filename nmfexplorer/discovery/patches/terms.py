"""Visual terms for patches. A patch belongs to its nearest term, and takes that term's code.

A term's code says how close every term is to it. Since all its patches share it, NMF has only as
many documents as terms, however many photos there are, and a photo's map is a look-up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nmfexplorer.discovery.model import PATCH_CENTRES
from nmfexplorer.discovery.residuals import term_spacing
from nmfexplorer.features.kmeans import Search, centre_search
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.linalg import unit

_PLACES = "patch_places"
#: A patch is near its term within so many steps between neighbouring terms, or within this share
#: of the typical distance between any two.
_SPACINGS, _REACH = 1.4, 0.2


@dataclass(frozen=True, eq=False)
class PatchTerms:
    """All that is learnt from a collection in order to code a patch of any photo."""

    centres: Array  # terms × values
    places: (
        Array  # of the terms, such that a code falls by a factor of e with each unit of distance
    )

    @classmethod
    def of(cls, centres: Array, places: Array, width: float) -> Self:
        """Return terms whose codes are `width` times the typical distance between their places."""
        return cls(centres, places / np.float32(width * _typical_distance(places)))

    def __len__(self) -> int:
        return len(self.centres)

    @cached_property
    def key(self) -> str:
        return fingerprint(PATCH_CENTRES, self.centres, self.places)

    def to_arrays(self) -> Arrays:
        return {PATCH_CENTRES: self.centres, _PLACES: self.places}

    @classmethod
    def among(cls, arrays: Arrays) -> Self | None:
        """Return the terms that `to_arrays` gave, or None if these are another model's."""
        return cls(arrays[PATCH_CENTRES], arrays[_PLACES]) if PATCH_CENTRES in arrays else None

    @cached_property
    def codes(self) -> Array:
        """Terms × terms: each column, of unit length, is the code of one term's patches."""
        from scipy.spatial.distance import cdist

        return unit(np.exp(-cdist(self.places, self.places))).T.astype(np.float32)

    def nearest(self, values: Array) -> Array:
        """Return the term of each row of values."""
        return self._search.nearest(values)

    def familiarity(self, values: Array, terms: Array) -> Array:
        """Return 1 for each row of values that is near its term, falling to 0 with distance."""
        distances = np.linalg.norm(values - self.centres[terms], axis=1)
        return np.square(self._reach / np.maximum(distances, self._reach))

    @cached_property
    def _reach(self) -> float:
        return max(_SPACINGS * term_spacing(self.centres), _REACH * _typical_distance(self.centres))

    @cached_property
    def _search(self) -> Search:
        return centre_search(self.centres)


def shared_places(centres: Array, photos: Sequence[Array]) -> Array:
    """Return, for each term, the mean of its best match among each photo's rows of values.

    Terms that one photo has to itself then lie with their likes, and a part is one that recurs.
    """
    directions, places = unit(centres), np.zeros_like(centres)
    totals = np.full((len(centres), 1), 1e-6, np.float32)
    for values in photos:
        cosines = directions @ unit(values).T
        weights = np.maximum(cosines.max(axis=1, keepdims=True), 0)
        places += weights * values[cosines.argmax(axis=1)]
        totals += weights
    return places / totals


def _typical_distance(points: Array) -> float:
    """Return the root of the mean squared distance between two points, or 1 if all are the same."""
    return float(np.sqrt(2 * points.var(axis=0).sum())) or 1.0

"""Visual terms for patches. A patch belongs to its nearest term, and takes that term's code.

A term's code says how close every term is to it. Since all its patches share it, NMF has only as
many documents as terms, however many photos there are, and a photo's map is a look-up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nmfexplorer.discovery.residuals import term_spacing
from nmfexplorer.features.kmeans import Search, centre_search
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.cache import fingerprint

_CENTRES = "patch_centres"
_WIDTH = 0.45  # of a code, as a share of the typical distance between two terms


@dataclass(frozen=True, eq=False)
class PatchTerms:
    """All that is learnt from a collection in order to code a patch of any photo."""

    centres: Array  # terms × values

    def __len__(self) -> int:
        return len(self.centres)

    @cached_property
    def key(self) -> str:
        return fingerprint(_CENTRES, self.centres)

    def to_arrays(self) -> Arrays:
        return {_CENTRES: self.centres}

    @classmethod
    def among(cls, arrays: Arrays) -> Self | None:
        """Return the terms that `to_arrays` gave, or None if these are another model's."""
        return cls(arrays[_CENTRES]) if _CENTRES in arrays else None

    @cached_property
    def codes(self) -> Array:
        """Terms × terms, from 0 to 1: each column is the code of one term's patches."""
        from scipy.spatial.distance import cdist

        return np.exp(-cdist(self.centres, self.centres) / self._width).astype(np.float32)

    def nearest(self, values: Array) -> Array:
        """Return the term of each row of values."""
        return self._search.nearest(values)

    def familiarity(self, values: Array, terms: Array) -> Array:
        """Return 1 for each row of values that is near its term, falling to 0 with distance."""
        distances = np.linalg.norm(values - self.centres[terms], axis=1)
        return np.square(self._reach / np.maximum(distances, self._reach))

    @cached_property
    def _width(self) -> float:
        typical = np.sqrt(2 * self.centres.var(axis=0).sum())
        return _WIDTH * float(typical) or 1.0

    @cached_property
    def _reach(self) -> float:
        return max(term_spacing(self.centres), self._width / 2)

    @cached_property
    def _search(self) -> Search:
        return centre_search(self.centres)

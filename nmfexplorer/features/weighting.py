"""Term counts → V."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.arrays import Array, Arrays, DenseOrSparse, Matrix
from nmfexplorer.runtime.cache import fingerprint


@dataclass(frozen=True, eq=False)
class Weighting:
    """A term weighting, by which a count becomes `scales[term] * count ** power`."""

    scales: Array
    power: float

    @cached_property
    def key(self) -> str:
        return fingerprint(self.scales, self.power)

    def apply(self, counts: DenseOrSparse) -> DenseOrSparse:
        """Weight terms × documents as float32: dense stays dense, and sparse becomes CSC."""
        if isinstance(counts, np.ndarray):
            return (np.asarray(counts, np.float32).T ** self.power * self.scales).T
        weighted = sparse.csc_array(counts, dtype=np.float32, copy=True)
        weighted.sum_duplicates()
        weighted.data **= self.power
        weighted.data *= self.scales[weighted.indices]
        return weighted

    def to_arrays(self) -> Arrays:
        return {"scales": self.scales, "power": np.array([self.power])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Weighting":
        return cls(arrays["scales"].astype(np.float32), arrays["power"].item())


def fit_weighting(counts: Matrix, scheme: str) -> Weighting:
    """Learn from terms × photos `counts`; in an experiment, from the training photos alone."""
    WEIGHTING.check(scheme)
    terms, photos = counts.shape
    if scheme != "tfidf":
        return Weighting(np.ones(terms, np.float32), 0.5 if scheme == "sqrt" else 1.0)
    holders = np.asarray((counts > 0).sum(axis=1)).ravel()
    # The extra photo keeps V from being all zeros when every photo holds every term.
    rarity = np.log((photos + 1) / np.maximum(holders, 1))
    return Weighting(rarity.astype(np.float32), 1.0)

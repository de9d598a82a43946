"""The result of a fit, V (terms × photos) ≈ W H, and measures of it."""

from dataclasses import dataclass

import numpy as np

from nmfexplorer.runtime.arrays import Array, Arrays


@dataclass(frozen=True)
class Pass:
    """Published after each pass of a solver; `number` counts from 1."""

    number: int
    error: float


@dataclass(frozen=True, eq=False)
class Factorisation:
    """Bases are sorted by descending total weight."""

    #: terms × r, with columns of unit length.
    W: Array
    #: r × photos.
    H: Array
    #: After each pass: ‖V − WH‖ / ‖V‖, or for the KL solver the divergence over the sum of V.
    errors: tuple[float, ...] = ()

    @property
    def rank(self) -> int:
        return self.W.shape[1]

    @property
    def sparseness_w(self) -> float:
        """The mean sparseness reached by the columns of W."""
        return _mean_sparseness(self.W.T)

    @property
    def sparseness_h(self) -> float:
        """The mean sparseness reached by the rows of H."""
        return _mean_sparseness(self.H)

    def to_arrays(self) -> Arrays:
        return {"W": self.W, "H": self.H, "errors": np.array(self.errors, np.float64)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Factorisation":
        return cls(arrays["W"], arrays["H"], tuple(arrays["errors"].tolist()))


def sparseness(rows: Array) -> Array:
    """Hoyer's measure of each row: 0 if its entries are equal, 1 if at most one is not zero."""
    rows = np.asarray(rows, np.float64)
    root = np.sqrt(rows.shape[1])
    if root <= 1:
        return np.ones(len(rows))
    lengths = np.linalg.norm(rows, axis=1)
    ratios = np.divide(np.abs(rows).sum(axis=1), lengths, np.ones(len(rows)), where=lengths > 0)
    return np.clip((root - ratios) / (root - 1), 0, 1)


def shares(H: Array) -> Array:
    """r × photos: each basis's part of each photo's weight. An empty photo has none."""
    totals = H.sum(axis=0)
    return (H / np.where(totals > 0, totals, 1)).astype(np.float32)


def _mean_sparseness(rows: Array) -> float:
    used = rows[rows.any(axis=1)]
    return float(sparseness(used).mean()) if len(used) else 0.0

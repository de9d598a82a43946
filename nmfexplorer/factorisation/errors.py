"""How closely W H rebuilds V."""

import numpy as np

from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.pool import single_threaded_blas


def squared_errors(V: Matrix, W: Array, H: Array) -> tuple[Array, Array]:
    """Return the squared length of each column of V − W H and of V, without forming W H."""
    with single_threaded_blas():
        lengths = (V * V).sum(axis=0).astype(np.float64)
        errors = lengths + np.einsum("bp,bp->p", H, (W.T @ W) @ H - 2 * (V.T @ W).T, dtype=float)
    return errors, lengths


def rebuilt_share(error: Array, total: Array) -> Array:
    """Return 1 − error / total, or 0 where the total is 0."""
    return np.where(total > 0, 1 - error / np.where(total > 0, total, 1), 0)

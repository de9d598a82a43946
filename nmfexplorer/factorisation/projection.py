"""The weights of new photos on bases that are already fitted."""

from typing import Literal

import numpy as np

from nmfexplorer.factorisation.constraint import UNCONSTRAINED
from nmfexplorer.factorisation.solvers.hals import sweep
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

# Directions of WᵀW this much weaker than the strongest are the rounding noise of float32.
_WEAKEST_DIRECTION = 1e-10
_SWEEPS = 20
_ROUNDING_STEPS = 16
_NNLS_STEPS_PER_BASIS = 100


def project(
    W: Array, Q: Matrix, how: Literal["pinv", "nnls"] = "pinv", progress: Progress | None = None
) -> Array:
    """The r × queries weights that best rebuild the columns of Q (terms × queries) from W.

    `pinv` is the papers' W⁺q and may be negative; `nnls` is the best non-negative answer.
    """
    with single_threaded_blas():
        # In an orthonormal frame of W's span, each query is a problem of at most r × r.
        exact = W.astype(np.float64)
        strengths, directions = np.linalg.eigh(exact.T @ exact)
        kept = strengths > _WEAKEST_DIRECTION * strengths[-1]
        directions, lengths = directions[:, kept], np.sqrt(strengths[kept])
        frame = (exact @ (directions / lengths)).astype(W.dtype)
        queries = np.asarray(frame.T @ Q, np.float64)
        if how == "pinv" or not kept.any():
            H = (directions / lengths) @ queries
        else:
            H = _non_negative((directions * lengths).T, queries, W.dtype, progress or Progress())
        return H.astype(W.dtype)


def _non_negative(W: Array, queries: Array, dtype: np.dtype, progress: Progress) -> Array:
    """A few sweeps settle most queries at once; an active-set method finishes the others."""
    from scipy.optimize import nnls

    gram, product = (W.T @ W).astype(dtype), (W.T @ queries).astype(dtype)
    H = np.zeros_like(product)
    for _ in range(_SWEEPS):
        progress.check()
        before = H.copy()
        sweep(H, gram, product, UNCONSTRAINED)
    rounding = _ROUNDING_STEPS * np.finfo(dtype).eps * H.max(axis=0)
    for query in np.flatnonzero(np.abs(H - before).max(axis=0) > rounding):
        progress.check()
        H[:, query], _ = nnls(W, queries[:, query], maxiter=_NNLS_STEPS_PER_BASIS * len(H))
    return H

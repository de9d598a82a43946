"""The weights of new photos on bases that are already fitted."""

from typing import Literal

import numpy as np

from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

# Directions of WᵀW this much weaker than the strongest are the rounding noise of float32.
_WEAKEST_DIRECTION = 1e-10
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
            H = _non_negative((directions * lengths).T, queries, progress or Progress())
        return H.astype(W.dtype)


def _non_negative(W: Array, queries: Array, progress: Progress) -> Array:
    from scipy.optimize import nnls

    rank = W.shape[1]
    H = np.empty((rank, queries.shape[1]))
    for number, query in enumerate(queries.T):
        progress.check()
        H[:, number], _ = nnls(W, query, maxiter=_NNLS_STEPS_PER_BASIS * rank)
    return H

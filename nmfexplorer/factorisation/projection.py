"""The weights of new photos on bases that are already fitted."""

from typing import Literal

import numpy as np

from nmfexplorer.factorisation.constraint import UNCONSTRAINED
from nmfexplorer.factorisation.solvers.hals import sweep
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.pool import single_threaded_blas

# Directions of WᵀW this much weaker than the strongest are rounding noise of a float32 W.
_WEAKEST_DIRECTION = 1e-10


def project(W: Array, Q: Matrix, how: Literal["pinv", "nnls"] = "pinv") -> Array:
    """The r × queries weights that best rebuild the columns of Q (terms × queries) from W.

    `pinv` is the papers' W⁺q and may be negative; `nnls` is the best non-negative answer.
    """
    with single_threaded_blas():
        bases = W.T.astype(np.float64)
        gram = bases @ bases.T
        product = np.ascontiguousarray(W.T @ Q, np.float64)
        H = np.linalg.pinv(gram, _WEAKEST_DIRECTION, hermitian=True) @ product
        if how == "nnls":
            H = np.maximum(H, 0)
            for _ in range(100):
                sweep(H, gram, product, UNCONSTRAINED)
        return H.astype(W.dtype)

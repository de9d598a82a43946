"""The product of a large 8-bit matrix with a vector, without a copy of the matrix as floats."""

import numpy as np
from numba import njit

from nmfexplorer.runtime.arrays import Array


@njit(nogil=True, cache=True, fastmath=True)
def products(codes: Array, vector: Array) -> Array:
    """Return `codes @ vector` as float32."""
    sums = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for column in range(len(vector)):
            total += np.float32(codes[row, column]) * vector[column]
        sums[row] = total
    return sums

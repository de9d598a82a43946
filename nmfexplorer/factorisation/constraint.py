"""The nearest non-negative vector of a given sparseness (Hoyer 2004).

Sparseness fixes the ratio of a vector's sum to its length and leaves its scale free. The
nearest such vector to x is a multiple of max(x − θ, 0), for the one θ that gives that ratio.
"""

import math

import numpy as np
from numba import njit

from nmfexplorer.runtime.arrays import Array

#: The ratio that stands for "non-negative, and nothing more".
UNCONSTRAINED = 0.0
# Zero has no sparseness, so a row that would vanish is kept faintly alive.
_LEAST_SHARE_KEPT = 1e-6

# Lets sums use vector instructions, but keeps the rules for infinities.
kernel = njit(nogil=True, cache=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


def norm_ratio(sparseness: float | None, size: int) -> float:
    """The sum over the length of a vector of `size` entries that has this sparseness."""
    if sparseness is None:
        return UNCONSTRAINED
    return math.sqrt(size) - float(sparseness) * (math.sqrt(size) - 1)


@kernel
def constrain(x: Array, ratio: float) -> None:
    """Move x, in place, to the nearest non-negative vector with this `norm_ratio`."""
    if ratio == UNCONSTRAINED:
        for i in range(x.size):
            x[i] = x[i] if x[i] > 0 else 0
        return
    direction = sparse_direction(x, ratio)
    length, squares = 0.0, 0.0
    for i in range(x.size):
        length += direction[i] * x[i]
        squares += x[i] * x[i]
    length = max(length, _LEAST_SHARE_KEPT * math.sqrt(squares))
    for i in range(x.size):
        x[i] = direction[i] * length


@kernel
def constrain_rows(rows: Array, ratio: float) -> None:
    for k in range(len(rows)):
        constrain(rows[k], ratio)


@kernel
def sparse_direction(x: Array, ratio: float) -> Array:
    """The non-negative unit vector with this `norm_ratio` that points most nearly along x."""
    # Measured from the largest entry, near-ties keep their digits in the sums of squares.
    values = np.empty(x.size)
    highest = np.float64(x[0])
    for i in range(x.size):
        highest = max(highest, x[i])
    for i in range(x.size):
        values[i] = x[i] - highest
    threshold = _threshold(values, ratio)
    squares = 0.0
    for i in range(x.size):
        values[i] = values[i] - threshold if values[i] > threshold else 0.0
        squares += values[i] * values[i]
    shrink = 1 / math.sqrt(squares)
    for i in range(x.size):
        values[i] *= shrink
    return values


@kernel
def _threshold(values: Array, ratio: float) -> float:
    """θ for `values`, whose largest is 0; they are rewritten if ties leave no such θ.

    Solves for θ as if all entries above the last θ stayed, until none drops out.
    """
    threshold, kept = -np.inf, values.size + 1
    while True:
        count, total, squares = _moments_above(values, threshold)
        if count >= kept:
            return threshold
        kept = count
        if count <= ratio * ratio * (1 + 1e-12):  # only equal entries reach the ratio
            for i in range(values.size):
                values[i] = 0.0 if values[i] > threshold else -1.0
            return -1.0
        if squares == 0:  # the entries left are tied: favour the first ones
            for i in range(values.size):
                values[i] = -i if values[i] > threshold else -np.inf
            values -= values.max()
            threshold, kept = -np.inf, values.size + 1
            continue
        spread = max(squares - total * total / count, 0.0)
        gap = ratio * math.sqrt(spread / (count * (count - ratio * ratio)))
        threshold = max(threshold, total / count - gap)


@kernel
def _moments_above(values: Array, threshold: float) -> tuple[int, float, float]:
    count, total, squares = 0, 0.0, 0.0
    for i in range(values.size):
        value = values[i] if values[i] > threshold else 0.0
        count += values[i] > threshold
        total += value
        squares += value * value
    return count, total, squares

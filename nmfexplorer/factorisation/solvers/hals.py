"""Hierarchical alternating least squares, with the extrapolation of Ang and Gillis (2019).

Each row of a factor in turn takes its best value given the rest. That stays exact under
Hoyer's constraint, so sparse fits need no step sizes.
"""

import math
from collections.abc import Iterator

import numpy as np

from nmfexplorer.factorisation.constraint import constrain, constrain_rows, kernel
from nmfexplorer.factorisation.solvers.problem import Iterate, Problem
from nmfexplorer.runtime.arrays import Array

_ROWS_IN_BLOCK = 12


class _Momentum:
    """How far to overshoot: more while the error falls, less each time that it rises."""

    def __init__(self) -> None:
        self.step, self._ceiling = 0.5, 1.0

    def grow(self) -> None:
        self.step = min(self._ceiling, self.step * 1.05)
        self._ceiling = min(1.0, self._ceiling * 1.01)

    def shrink(self) -> None:
        self._ceiling = self.step
        self.step /= 1.5


def passes(problem: Problem, bases: Array, H: Array) -> Iterator[Iterate]:
    """Yields the best factors so far, since an overshoot can make a pass worse."""
    target, momentum = problem.target, _Momentum()
    best, last_error = Iterate(bases, H, math.inf), math.inf
    bases_ahead, H_ahead = bases, H
    while True:
        new_H = H_ahead.copy()
        sweep(new_H, bases_ahead @ bases_ahead.T, target.times_bases(bases_ahead), problem.ratio_h)
        H_ahead = _overshoot(new_H, H, momentum.step)
        constrain_rows(H_ahead, problem.ratio_h)
        problem.progress.check()

        new_bases = bases_ahead.copy()
        gram, product = H_ahead @ H_ahead.T, target.times_weights(H_ahead)
        sweep(new_bases, gram, product, problem.ratio_w)
        error = target.error(new_bases, new_bases @ new_bases.T, gram, product)
        if error <= best.error:
            best = Iterate(new_bases, H_ahead, error)
        if error <= last_error:
            bases_ahead = _overshoot(new_bases, bases, momentum.step)
            momentum.grow()
        else:
            bases_ahead, H_ahead = new_bases, new_H
            momentum.shrink()
        bases, H, last_error = new_bases, new_H, error
        yield best


def sweep(factor: Array, gram: Array, product: Array, ratio: float) -> None:
    """Improve each row of `factor` in place, given the other factor's Gram matrix and product.

    Rows go in blocks so that BLAS does most of the arithmetic.
    """
    for first in range(0, len(factor), _ROWS_IN_BLOCK):
        block = slice(first, first + _ROWS_IN_BLOCK)
        _sweep_block(factor, gram, product, gram[block] @ factor, first, ratio)


@kernel
def _sweep_block(
    factor: Array, gram: Array, product: Array, fitted: Array, first: int, ratio: float
) -> None:
    """`fitted` holds the block's rows of gram @ factor, and is kept true as rows change."""
    size = factor.shape[1]
    best = np.empty(size, factor.dtype)
    for offset in range(len(fitted)):
        k = first + offset
        row, wanted, reached = factor[k], product[k], fitted[offset]
        if gram[k, k] > 1e-20:
            step = factor.dtype.type(1) / gram[k, k]
            for i in range(size):
                best[i] = row[i] + (wanted[i] - reached[i]) * step
        else:  # its partner has died; left as it is, this row may bring it back
            for i in range(size):
                best[i] = row[i]
        constrain(best, ratio)
        for i in range(size):
            row[i], best[i] = best[i], best[i] - row[i]
        for later in range(offset + 1, len(fitted)):
            overlap, affected = gram[first + later, k], fitted[later]
            for i in range(size):
                affected[i] += overlap * best[i]


def _overshoot(new: Array, old: Array, step: float) -> Array:
    ahead = new - old
    ahead *= step
    ahead += new
    return ahead

"""Hierarchical alternating least squares, with the extrapolation of Ang and Gillis (2019).

Each row of a factor in turn takes its best value given the rest. That stays exact under
Hoyer's constraint, so sparse fits need no step sizes.
"""

import math
from collections.abc import Iterator

import numpy as np

from nmfexplorer.factorisation.constraint import UNCONSTRAINED, constrain, constrain_rows, kernel
from nmfexplorer.factorisation.solvers.problem import FitProblem, Iterate
from nmfexplorer.factorisation.strips import LEAST_ENERGY, sweep_strips
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array

_ROWS_IN_BLOCK = 16
_MOST_SWEEPS = 3
# For each entry of a factor, a sweep takes about as long as this many times r steps of a product.
_COST_OF_SWEEP = 4


class _Momentum:
    """How far to overshoot: more while the error falls, less each time that it rises."""

    def __init__(self) -> None:
        self.step, self._ceiling = 0.6, 1.0

    def grow(self) -> None:
        self.step = min(self._ceiling, self.step * 1.05)
        self._ceiling = min(1.0, self._ceiling * 1.01)

    def shrink(self) -> None:
        self._ceiling = self.step
        self.step /= 1.5


def passes(problem: FitProblem, bases: Array, H: Array) -> Iterator[Iterate]:
    """A pass that overshoots is dropped, and the next is a plain one from the best so far."""
    momentum = _Momentum()
    best = Iterate(bases, H, math.inf)
    bases_ahead, H_behind, step = bases, H, 0.0
    while True:
        tried, H_behind = _one_pass(problem, bases_ahead, best.H, H_behind, step)
        if tried.error <= best.error:
            step = momentum.step
            bases_ahead, best = _overshoot(tried.bases, best.bases, step), tried
            momentum.grow()
        else:
            bases_ahead, step = best.bases, 0.0
            momentum.shrink()
        yield best


def _one_pass(
    problem: FitProblem, bases: Array, H: Array, H_behind: Array, step: float
) -> tuple[Iterate, Array]:
    """The new factors, and H as it was before its overshoot."""
    target = problem.target
    plain_H = _improved(H, bases @ bases.T, target.times_bases(bases), problem.ratio_h, target)
    H = _overshoot(plain_H, H_behind, step)
    constrain_rows(H, problem.ratio_h)
    problem.progress.check()
    gram, product = H @ H.T, target.times_weights(H)
    bases = _improved(bases, gram, product, problem.ratio_w, target, problem.fixed)
    return Iterate(bases, H, target.error(bases, bases @ bases.T, gram, product)), plain_H


def _improved(
    factor: Array, gram: Array, product: Array, ratio: float, target: Target, fixed: int = 0
) -> Array:
    """Sweep again while that is cheap beside the product (Gillis and Glineur 2012)."""
    affordable = 1 + target.product_cost // (_COST_OF_SWEEP * factor.size)
    factor = factor.copy()
    sweep(factor, gram, product, ratio, fixed, min(affordable, _MOST_SWEEPS))
    return factor


def sweep(
    factor: Array, gram: Array, product: Array, ratio: float, fixed: int = 0, times: int = 1
) -> None:
    """Improve each row of `factor` in place, given the other factor's Gram matrix and product.

    The first `fixed` rows are skipped. Sparseness ties a row's entries together, so under it whole
    rows go in blocks, for BLAS to do most of the arithmetic.
    """
    if ratio == UNCONSTRAINED:
        sweep_strips(factor, gram.astype(factor.dtype, copy=False), product, fixed, times)
        return
    for first in list(range(fixed, len(factor), _ROWS_IN_BLOCK)) * times:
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
        if gram[k, k] > LEAST_ENERGY:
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

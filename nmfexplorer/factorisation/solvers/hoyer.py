"""NMF with sparseness constraints as Hoyer (2004) solves it.

A constrained factor takes one projected gradient step a pass, and a free one takes a
multiplicative step. The rows of H are kept at unit length.
"""

from collections.abc import Iterator

import numpy as np

from nmfexplorer.factorisation.constraint import UNCONSTRAINED, sparse_direction
from nmfexplorer.factorisation.solvers.multiplicative import frobenius_update, without_zeros
from nmfexplorer.factorisation.solvers.problem import FitProblem, Iterate
from nmfexplorer.factorisation.target import inner
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_STEP_GROWTH = 1.2
_MOST_HALVINGS = 30


def passes(problem: FitProblem, bases: Array, H: Array) -> Iterator[Iterate]:
    target = problem.target
    bases = _projected(without_zeros(bases), problem.ratio_w)
    H = _projected(without_zeros(H), problem.ratio_h)
    bases, H = _with_unit_weights(bases, H)
    for_H = _Updater(problem.ratio_h, problem.progress)
    for_bases = _Updater(problem.ratio_w, problem.progress)
    while True:
        H = for_H.update(H, bases @ bases.T, target.times_bases(bases))
        bases, H = _with_unit_weights(bases, H)
        gram, product = H @ H.T, target.times_weights(H)
        bases = for_bases.update(bases, gram, product)
        yield Iterate(bases, H, target.error(bases, bases @ bases.T, gram, product))


class _Updater:
    """Updates one factor, remembering its step size from pass to pass."""

    def __init__(self, ratio: float, progress: Progress) -> None:
        self._ratio, self._progress, self._step = ratio, progress, 1.0

    def update(self, factor: Array, gram: Array, product: Array) -> Array:
        if self._ratio == UNCONSTRAINED:
            return frobenius_update(factor, gram, product)
        gradient = gram @ factor - product
        for halvings in range(_MOST_HALVINGS):
            self._progress.check()
            step = self._step / 2**halvings
            moved = _projected(factor - step * gradient, self._ratio)
            change = moved - factor
            if inner(change, 2 * gradient + gram @ change) < 0:
                self._step = step * _STEP_GROWTH
                return moved
        return factor


def _projected(rows: Array, ratio: float) -> Array:
    """Each row at the given sparseness, with its length unchanged."""
    if ratio == UNCONSTRAINED:
        return rows
    directions = np.array([sparse_direction(row, ratio) for row in rows], rows.dtype)
    return directions * np.linalg.norm(rows, axis=1, keepdims=True)


def _with_unit_weights(bases: Array, H: Array) -> tuple[Array, Array]:
    lengths = np.linalg.norm(H, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    return bases * lengths, H / lengths

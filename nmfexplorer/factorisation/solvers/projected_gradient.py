"""Alternating non-negative least squares by projected gradients (Lin 2007)."""

import math
from collections.abc import Iterator

import numpy as np

from nmfexplorer.factorisation.solvers.problem import FitProblem, Iterate
from nmfexplorer.factorisation.target import inner
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_FIRST_TOLERANCE = 1e-3
_MOST_STEPS = 30
_MOST_TRIALS = 20
_SUFFICIENT_DECREASE = 0.01
_STEP_FACTOR = 0.1


def passes(problem: FitProblem, bases: Array, H: Array) -> Iterator[Iterate]:
    target = problem.target
    slope = math.hypot(
        _length((bases @ bases.T) @ H - target.times_bases(bases)),
        _length((H @ H.T) @ bases - target.times_weights(H)),
    )
    for_H = _Subproblem(_FIRST_TOLERANCE * slope, problem.progress)
    for_bases = _Subproblem(_FIRST_TOLERANCE * slope, problem.progress)
    while True:
        H = for_H.solve(H, bases @ bases.T, target.times_bases(bases))
        gram, product = H @ H.T, target.times_weights(H)
        bases = for_bases.solve(bases, gram, product)
        yield Iterate(bases, H, target.error(bases, bases @ bases.T, gram, product))


class _Subproblem:
    """Least squares in one factor, solved more exactly each time that it proves too easy."""

    def __init__(self, tolerance: float, progress: Progress) -> None:
        self._tolerance, self._progress, self._step = tolerance, progress, 1.0

    def solve(self, factor: Array, gram: Array, product: Array) -> Array:
        for steps in range(_MOST_STEPS):
            self._progress.check()
            gradient = gram @ factor - product
            slope = _length(gradient * ((gradient < 0) | (factor > 0)))
            if slope <= self._tolerance:
                if steps:
                    break
                self._tolerance = slope / 10
            factor = self._descend(factor, gram, gradient)
        return factor

    def _descend(self, factor: Array, gram: Array, gradient: Array) -> Array:
        """Take the longest step that lowers the error enough, searching from the last one."""
        moved = _trial(factor, gram, gradient, self._step)
        if moved is None:
            for shrinks in range(1, _MOST_TRIALS):
                step = self._step * _STEP_FACTOR**shrinks
                if (moved := _trial(factor, gram, gradient, step)) is not None:
                    self._step = step
                    return moved
            return factor
        for _ in range(_MOST_TRIALS):
            further = _trial(factor, gram, gradient, self._step / _STEP_FACTOR)
            if further is None or np.array_equal(further, moved):
                break
            moved, self._step = further, self._step / _STEP_FACTOR
        return moved


def _trial(factor: Array, gram: Array, gradient: Array, step: float) -> Array | None:
    """The factor after this step, if it meets Armijo's condition."""
    moved = np.maximum(factor - step * gradient, 0)
    change = moved - factor
    gain = (1 - _SUFFICIENT_DECREASE) * inner(gradient, change) + inner(gram @ change, change) / 2
    return moved if gain <= 0 else None


def _length(array: Array) -> float:
    return math.sqrt(inner(array, array))

"""Factorising a non-negative matrix: V (terms × photos) ≈ W H."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from nmfexplorer.factorisation.constraint import constrain_rows, norm_ratio
from nmfexplorer.factorisation.model import Factorisation, Pass
from nmfexplorer.factorisation.settings import SOLVERS, FitSettings
from nmfexplorer.factorisation.solvers.problem import Iterate, Problem
from nmfexplorer.factorisation.start import warm_start
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_PASSES_AVERAGED = 5


def factorise(
    V: Matrix, settings: FitSettings, progress: Progress, start: Factorisation | None = None
) -> Factorisation:
    """Fit V, dense or sparse, publishing a `Pass` after each pass.

    Works in single precision unless V is in double. `start` may have another rank or other
    photos; one with other terms is ignored.
    """
    _require_rank_within(settings.rank, V.shape)
    progress.begin("Finding bases")
    with single_threaded_blas():
        target = Target(V, progress)
        problem = Problem(
            target,
            norm_ratio(settings.sparseness_w, target.terms),
            norm_ratio(settings.sparseness_h, target.photos),
            progress,
        )
        if not target.energy:
            bases = np.zeros((settings.rank, target.terms), target.dtype)
            H = np.zeros((settings.rank, target.photos), target.dtype)
            return _normalised_fit(problem, bases, H, [0.0])
        bases, H = _initial_factors(problem, settings, start)
        passes = _imported(SOLVERS[settings.solver].passes)(problem, bases, H)
        last, errors = _converge(passes, settings, progress)
        return _normalised_fit(problem, last.bases, last.H, errors)


def _require_rank_within(rank: int, shape: tuple[int, int]) -> None:
    if rank > min(shape):
        raise InputError(
            f"A rank of {rank} is too high for {shape[1]} photos and {shape[0]} terms. "
            f"Choose a rank of at most {min(shape)}."
        )


def _initial_factors(
    problem: Problem, settings: FitSettings, start: Factorisation | None
) -> tuple[Array, Array]:
    if start is not None and len(start.W) == problem.target.terms:
        return warm_start(problem, settings.rank, settings.seed, start)
    return _imported(SOLVERS[settings.solver].start)(problem, settings.rank, settings.seed)


def _imported(function: str) -> Callable[..., Any]:
    return pkgutil.resolve_name(f"{__package__}.{function}")


def _converge(
    passes: Iterator[Iterate], settings: FitSettings, progress: Progress
) -> tuple[Iterate, list[float]]:
    solver = SOLVERS[settings.solver]
    tol = solver.tol if settings.tol is None else settings.tol
    errors: list[float] = []
    for iterate in islice(passes, settings.max_iter or solver.max_iter):
        errors.append(iterate.error)
        progress.publish(Pass(len(errors), iterate.error))
        progress.advance()
        if tol and _has_converged(errors, tol):
            break
    return iterate, errors


def _has_converged(errors: Sequence[float], tol: float) -> bool:
    if len(errors) <= _PASSES_AVERAGED:
        return False
    return errors[-1 - _PASSES_AVERAGED] - errors[-1] <= _PASSES_AVERAGED * tol * errors[-1]


def _normalised_fit(
    problem: Problem, bases: Array, H: Array, errors: Sequence[float]
) -> Factorisation:
    """Unit bases, heaviest first, in V's own scale. A basis that died is flat and unused."""
    lengths = np.linalg.norm(bases, axis=1, keepdims=True)
    H = H * lengths * problem.target.scale
    flat = np.ones((1, bases.shape[1]), bases.dtype)
    constrain_rows(flat, problem.ratio_w)
    bases = np.where(lengths > 0, bases, flat)
    bases /= np.linalg.norm(bases, axis=1, keepdims=True)
    order = np.argsort(-H.sum(axis=1, dtype=np.float64), kind="stable")
    return Factorisation(np.ascontiguousarray(bases[order].T), H[order], tuple(errors))

"""Factorising a non-negative matrix: V (terms × photos) ≈ W H."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from nmfexplorer.factorisation.constraint import constrain_rows, norm_ratio
from nmfexplorer.factorisation.model import Factorisation, Pass
from nmfexplorer.factorisation.settings import (
    HALS,
    HOYER,
    MULTIPLICATIVE,
    MULTIPLICATIVE_KL,
    PROJECTED_GRADIENT,
    SOLVERS,
    FitSettings,
)
from nmfexplorer.factorisation.solvers import hals, hoyer, multiplicative, projected_gradient
from nmfexplorer.factorisation.solvers.problem import FitProblem, Iterate
from nmfexplorer.factorisation.start import grown_start, random_start, warm_start
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_PASSES_AVERAGED = 5
#: Each solver's function, which takes a problem, the bases and H, and yields every pass.
_PASSES = {
    HALS.name: hals.passes,
    PROJECTED_GRADIENT.name: projected_gradient.passes,
    HOYER.name: hoyer.passes,
    MULTIPLICATIVE.name: multiplicative.frobenius_passes,
    MULTIPLICATIVE_KL.name: multiplicative.kl_passes,
}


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
        problem = _problem(V, settings, progress)
        target = problem.target
        if not target.energy:
            bases = np.zeros((settings.rank, target.terms), target.dtype)
            H = np.zeros((settings.rank, target.photos), target.dtype)
            return _normalised_fit(problem, bases, H, [0.0])
        bases, H = _initial_factors(problem, settings, start)
        passes = _PASSES[settings.solver](problem, bases, H)
        last, errors = _converge(passes, settings, progress)
        return _normalised_fit(problem, last.bases, last.H, errors)


def factorise_around(
    V: Matrix, fixed: Array, start: Factorisation, settings: FitSettings, progress: Progress
) -> Factorisation:
    """Fit V with the unit columns of `fixed` held as the first bases, whatever the sparseness.

    The other bases begin as those of `start`, which are pruned or added to until there are
    `settings.rank` in all. Any solver of the squared error gives way to HALS.
    """
    if SOLVERS[settings.solver].loss == HALS.loss:
        settings = replace(settings, solver=HALS.name)
    count = fixed.shape[1]
    joined = Factorisation(np.hstack([fixed, start.W]), np.pad(start.H, [(count, 0), (0, 0)]))
    progress.begin("Steering bases")
    with single_threaded_blas():
        problem = replace(_problem(V, settings, progress), fixed=count)
        bases, H = warm_start(problem, settings.rank, settings.seed, joined)
        passes = _PASSES[settings.solver](problem, bases, H)
        last, errors = _converge(passes, settings, progress)
        fit = _normalised_fit(problem, last.bases, last.H, errors)
    fit.W[:, :count] = fixed  # to the last bit
    return fit


def _problem(V: Matrix, settings: FitSettings, progress: Progress) -> FitProblem:
    target = Target(V, progress)
    return FitProblem(
        target,
        norm_ratio(settings.sparseness_w, target.terms),
        norm_ratio(settings.sparseness_h, target.photos),
        progress,
    )


def _require_rank_within(rank: int, shape: tuple[int, int]) -> None:
    if rank > min(shape):
        raise InputError(
            f"A rank of {rank} is too high for {shape[1]} photos and {shape[0]} terms. "
            f"Choose a rank of at most {min(shape)}."
        )


def _initial_factors(
    problem: FitProblem, settings: FitSettings, start: Factorisation | None
) -> tuple[Array, Array]:
    if start is not None and len(start.W) == problem.target.terms:
        return warm_start(problem, settings.rank, settings.seed, start)
    cold_start = grown_start if SOLVERS[settings.solver].grows_its_start else random_start
    return cold_start(problem, settings.rank, settings.seed)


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
    problem: FitProblem, bases: Array, H: Array, errors: Sequence[float]
) -> Factorisation:
    """Unit bases in V's own scale, the fixed and then the heaviest first. A dead one is flat."""
    lengths = np.linalg.norm(bases, axis=1, keepdims=True)
    H = H * lengths * problem.target.scale
    flat = np.ones((1, bases.shape[1]), bases.dtype)
    constrain_rows(flat, problem.ratio_w)
    bases = np.where(lengths > 0, bases, flat)
    bases /= np.linalg.norm(bases, axis=1, keepdims=True)
    weights = H.sum(axis=1, dtype=np.float64)
    weights[: problem.fixed] = np.inf
    order = np.argsort(-weights, kind="stable")
    return Factorisation(np.ascontiguousarray(bases[order].T), H[order], tuple(errors))

"""Where a fit starts from. Each function returns bases (r × terms) and H.

NMF has many local minima of nearly equal error, and two fits from unrelated starts share only
about two thirds of their bases. So the fast solver grows its bases in stages that are the same
for every rank: fits at neighbouring ranks then differ in their last steps alone.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np

from nmfexplorer.factorisation.constraint import UNCONSTRAINED
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.sharing import Stage, shared_stages
from nmfexplorer.factorisation.solvers import hals
from nmfexplorer.factorisation.solvers.problem import FitProblem
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows

_PASSES_IN_STAGE = 3
_BASES_IN_BATCH = 8
_CANDIDATES_IN_BATCH = 32
_REFINEMENTS = 2
_RIDGE = 1e-6


def random_start(problem: FitProblem, rank: int, seed: int) -> tuple[Array, Array]:
    """The papers' start, scaled to V. The first rows are the same whatever the rank."""
    target = problem.target
    rows = np.random.default_rng(seed).random((rank, target.terms + target.photos), target.dtype)
    bases, H = (part.copy() for part in np.hsplit(rows, [target.terms]))
    H *= np.vdot(H, target.times_bases(bases)) / np.vdot(bases @ bases.T, H @ H.T)
    return bases, H


def grown_start(problem: FitProblem, rank: int, seed: int) -> tuple[Array, Array]:
    """Add bases greedily from the residual, with a few HALS passes at each stage."""
    target, random = problem.target, np.random.default_rng(seed)
    bases = np.zeros((0, target.terms), target.dtype)
    H = np.zeros((0, target.photos), target.dtype)
    # Hashing V is worth its time only while stages are shared.
    key = (target.key(), problem.ratio_w, problem.ratio_h, seed) if shared_stages.active else None
    for size in takewhile(lambda size: size < rank, _stage_sizes()):
        stage = shared_stages.get((key, size))
        if stage is None:
            bases, H = _extended(problem, bases, H, size, random)
            *_, last = islice(hals.passes(problem, bases, H), _PASSES_IN_STAGE)
            stage = Stage(last.bases, last.H, random.bit_generator.state)
            if key:
                shared_stages.keep((key, size), stage)
        bases, H, random.bit_generator.state = stage.bases, stage.H, stage.random_state
    return _extended(problem, bases, H, rank, random)


def warm_start(
    problem: FitProblem, rank: int, seed: int, start: Factorisation
) -> tuple[Array, Array]:
    """`start`, less its most redundant bases or with new ones for what it explains worst."""
    target, kept = problem.target, _least_redundant(start, rank, problem.fixed)
    bases = np.array(start.W.T[kept], target.dtype, order="C")
    if start.H.shape[1] == target.photos:
        H = np.array(start.H[kept] / target.scale, target.dtype, order="C")
    else:
        H = np.zeros((len(bases), target.photos), target.dtype)
    hals.sweep(H, bases @ bases.T, target.times_bases(bases), UNCONSTRAINED)
    return _extended(problem, bases, H, rank, np.random.default_rng(seed))


def _stage_sizes() -> Iterator[int]:
    """4, 8, 16, 24, 32, 48, 64, 96, 128, …: sparse enough to cost only a few full passes."""
    yield from (4, 8)
    stage = 16
    while True:
        yield from (stage, stage * 3 // 2)
        stage *= 2


def _extended(
    problem: FitProblem, bases: Array, H: Array, rank: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """Add bases up to `rank`. The first ones added are the same whatever the rank."""
    if len(bases) == rank:
        return bases, H
    target = problem.target
    explained = (H * (2 * target.times_bases(bases) - (bases @ bases.T) @ H)).sum(axis=0)
    errors = target.energies - explained
    while len(bases) < rank:
        problem.progress.check()
        # Dividing by exponential noise draws photos in proportion to their error, each once.
        priorities = errors / random.exponential(size=target.photos)
        photos = np.argsort(-priorities, kind="stable")[:_CANDIDATES_IN_BATCH]
        candidates = _candidates(target, bases, H, photos)
        count = min(rank - len(bases), _BASES_IN_BATCH)
        added, weights = _best_of(candidates, _times_residual(target, bases, H, candidates), count)
        bases, H = np.vstack([bases, added]), np.vstack([H, weights])
        errors -= np.square(weights).sum(axis=0)
    return bases, H


def _candidates(target: Target, bases: Array, H: Array, photos: Array) -> Array:
    """Unit rows: what is left unexplained in these photos, drawn towards what others share."""
    rows = _unit_positive(target.columns(photos).T - H[:, photos].T @ bases)
    for _ in range(_REFINEMENTS):
        weights = np.maximum(_times_residual(target, bases, H, rows), 0)
        rows = _unit_positive(target.times_weights(weights) - (weights @ H.T) @ bases)
    return rows


def _best_of(candidates: Array, along: Array, count: int) -> tuple[Array, Array]:
    """Take in turn the candidate that removes the most error, with its weights.

    `along` is how much of each photo's residual lies along each candidate.
    """
    overlaps = candidates @ candidates.T
    chosen, weights = [], []
    for _ in range(count):
        usable = np.maximum(along, 0)
        best = np.vecdot(usable, usable).argmax()
        chosen.append(best)
        weights.append(usable[best])
        along = along - np.outer(overlaps[best], usable[best])
    return candidates[chosen], np.array(weights)


def _times_residual(target: Target, bases: Array, H: Array, rows: Array) -> Array:
    return target.times_bases(rows) - (rows @ bases.T) @ H


def _unit_positive(rows: Array) -> Array:
    # Not `unit_rows`: its checks slow a small fit by a fifth, and its rounding can send a seed to
    # another local minimum than the one in saved results.
    rows = np.maximum(rows, 0)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def _least_redundant(fit: Factorisation, count: int, fixed: int) -> list[int]:
    """Drop, one by one, the basis whose work the others can best take over; never a fixed one."""
    kept = list(range(fit.rank))
    if count >= fit.rank:
        return kept
    bases = unit_rows(fit.W.T.astype(np.float64))
    inverse = np.linalg.inv(bases @ bases.T + _RIDGE * np.eye(fit.rank))
    energies = np.square(fit.H, dtype=np.float64).sum(axis=1)
    energies[:fixed] = np.inf
    while len(kept) > count:
        dropped = kept.pop(int(np.argmin(energies[kept] / inverse.diagonal()[kept])))
        inverse -= np.outer(inverse[dropped], inverse[dropped]) / inverse[dropped, dropped]
    return kept

"""Where a fit starts from."""

import numpy as np

from nmfexplorer.factorisation.constraint import UNCONSTRAINED
from nmfexplorer.factorisation.model import Factorisation, unit_columns
from nmfexplorer.factorisation.solvers.hals import sweep
from nmfexplorer.factorisation.target import Target
from nmfexplorer.runtime.arrays import Array


def cold_start(target: Target, rank: int, seed: int) -> tuple[Array, Array]:
    """Bases (r × terms) and H. The first rows are the same whatever the rank."""
    bases = np.empty((rank, target.terms), target.dtype)
    H = np.empty((rank, target.photos), target.dtype)
    random = np.random.default_rng(seed)
    for k in range(rank):
        bases[k], H[k] = random.random(target.terms), random.random(target.photos)
    H *= np.vdot(H, target.times_bases(bases)) / np.vdot(bases @ bases.T, H @ H.T)
    return bases, H


def warm_start(target: Target, rank: int, seed: int, start: Factorisation) -> tuple[Array, Array]:
    """The heaviest bases of `start`, joined if need be by what it explains worst."""
    bases = np.array(start.W.T[:rank], target.dtype, order="C")
    gram, product = bases @ bases.T, target.times_bases(bases)
    if start.H.shape[1] == target.photos:
        H = np.array(start.H[:rank] / target.scale, target.dtype, order="C")
    else:
        H = np.zeros_like(product)
    sweep(H, gram, product, UNCONSTRAINED)
    unexplained = target.energies - np.vecdot(H, 2 * product - gram @ H, axis=0)
    worst = np.argsort(-unexplained, kind="stable")[: rank - len(bases)]
    added = np.zeros((len(worst), target.terms), target.dtype)
    for row, photo in zip(added, worst, strict=True):
        row[:] = np.maximum(target.column(photo) - H[:, photo] @ bases, 0)
    return (
        np.vstack([bases, unit_columns(added.T).T]),
        np.vstack([H, np.zeros((len(worst), target.photos), target.dtype)]),
    )

"""NMF with some columns of W chosen by the user."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nmfexplorer.factorisation.fit import factorise_around
from nmfexplorer.factorisation.matching import basis_cosines, match_bases
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_QUICK_PASSES = 3
_IDENTICAL = 1 - 1e-6  # cosine
_CLAIMED = 0.5  # a segment's cosine with a fixed basis


def steer(
    documents: Matrix,
    free: Factorisation,
    fixed: Sequence[Array],
    settings: FitSettings,
    progress: Progress,
    *,
    quick: bool = False,
    segments: bool = False,
) -> Factorisation:
    """Put fixed bases into a free fit, in place of their likes, and let the others adapt.

    Each of `fixed` is terms × parts, and becomes one basis: the sum of its parts. While the other
    bases adapt the parts stay apart, or those would learn again what a merge has just joined.
    The rank stays the same, unless there are more fixed bases than that.

    If the documents are `segments`, those close to a fixed basis are left out, also from H. Spare
    bases would otherwise learn its varieties, and take all its segments.
    """
    parts = np.hstack(fixed)
    merges = parts.shape[1] - len(fixed)
    matching = match_bases(parts, free.W)
    twins = [basis for basis, part in enumerate(matching.previous) if part is not None]
    if not merges and sum(matching.cosines[basis] >= _IDENTICAL for basis in twins) == len(fixed):
        return free
    others = np.setdiff1d(np.arange(free.rank), twins)
    rank = max(free.rank, len(fixed))
    settings = replace(settings, max_iter=_QUICK_PASSES) if quick else settings
    start = Factorisation(free.W[:, others], free.H[others])
    if segments:
        left, apart = _unclaimed(documents, parts), _unclaimed(start.W, parts)
        if len(left) >= rank + merges:
            documents = documents[:, left]
            start = Factorisation(start.W[:, apart], start.H[apart][:, left])
    fit = factorise_around(documents, parts, start, replace(settings, rank=rank + merges), progress)
    if not merges:
        return fit
    W = np.hstack([summed(fixed), fit.W[:, parts.shape[1] :]])
    nothing = Factorisation(W[:, :0], fit.H[:0])
    return factorise_around(documents, W, nothing, replace(settings, rank=rank), progress)


def _unclaimed(columns: Matrix, parts: Array) -> Array:
    with single_threaded_blas():
        return np.flatnonzero((unit_rows(columns.T) @ parts).max(axis=1) < _CLAIMED)


def summed(fixed: Sequence[Array]) -> Array:
    """Sum each fixed basis's parts, and return terms × bases with columns of unit length."""
    sums = [parts.sum(axis=1) for parts in fixed]
    return np.column_stack(
        [
            each if parts.shape[1] == 1 else each / np.linalg.norm(each)  # a pin keeps its bits
            for each, parts in zip(sums, fixed, strict=True)
        ]
    )


def places_in(W: Array, fixed: Sequence[Array]) -> list[int]:
    """Return which column of a steered W each of the `fixed` bases became."""
    from scipy.optimize import linear_sum_assignment

    if not fixed:
        return []
    return linear_sum_assignment(basis_cosines(summed(fixed), W), maximize=True)[1].tolist()

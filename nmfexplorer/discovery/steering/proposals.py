"""Columns for new steered bases: the halves of a basis, or a basis grown from examples."""

import numpy as np

from nmfexplorer.factorisation.fit import factorise
from nmfexplorer.factorisation.projection import project
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.linalg import dense, unit, unit_rows
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_MOST_DOCUMENTS = 2000
_MOST_CELLS = 10_000_000
_SAME_HALVES = 0.99  # cosine
_DOCUMENTS_PER_NEIGHBOUR = 200
_FEWEST_NEIGHBOURS = 5
_GROWTH_STEPS = 2
_SEED_WEIGHT = 0.5


def halves(documents: Matrix, W: Array, basis: int, progress: Progress) -> Array | None:
    """Split a basis in two, by NMF at rank 2 of the part of the documents that is due to it.

    The result is terms × 2, with the heavier half first.

    None if that part is all of one kind.
    """
    H = project(W, documents, "nnls", progress)
    most = min(_MOST_DOCUMENTS, _MOST_CELLS // len(W), np.count_nonzero(H[basis]))
    chosen = np.argsort(-H[basis], kind="stable")[:most]
    if min(len(chosen), len(W)) < 2:
        return None
    with single_threaded_blas():
        model = W @ H[:, chosen]
    share = np.outer(W[:, basis], H[basis, chosen]) / np.maximum(model, np.finfo(model.dtype).tiny)
    fit = factorise(dense(documents[:, chosen]) * share, FitSettings(2), progress)
    differ = fit.H.any(axis=1).all() and fit.W[:, 0] @ fit.W[:, 1] < _SAME_HALVES
    return fit.W if differ else None


def grown(documents: Matrix, seed: Array) -> Array:
    """Draw a unit column towards the documents most like it, to tie it less to one photo.

    A column that is merely started at the seed drifts off to whatever is common.
    """
    count = max(documents.shape[1] // _DOCUMENTS_PER_NEIGHBOUR, _FEWEST_NEIGHBOURS)
    rows, column = unit_rows(documents.T), seed
    with single_threaded_blas():
        for _ in range(_GROWTH_STEPS):
            cosines = rows @ column
            nearest = np.argsort(-cosines, kind="stable")[:count]
            column = unit(unit(cosines[nearest] @ rows[nearest]) + _SEED_WEIGHT * seed)
    return column.astype(np.float32)


def distinctive(V: Matrix, photos: Array) -> Array:
    """Return a unit column of the terms that the `photos` (a mask) have more of than others."""
    theirs, others = _means(V, photos)
    return unit(np.maximum(theirs - others, 0)).astype(np.float32)


def peculiarity(V: Matrix, photos: Array) -> Array:
    """Return how much each term belongs to these photos alone.

    It is 1 if only they have the term, and 0.5 if the rest have as much of it.
    """
    theirs, others = _means(V, photos)
    return theirs / np.maximum(theirs + others, 1e-12)


def _means(V: Matrix, photos: Array) -> tuple[Array, Array]:
    rows = unit_rows(V.T)
    with single_threaded_blas():
        return photos / photos.sum() @ rows, ~photos / max((~photos).sum(), 1) @ rows

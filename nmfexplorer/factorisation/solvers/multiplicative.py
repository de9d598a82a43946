"""The multiplicative updates of Lee and Seung (2001), for the Frobenius and KL losses."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from nmfexplorer.factorisation.constraint import kernel
from nmfexplorer.factorisation.solvers.problem import FitProblem, Iterate
from nmfexplorer.runtime.arrays import Array, Matrix

# Keeps quotients finite, and entries clear of the subnormal numbers that slow a processor.
_TINY = 1e-15
_SHARE_OF_MEAN_FOR_ZEROS = 0.01


def frobenius_passes(problem: FitProblem, bases: Array, H: Array) -> Iterator[Iterate]:
    target = problem.target
    bases, H = without_zeros(bases), without_zeros(H)
    while True:
        H = frobenius_update(H, bases @ bases.T, target.times_bases(bases))
        gram, product = H @ H.T, target.times_weights(H)
        bases = frobenius_update(bases, gram, product)
        yield Iterate(bases, H, target.error(bases, bases @ bases.T, gram, product))


def frobenius_update(factor: Array, gram: Array, product: Array) -> Array:
    return np.maximum(factor * (product / np.maximum(gram @ factor, _TINY)), _TINY)


def kl_passes(problem: FitProblem, bases: Array, H: Array) -> Iterator[Iterate]:
    V = problem.target.V
    total = float(_entries(V).sum(dtype=np.float64))
    fixed = np.maximum(bases[: problem.fixed], _TINY)
    bases, H = without_zeros(bases), without_zeros(H)
    quotient = _over_model(V, bases, H)
    while True:
        H = _kl_update(H, bases, quotient)
        problem.progress.check()
        bases = _kl_update(bases, H, _over_model(V, bases, H).T)
        bases[: problem.fixed] = fixed
        problem.progress.check()
        quotient = _over_model(V, bases, H)
        yield Iterate(bases, H, _divergence(V, bases, H, quotient) / total)


def kl_divergence(V: Matrix, bases: Array, H: Array) -> float:
    """Of WH from V, which is dense or CSC."""
    return _divergence(V, bases, H, _over_model(V, bases, H))


def kl_weights(V: Matrix, bases: Array, passes: int) -> Array:
    """H for fixed bases. Each column depends on its own column of V alone."""
    H = np.ones((len(bases), V.shape[1]), bases.dtype)
    for _ in range(passes):
        H = _kl_update(H, bases, _over_model(V, bases, H))
    return H


def without_zeros(factor: Array) -> Array:
    """A product can never move an entry away from zero."""
    return np.maximum(factor, max(_SHARE_OF_MEAN_FOR_ZEROS * float(factor.mean()), _TINY))


def _kl_update(factor: Array, other: Array, quotient: Matrix) -> Array:
    totals = np.maximum(other.sum(axis=1, keepdims=True), _TINY)
    return np.maximum(factor * (other @ quotient) / totals, _TINY)


def _divergence(V: Matrix, bases: Array, H: Array, quotient: Matrix) -> float:
    logs = np.log(np.maximum(_entries(quotient), _TINY))
    modelled = bases.sum(axis=1, dtype=np.float64) @ H.sum(axis=1, dtype=np.float64)
    return max(float(((logs - 1) * _entries(V)).sum(dtype=np.float64) + modelled), 0)


def _entries(V: Matrix) -> Array:
    return V.data if sparse.issparse(V) else V


def _over_model(V: Matrix, bases: Array, H: Array) -> Matrix:
    """V / WH, entry by entry, in V's own form."""
    if not sparse.issparse(V):
        model = (H.T @ bases).T
        return np.divide(V, np.maximum(model, _TINY, out=model), out=model)
    model = _model_at(V.indptr, V.indices, bases.T.copy(), H.T.copy())
    return sparse.csc_array((V.data / np.maximum(model, _TINY), V.indices, V.indptr), V.shape)


@kernel
def _model_at(starts: Array, terms: Array, W: Array, weights: Array) -> Array:
    """The entries of WH at the places that a CSC array fills."""
    model = np.empty(len(terms), W.dtype)
    for photo in range(len(weights)):
        for entry in range(starts[photo], starts[photo + 1]):
            total = 0.0
            for k in range(W.shape[1]):
                total += W[terms[entry], k] * weights[photo, k]
            model[entry] = total
    return model

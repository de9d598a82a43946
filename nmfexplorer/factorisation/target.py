"""The matrix being factorised, held in whichever form multiplies fastest."""

import functools
import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from nmfexplorer.factorisation.blocks import (
    COST_OF_SPARSE_ENTRY,
    Block,
    cut_into_blocks,
    product_cost,
)
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

# Below this, starting workers takes longer than they save.
_COST_WORTH_SHARING = 8_000_000


class Target:
    """V divided by `scale`, a power of two that keeps its squares far from overflow.

    The form depends on V's values alone, so dense and sparse copies give the same bits.
    Solvers hold W transposed, as `bases` (r × terms), so that both factors are rows.
    """

    def __init__(self, V: Matrix, progress: Progress) -> None:
        self.V = _fastest_form(V)
        values = self.V.data if sparse.issparse(self.V) else self.V
        lowest, highest = values.min(initial=0), values.max(initial=0)
        if not (lowest >= 0 and np.isfinite(highest)):
            raise InputError(
                "The matrix has negative, infinite or missing entries. NMF needs counts or "
                "other non-negative numbers."
            )
        self.scale = 2.0 ** (math.frexp(highest)[1] - 1)
        values /= self.scale
        self.dtype = self.V.dtype
        self.terms, self.photos = self.V.shape
        #: The squared length of each photo's column.
        self.energies = _column_energies(self.V)
        self.energy = float(self.energies.sum())
        self._blocks = cut_into_blocks(self.V)
        self.product_cost = product_cost(self.V)
        self._progress = progress.quiet()

    def key(self) -> str:
        """A hash of V's values."""
        V = self.V
        parts = (V.data, V.indices, V.indptr) if sparse.issparse(V) else (V.T,)
        return fingerprint(V.shape, *parts)

    def times_bases(self, bases: Array) -> Array:
        """WᵀV, r × photos."""
        return np.hstack(list(self._each_block(lambda block: block.times_bases(bases))))

    def times_weights(self, H: Array) -> Array:
        """HVᵀ, r × terms."""
        return functools.reduce(np.add, self._each_block(lambda block: block.times_weights(H)))

    def columns(self, photos: Array) -> Array:
        chosen = self.V[:, photos]
        return chosen.toarray() if sparse.issparse(chosen) else chosen

    def error(self, factor: Array, gram: Array, other_gram: Array, product: Array) -> float:
        """‖V − WH‖ / ‖V‖ without forming WH.

        `gram` is that of `factor`; `product` is the other factor times V.
        """
        squared = self.energy - 2 * inner(factor, product) + inner(gram, other_gram)
        return math.sqrt(max(squared, 0) / self.energy) if self.energy else 0.0

    def _each_block(self, work: Callable[[Block], Array]) -> Iterable[Array]:
        if self.product_cost < _COST_WORTH_SHARING:
            return map(work, self._blocks)
        return parallel_map(work, self._blocks, self._progress, "")


def inner(a: Array, b: Array) -> float:
    """The sum of a * b, with rows added in double precision."""
    return float(np.vecdot(a, b).sum(dtype=np.float64))


def _fastest_form(V: Matrix) -> Matrix:
    """Always a copy; in double precision only if V is."""
    dtype = np.float64 if V.dtype == np.float64 else np.float32
    if sparse.issparse(V):
        V = sparse.csc_array(V, dtype=dtype, copy=True)
        V.sum_duplicates()
        V.eliminate_zeros()
    filled = V.nnz if sparse.issparse(V) else np.count_nonzero(V != 0)
    if filled * COST_OF_SPARSE_ENTRY < V.shape[0] * V.shape[1]:
        return sparse.csc_array(V, dtype=dtype)
    return V.toarray(order="F") if sparse.issparse(V) else np.array(V, dtype, order="F")


def _column_energies(V: Matrix) -> Array:
    if sparse.issparse(V):
        return V.power(2).sum(axis=0, dtype=np.float64)
    return np.vecdot(V.T, V.T).astype(np.float64)

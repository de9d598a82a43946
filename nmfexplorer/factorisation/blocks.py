"""Column blocks of V, for sharing a large product among the workers.

The blocks do not depend on the number of workers, so neither does the result.
"""

import math
from typing import TypeAlias

import numpy as np

from nmfexplorer.factorisation.constraint import kernel
from nmfexplorer.factorisation.strips import in_strips, product_skipping_zeros
from nmfexplorer.runtime.arrays import Array, Matrix, Sparse

#: BLAS gets through this many entries in the time that a sparse product takes for one.
COST_OF_SPARSE_ENTRY = 5

_COST_OF_BLOCK = 1_000_000
# Each block hands back a full r × terms array, which must stay cheap beside its product.
_LEAST_COST_PER_TERM = 400
_VECTOR_WIDTH = 8
# Strips take two more copies of V, one for each product.
_BYTES_WORTH_COPYING = 64_000_000


class DenseBlock:
    def __init__(self, photos: slice, V: Array) -> None:
        self.photos, self._V = photos, V[:, photos]

    def times_bases(self, bases: Array) -> Array:
        return bases @ self._V

    def times_weights(self, H: Array) -> Array:
        return _strip_product(H[:, self.photos], in_strips(self._V.T), len(self._V))


class StripBlock:
    def __init__(self, photos: slice, V: Array) -> None:
        part = V[:, photos]
        self.photos, self._shape = photos, part.shape
        self._by_term, self._by_photo = in_strips(part), in_strips(part.T)

    def times_bases(self, bases: Array) -> Array:
        return _strip_product(bases, self._by_term, self._shape[1])

    def times_weights(self, H: Array) -> Array:
        return _strip_product(H[:, self.photos], self._by_photo, self._shape[0])


class SparseBlock:
    def __init__(self, photos: slice, V: Sparse) -> None:
        self.photos = photos
        self._by_photo = V.indptr[photos.start : photos.stop + 1], V.indices, V.data
        by_term = V[:, photos].tocsr()
        self._by_term = by_term.indptr, by_term.indices, by_term.data

    def times_bases(self, bases: Array) -> Array:
        return _sparse_product(bases, *self._by_photo)

    def times_weights(self, H: Array) -> Array:
        return _sparse_product(H[:, self.photos], *self._by_term)


Block: TypeAlias = DenseBlock | StripBlock | SparseBlock


def product_cost(V: Matrix) -> int:
    """The time of a product with V, in entries of a dense array."""
    return V.size if isinstance(V, np.ndarray) else V.nnz * COST_OF_SPARSE_ENTRY


def cut_into_blocks(V: Matrix) -> list[Block]:
    """Split a dense or CSC matrix into blocks of similar cost."""
    terms, photos = V.shape
    count = product_cost(V) // max(_COST_OF_BLOCK, _LEAST_COST_PER_TERM * terms)
    width = math.ceil(photos / max(count, 1))
    spans = [slice(first, first + width) for first in range(0, photos, width)]
    if not isinstance(V, np.ndarray):
        return [SparseBlock(span, V) for span in spans]
    kind = StripBlock if V.nbytes <= _BYTES_WORTH_COPYING else DenseBlock
    return [kind(span, V) for span in spans]


def _strip_product(factor: Array, strips: Array, columns: int) -> Array:
    padded = product_skipping_zeros(np.ascontiguousarray(factor, strips.dtype), strips)
    return np.ascontiguousarray(padded[:, :columns])


def _sparse_product(factor: Array, starts: Array, indices: Array, values: Array) -> Array:
    """`factor` times a CSC array; about twice as fast as SciPy, by filling whole vectors."""
    rank = len(factor)
    rows = np.zeros((factor.shape[1], rank + -rank % _VECTOR_WIDTH), factor.dtype)
    rows[:, :rank] = factor.T
    return np.ascontiguousarray(_weighted_sums(rows, starts, indices, values)[:, :rank].T)


@kernel
def _weighted_sums(rows: Array, starts: Array, indices: Array, values: Array) -> Array:
    width = rows.shape[1]
    sums = np.zeros((len(starts) - 1, width), rows.dtype)
    for column in range(len(sums)):
        total, end = sums[column], starts[column + 1]
        rest = end - (end - starts[column]) % 4
        for i in range(starts[column], rest, 4):  # four at a time, for fewer writes to `total`
            a, b = rows[indices[i]], rows[indices[i + 1]]
            c, d = rows[indices[i + 2]], rows[indices[i + 3]]
            va, vb, vc, vd = values[i], values[i + 1], values[i + 2], values[i + 3]
            for k in range(width):
                total[k] += va * a[k] + vb * b[k] + vc * c[k] + vd * d[k]
        for i in range(rest, end):
            a, va = rows[indices[i]], values[i]
            for k in range(width):
                total[k] += va * a[k]
    return sums

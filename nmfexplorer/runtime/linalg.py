"""Row-wise operations on dense and sparse matrices."""

from typing import cast

import numpy as np

from nmfexplorer.runtime.arrays import Array, DenseOrSparse, Matrix

_CELLS_PER_BLOCK = 4_000_000
_MULTIPLICATIONS_PER_BLOCK = 4_000_000_000


def dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def dense_product(left: Matrix, right: Matrix) -> Array:
    return dense(cast(Matrix, left @ right))  # SciPy's stubs do not say which format a product has


def unit(vectors: Array) -> Array:
    """Return the vectors along the last axis at unit length. Zeros stay so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def unit_rows(rows: DenseOrSparse) -> DenseOrSparse:
    """Return `unit` of a user's matrix, which may be sparse or in any units. Sparse becomes CSR."""
    if 0 in rows.shape:
        return rows.copy()
    if not isinstance(rows, np.ndarray):
        from sklearn.preprocessing import normalize  # too slow to import for a project's opening

        return normalize(rows)
    # Rows shorter than ten epsilons count as zero, so first remove the matrix's units. A power of
    # two changes no digit.
    _, exponent = np.frexp(max(float(rows.max()), -float(rows.min())))
    scaled: Array = np.ldexp(rows, -exponent)
    lengths = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
    lengths[lengths < 10 * np.finfo(lengths.dtype).eps] = 1
    scaled /= lengths[:, None]
    return scaled


def row_blocks(count: int, against: tuple[int, ...]) -> list[slice]:
    """Cut `count` rows into blocks whose product with a matrix of shape `against` is quick."""
    rows, width = (max(side, 1) for side in against)
    size = max(min(_CELLS_PER_BLOCK, _MULTIPLICATIONS_PER_BLOCK // width) // rows, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def largest(values: Array, count: int) -> Array:
    """Return the columns of each row's `count` largest values, in order. Ties go to the first."""
    bar = np.partition(values, -count, axis=1)[:, -count, None]
    taken = values >= bar
    for row in np.flatnonzero(taken.sum(axis=1) > count):
        tied = np.flatnonzero(values[row] == bar[row])
        taken[row, tied[count - taken[row].sum() :]] = False
    columns = np.nonzero(taken)[1].reshape(len(values), count)
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)

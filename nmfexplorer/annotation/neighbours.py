"""Finding the most similar training photos, a block of queries at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.model import Observations, Response
from nmfexplorer.annotation.settings import MAX_NEIGHBOURS
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.progress import Progress

_CELLS_PER_BLOCK = 4_000_000
_MULTIPLICATIONS_PER_BLOCK = 4_000_000_000
_SHARE_FILLED_TO_STAY_SPARSE = 0.02
_DENSE_CELLS_ALLOWED = 200_000_000


def dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def photo_rows(observations: Observations) -> Matrix:
    """Photos × terms, dense unless that would be wasteful, since BLAS is far quicker."""
    rows = observations.counts.T.astype(np.float32)
    if isinstance(rows, np.ndarray):
        return rows
    cells = rows.shape[0] * rows.shape[1]
    if cells > _DENSE_CELLS_ALLOWED or rows.nnz < cells * _SHARE_FILLED_TO_STAY_SPARSE:
        return rows.tocsr()
    return rows.toarray()


def unit_rows(rows: Matrix) -> Matrix:
    """Each row at length 1. An empty one stays empty."""
    if isinstance(rows, np.ndarray):
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        return rows / np.where(lengths > 0, lengths, 1)[:, None]
    lengths = np.sqrt(np.asarray(rows.multiply(rows).sum(axis=1)).ravel())
    return rows.multiply(1 / np.where(lengths > 0, lengths, 1)[:, None]).tocsr()


def row_blocks(count: int, against: tuple[int, ...]) -> list[slice]:
    """Slices of `count` rows whose product with a matrix of shape `against` is small and quick."""
    rows, width = (max(side, 1) for side in against)
    size = max(min(_CELLS_PER_BLOCK, _MULTIPLICATIONS_PER_BLOCK // width) // rows, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def nearest(queries: Matrix, references: Matrix, progress: Progress) -> tuple[Array, Array]:
    """For each query row, the reference rows of largest inner product, and those products."""
    count = min(MAX_NEIGHBOURS, references.shape[0])
    positions = np.empty((queries.shape[0], count), np.int32)
    products = np.empty((queries.shape[0], count), np.float32)
    progress.begin("Finding similar photos", queries.shape[0])
    for block in row_blocks(queries.shape[0], references.shape):
        similarities = dense(queries[block] @ references.T)
        positions[block] = largest(similarities, count)
        products[block] = np.take_along_axis(similarities, positions[block], axis=1)
        progress.advance(len(similarities))
    return positions, products


def largest(values: Array, count: int) -> Array:
    """The columns of each row's `count` largest values, in order; ties go to the first."""
    bar = np.partition(values, -count, axis=1)[:, -count, None]
    taken = values >= bar
    for row in np.flatnonzero(taken.sum(axis=1) > count):
        tied = np.flatnonzero(values[row] == bar[row])
        taken[row, tied[count - taken[row].sum() :]] = False
    columns = np.nonzero(taken)[1].reshape(len(values), count)
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)


@dataclass(frozen=True, eq=False)
class Retriever:
    """An annotator that looks for neighbours in some space."""

    embed: Callable[[Observations], Matrix]  # to photos × dimensions
    references: Matrix  # the training photos in that space

    def respond(self, queries: Observations, progress: Progress) -> Response:
        return Response(*nearest(self.embed(queries), self.references, progress))

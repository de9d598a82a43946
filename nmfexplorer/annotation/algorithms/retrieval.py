"""Finding the most similar training photos, a block of queries at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.model import MAX_NEIGHBOURS, Observations, Response
from nmfexplorer.runtime.arrays import Array, Matrix
from nmfexplorer.runtime.linalg import dense_product, largest, row_blocks
from nmfexplorer.runtime.progress import Progress

_SHARE_FILLED_TO_STAY_SPARSE = 0.02
_DENSE_CELLS_ALLOWED = 200_000_000


def photo_rows(observations: Observations) -> Matrix:
    """Return photos × terms, dense unless that would be wasteful, since BLAS is far quicker."""
    rows = observations.counts.T.astype(np.float32)
    if isinstance(rows, np.ndarray):
        return rows
    cells = rows.shape[0] * rows.shape[1]
    if cells > _DENSE_CELLS_ALLOWED or rows.nnz < cells * _SHARE_FILLED_TO_STAY_SPARSE:
        return rows.tocsr()
    return rows.toarray()


def nearest(queries: Matrix, references: Matrix, progress: Progress) -> tuple[Array, Array]:
    """Return each query's reference rows of largest inner product, and those products."""
    count = min(MAX_NEIGHBOURS, references.shape[0])
    positions = np.empty((queries.shape[0], count), np.int32)
    products = np.empty((queries.shape[0], count), np.float32)
    progress.begin("Finding similar photos", queries.shape[0])
    for block in row_blocks(queries.shape[0], references.shape):
        similarities = dense_product(queries[block], references.T)
        positions[block] = largest(similarities, count)
        products[block] = np.take_along_axis(similarities, positions[block], axis=1)
        progress.advance(len(similarities))
    return positions, products


@dataclass(frozen=True, eq=False)
class Retriever:
    """An annotator that looks for neighbours in some space."""

    embed: Callable[[Observations], Matrix]  # to photos × dimensions
    references: Matrix  # the training photos in that space

    def respond(self, queries: Observations, progress: Progress) -> Response:
        return Response(*nearest(self.embed(queries), self.references, progress))

"""Each photo's most similar photos, in time that grows almost linearly with their number."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import largest, row_blocks, unit_rows
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_CANDIDATES = 6_000  # compared with each photo; a smaller collection is searched exactly
_PHOTOS_PER_CELL = 250
_WIDEST = 512
_SKETCH_WIDTH = 96
_PASSES = 4


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    """Each photo's nearest other photos: photos × k, most similar first."""

    neighbours: Array
    similarities: Array


def centred(summaries: Array) -> Array:
    """Return rows less their mean, at unit length. An unreadable photo's row stays at zero."""
    if summaries.shape[1] > _WIDEST:  # a random projection keeps angles, in far less memory
        directions = np.random.default_rng(0).standard_normal((summaries.shape[1], _WIDEST))
        with single_threaded_blas():
            summaries = summaries @ directions.astype(np.float32)
    seen = summaries.any(axis=1, keepdims=True)
    mean = summaries.sum(axis=0) / np.float32(seen.sum() + 1)  # + 1 keeps twins apart from zero
    return unit_rows((summaries - mean) * seen)


def build_graph(rows: Array, count: int, progress: Progress) -> NeighbourGraph:
    """Return the k-nearest-neighbour graph by inner product; approximate for a large collection."""
    count = max(min(count, len(rows) - 1), 0)
    neighbours = np.zeros((len(rows), count), np.int32)
    similarities = np.zeros((len(rows), count), np.float32)
    progress.begin("Comparing photos", len(rows))
    with single_threaded_blas():
        for members, candidates in _cells(rows, progress) if count else ():
            references = rows[candidates]
            for block in row_blocks(len(members), references.shape):
                photos = members[block]
                products = rows[photos] @ references.T
                products[np.arange(len(photos)), candidates.searchsorted(photos)] = -np.inf
                best = largest(products, count)
                neighbours[photos] = candidates[best]
                similarities[photos] = np.take_along_axis(products, best, axis=1)
                progress.advance(len(photos))
    return NeighbourGraph(neighbours, similarities)


def _cells(rows: Array, progress: Progress) -> Iterator[tuple[Array, Array]]:
    """Yield groups of similar rows, each with the sorted rows that may be their neighbours."""
    everything = np.arange(len(rows))
    if len(rows) <= _CANDIDATES:
        yield everything, everything
        return
    random = np.random.default_rng(0)
    sketch = rows
    if rows.shape[1] > _SKETCH_WIDTH:
        sample = rows[random.choice(len(rows), 4 * _SKETCH_WIDTH, replace=False)]
        sketch = rows @ np.linalg.svd(sample, full_matrices=False)[2][:_SKETCH_WIDTH].T
    centres = sketch[random.choice(len(rows), len(rows) // _PHOTOS_PER_CELL, replace=False)]
    for _ in range(_PASSES):  # spherical k-means
        progress.check()
        cells = (sketch @ centres.T).argmax(axis=1)
        centres = unit_rows(np.array([sketch[cells == c].sum(axis=0) for c in range(len(centres))]))
    for cell in np.unique(cells):
        members = np.flatnonzero(cells == cell)
        close = np.argpartition(-(sketch @ centres[cell]), _CANDIDATES)[:_CANDIDATES]
        yield members, np.union1d(members, close)

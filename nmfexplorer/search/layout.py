"""A map of the collection: photos with similar basis weights lie close, each in its own cell."""

import math

import numba
import numpy as np

from nmfexplorer.factorisation.model import shares
from nmfexplorer.features.graph import build_graph
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress

_NEIGHBOURS = 10
_EPOCHS = 150
_NEGATIVE_SAMPLES = 3
_START_SPREAD = 5.0
_LONGEST_STEP = 4.0
_SHARE_FILLED = 0.85  # the empty cells are what sets groups apart
_ASPECT = 1.5


def lay_out(H: Array, progress: Progress) -> Array:
    """Return each photo's whole-numbered (column, row). No two photos share a cell."""
    return snap_to_grid(embed(H, progress))


def embed(H: Array, progress: Progress) -> Array:
    """Return a point in the plane for each photo, near those of similar photos."""
    rows = np.ascontiguousarray(np.sqrt(shares(H)).T)
    points = _principal_plane(rows)
    neighbours = build_graph(rows, _NEIGHBOURS, progress).neighbours
    random = np.random.default_rng(0)
    progress.begin("Laying out the map", _EPOCHS)
    for epoch in range(_EPOCHS):
        negatives = random.integers(len(rows), size=(*neighbours.shape, _NEGATIVE_SAMPLES))
        _descend(points, neighbours, negatives, 1 - epoch / _EPOCHS)
        progress.advance()
    return points


def _principal_plane(rows: Array) -> Array:
    centred = rows - rows.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    points = np.random.default_rng(0).normal(0, 1e-4, (len(rows), 2))  # parts identical photos
    points[:, : axes.shape[1]] += centred @ axes
    return points * (_START_SPREAD / points.std())


@numba.njit(nogil=True, cache=True)
def _descend(points: Array, neighbours: Array, negatives: Array, rate: float) -> None:
    """Make one pass of UMAP's descent with a Cauchy kernel: neighbours attract, negatives repel."""
    for photo in range(neighbours.shape[0]):
        for place in range(neighbours.shape[1]):
            other = neighbours[photo, place]
            x, y = points[photo, 0] - points[other, 0], points[photo, 1] - points[other, 1]
            pull = rate / (1 + x * x + y * y)
            points[photo, 0] -= pull * x
            points[photo, 1] -= pull * y
            points[other, 0] += pull * x
            points[other, 1] += pull * y
            for other in negatives[photo, place]:
                x, y = points[photo, 0] - points[other, 0], points[photo, 1] - points[other, 1]
                squared = x * x + y * y
                push = 2 / ((0.001 + squared) * (1 + squared))
                points[photo, 0] += rate * min(max(push * x, -_LONGEST_STEP), _LONGEST_STEP)
                points[photo, 1] += rate * min(max(push * y, -_LONGEST_STEP), _LONGEST_STEP)


def snap_to_grid(points: Array, aspect: float = _ASPECT) -> Array:
    """Give each point its own cell, by recursive bisection of the grid.

    A point stays on its own side of a cut while that side has room.
    """
    count = len(points)
    height = math.ceil(math.sqrt(count / _SHARE_FILLED / aspect))
    size = np.array([math.ceil(count / _SHARE_FILLED / height), height])
    least, most = np.quantile(points, [0.005, 0.995], axis=0)
    wanted = (points - least) / np.maximum(most - least, 1e-9) * size
    low, high = np.zeros((count, 2), np.int64), np.tile(size, (count, 1))
    photos = np.arange(count)
    while (sides := high - low).max() > 1:
        axis = sides.argmax(axis=1)
        along, across = sides[photos, axis], sides[photos, 1 - axis]
        middle = low[photos, axis] + along // 2
        boxes = low[:, 1] * size[0] + low[:, 0]
        rooms = along // 2 * across, (along - along // 2) * across
        first = _goes_first(boxes, wanted[photos, axis] - middle, *rooms)
        high[first, axis[first]] = middle[first]
        low[~first, axis[~first]] = middle[~first]
    return low - low.min(axis=0)


def _goes_first(boxes: Array, offsets: Array, first_room: Array, second_room: Array) -> Array:
    """Choose the points for the first half of their box, by how far past its middle they lie."""
    _, box, totals = np.unique(boxes, return_inverse=True, return_counts=True)
    places = np.empty(len(box), np.int64)
    places[np.lexsort((offsets, box))] = np.arange(len(box))
    places -= (np.cumsum(totals) - totals)[box]
    wanted = np.bincount(box, offsets < 0)[box]
    return places < np.clip(wanted, totals[box] - second_room, first_room)

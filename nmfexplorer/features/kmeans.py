"""k-means and nearest-centre search that stay fast with thousands of centres."""

import numpy as np
from scipy import sparse

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map, single_threaded_blas
from nmfexplorer.runtime.progress import Progress

_PASSES = 10
_SEEDING_ROUNDS = 12
_SEEDING_POINTS_PER_CENTRE = 10
_POINTS_PER_TASK = 8192
_SCORES_PER_BLOCK = 1 << 18  # stays in the processor's cache

_MOST_SEARCHED_IN_FULL = 1200
_CELLS = 64
_SHORTLIST_SHARE = 1 / 8


class _FullSearch:
    """The nearest centre maximises x·c − |c|²/2, which is one matrix product."""

    def __init__(self, centres: Array) -> None:
        self._transposed = np.ascontiguousarray(centres.T)
        self._offsets = 0.5 * np.einsum("ij,ij->i", centres, centres)

    def scores(self, points: Array) -> Array:
        scores = points @ self._transposed
        scores -= self._offsets
        return scores

    def nearest(self, points: Array) -> Array:
        labels = np.empty(len(points), np.intp)
        step = max(64, _SCORES_PER_BLOCK // len(self._offsets))
        for start in range(0, len(points), step):
            self.scores(points[start : start + step]).argmax(1, out=labels[start : start + step])
        return labels


class _ShortlistSearch:
    """Finds a point's coarse cell, then searches only the centres in and around that cell."""

    def __init__(self, centres: Array) -> None:
        cells = _seed(centres, _CELLS, np.random.default_rng(0), Progress())
        for _ in range(_PASSES):
            cells = _move(cells, centres, _FullSearch(cells).nearest(centres))
        self._cells = _FullSearch(cells)
        # How far each centre lies beyond a cell's border, rather than from its middle:
        # every centre is then on the list of its own cell, however remote it is.
        scores = self._cells.scores(centres)
        beyond = scores.max(1, keepdims=True) - scores
        length = round(len(centres) * _SHORTLIST_SHARE)
        self._shortlists = [np.flatnonzero(b <= np.partition(b, length)[length]) for b in beyond.T]
        self._searches = [_FullSearch(centres[shortlist]) for shortlist in self._shortlists]

    def nearest(self, points: Array) -> Array:
        cell_of = self._cells.nearest(points)
        order = np.argsort(cell_of.astype(np.uint8), kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(cell_of))[:-1])
        labels = np.empty(len(points), np.intp)
        for members, shortlist, search in zip(
            groups, self._shortlists, self._searches, strict=False
        ):
            labels[members] = shortlist[search.scores(points[members]).argmax(1)]
        return labels


Search = _FullSearch | _ShortlistSearch


def centre_search(centres: Array) -> Search:
    """Return an object whose `nearest(points)` gives each point's centre.

    With many centres it is approximate.
    """
    if len(centres) <= _MOST_SEARCHED_IN_FULL:
        return _FullSearch(centres)
    with single_threaded_blas():
        return _ShortlistSearch(centres)


def kmeans(points: Array, count: int, seed: int, progress: Progress) -> Array:
    """Return up to `count` centres of float32 `points`; fewer if fewer of the points differ."""
    progress.begin("Learning visual terms", _PASSES)
    with single_threaded_blas():
        centres = _seed(points, count, np.random.default_rng(seed), progress)
        for _ in range(_PASSES):
            centres = _move(centres, points, _assign(centre_search(centres), points, progress))
            progress.advance()
    return centres


def _seed(points: Array, count: int, random: np.random.Generator, progress: Progress) -> Array:
    """Seed by k-means++ on a sample, drawing many centres in each round instead of one."""
    pool = points[random.permutation(len(points))[: count * _SEEDING_POINTS_PER_CENTRE]]
    pool = pool[sorted({row.tobytes(): i for i, row in enumerate(pool)}.values())]
    if len(pool) <= count:
        return pool
    distances = np.full(len(pool), np.finfo(np.float32).max, np.float64)
    free = np.ones(len(pool), bool)
    for draws in np.array_split(np.arange(count), min(count, _SEEDING_ROUNDS)):
        odds = (distances + 1e-12) * free
        drawn = random.choice(len(pool), len(draws), replace=False, p=odds / odds.sum())
        free[drawn] = False
        offsets = pool - pool[drawn[_assign(_FullSearch(pool[drawn]), pool, progress)]]
        distances = np.minimum(distances, np.einsum("ij,ij->i", offsets, offsets))
    return pool[~free]


def _assign(search: Search, points: Array, progress: Progress) -> Array:
    blocks = [points[i : i + _POINTS_PER_TASK] for i in range(0, len(points), _POINTS_PER_TASK)]
    return np.concatenate(list(parallel_map(search.nearest, blocks, progress.quiet(), "")))


def _move(centres: Array, points: Array, labels: Array) -> Array:
    """Move each centre to the mean of its points. One with no points stays where it is."""
    size = len(points)
    members = sparse.csc_array(
        (np.ones(size, np.float32), labels, np.arange(size + 1)), shape=(len(centres), size)
    )
    counts = np.bincount(labels, minlength=len(centres)).astype(np.float32)[:, None]
    return np.where(counts > 0, members @ points / np.maximum(counts, 1), centres)

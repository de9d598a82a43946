"""Regions averaged with their likes in other photos, which leaves what recurs."""

import numpy as np

from nmfexplorer.factorisation.constraint import kernel
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_FEWEST_MATCHES, _MOST_MATCHES, _PHOTOS_PER_MATCH = 3, 14, 14
_ROWS_IN_BLOCK = 256


def with_neighbours(vectors: Array, photos: Array, progress: Progress) -> Array:
    """Return for each unit row the sum of its best matches, one from each of a few photos.

    `photos` says which photo each row is from. A row's first match is itself.
    """
    order = np.argsort(photos, kind="stable")
    bank = vectors[order]
    starts = np.append(np.unique(photos[order], return_index=True)[1], len(order))
    count = _match_count(len(starts) - 1)

    def summed(first: int) -> Array:
        cosines = vectors[first : first + _ROWS_IN_BLOCK] @ bank.T
        return bank[_best_matches(cosines, starts, count)].sum(axis=1)

    firsts = range(0, len(vectors), _ROWS_IN_BLOCK)
    return np.vstack(list(parallel_map(summed, firsts, progress.quiet(), "")))


def _match_count(photos: int) -> int:
    """Return fewer for fewer photos, or a thing that lies in only some would be averaged away."""
    wanted = min(max(photos // _PHOTOS_PER_MATCH, _FEWEST_MATCHES), _MOST_MATCHES)
    return max(min(wanted, photos // 3), 1)


@kernel
def _best_matches(cosines: Array, starts: Array, count: int) -> Array:
    """Return each row's `count` best columns, with at most one from each run between `starts`."""
    matches = np.zeros((len(cosines), count), np.intp)
    for row in range(len(cosines)):
        own, kept, weakest = cosines[row], np.full(count, -2.0), 0
        for run in range(len(starts) - 1):
            best = starts[run]
            for column in range(best + 1, starts[run + 1]):
                if own[column] > own[best]:
                    best = column
            if own[best] > kept[weakest]:
                kept[weakest], matches[row, weakest] = own[best], best
                weakest = int(kept.argmin())
    return matches

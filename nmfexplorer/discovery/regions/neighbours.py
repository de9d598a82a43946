"""Regions averaged with their likes in other photos, which leaves what recurs."""

import numpy as np

from nmfexplorer.factorisation.constraint import kernel
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_FEWEST_MATCHES, _MOST_MATCHES, _PHOTOS_PER_MATCH = 3, 14, 14
_MUTUAL = 1.5  # how much further a row may be from a match than that match is from all its own
_ROWS_IN_BLOCK = 256


def with_neighbours(vectors: Array, photos: Array, progress: Progress) -> Array:
    """Return for each unit row the sum of its best matches, one from each of a few photos.

    `photos` says which photo each row is from. A row's first match is itself. Beyond the first
    few, a match must be mutual, or a rare thing would be averaged into the nearest common one.
    """
    order = np.argsort(photos, kind="stable")
    bank = vectors[order]
    starts = np.append(np.unique(photos[order], return_index=True)[1], len(order))
    count = _match_count(len(starts) - 1)

    def matched(first: int) -> tuple[Array, Array]:
        cosines = vectors[first : first + _ROWS_IN_BLOCK] @ bank.T
        matches = _best_matches(cosines, starts, count)
        return order[matches], 1 - np.take_along_axis(cosines, matches, axis=1)

    blocks = parallel_map(matched, range(0, len(vectors), _ROWS_IN_BLOCK), progress.quiet(), "")
    matches, distances = map(np.vstack, zip(*blocks, strict=True))
    among_first = distances.argsort(axis=1, kind="stable").argsort(axis=1) < _FEWEST_MATCHES
    is_mutual = distances <= _MUTUAL * distances.max(axis=1)[matches]
    return np.einsum("rm,rmv->rv", (among_first | is_mutual).astype(np.float32), vectors[matches])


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

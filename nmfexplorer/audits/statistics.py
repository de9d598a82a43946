"""Comparing how often each basis is seen in two sets of photos.

A picture counts once however many copies of it there are. A difference is significant by Fisher's
exact test, and its interval is Newcombe's; both have Bonferroni's correction.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from nmfexplorer.audits.model import ContrastTable
from nmfexplorer.runtime.arrays import Array

#: The greatest chance that a table holds any false finding.
LEVEL = 0.01


def presence_thresholds(weights: Array) -> Array:
    """Return for each basis the share above which a photo shows it, by Otsu's method.

    No one threshold suits both a sky and a small logo. These never depend on the groups.
    """
    count = weights.shape[1]
    if count < 2:
        return np.zeros(len(weights), weights.dtype)
    ordered = np.sort(weights, axis=1)
    roots = np.sqrt(ordered, dtype=np.float64)
    below = np.arange(1, count)
    centred_sums = np.cumsum(roots - roots.mean(axis=1, keepdims=True), axis=1)[:, :-1]
    variance_between = centred_sums**2 / (below * (count - below))
    return ordered[np.arange(len(weights)), variance_between.argmax(axis=1)]


def picture_weights(copies: Array, among: Array) -> Array:
    """Return each photo's weight: 1 shared among its copies in the mask, and 0 outside it."""
    sizes = np.bincount(copies, among)
    return among / np.maximum(sizes[copies], 1)


def tally(shown: Array, weights: Array, members: Sequence[Array]) -> tuple[Array, Array]:
    """Return the weight that shows each basis in each set (bases × sets), and each set's weight.

    `shown` is photos × bases.
    """
    hits = np.zeros((shown.shape[1], len(members)))
    for column, photos in enumerate(members):
        hits[:, column] = weights[photos] @ shown[photos]
    return hits, np.array([weights[photos].sum() for photos in members])


def contrast_table(
    hits: Array, sizes: Array, other_hits: Array, other_sizes: Array, level: float = LEVEL
) -> ContrastTable:
    """Compare two tallies cell by cell, at a `level` that holds for all the cells together."""
    each_level = level / max(hits.size, 1)
    z = -ndtri(each_level / 2)
    inside, inside_low, inside_high = _wilson(hits, sizes, z)
    outside, outside_low, outside_high = _wilson(other_hits, other_sizes, z)
    low = inside - outside - np.hypot(inside - inside_low, outside_high - outside)
    high = inside - outside + np.hypot(inside_high - inside, outside - outside_low)
    significant = (low > 0) | (high < 0)
    cells = np.broadcast_arrays(hits, sizes - hits, other_hits, other_sizes - other_hits)
    significant[significant] = _fisher(*(each[significant] for each in cells)) <= each_level
    return ContrastTable(inside, outside, low, high, significant)


def _wilson(hits: Array, sizes: Array, z: float) -> tuple[Array, Array, Array]:
    """Return each share with the ends of Wilson's interval, which for an empty set are 0 and 1."""
    share = np.clip(hits / np.maximum(sizes, 1e-9), 0, 1)
    centre = (hits + z**2 / 2) / (sizes + z**2)
    reach = z * np.sqrt(np.maximum(sizes, 0) * share * (1 - share) + z**2 / 4) / (sizes + z**2)
    return share, centre - reach, centre + reach


def _fisher(*cells: Array) -> Array:
    """Return twice the smaller tail for each 2 × 2 table, given its cells in reading order."""
    from scipy.stats import hypergeom

    a, b, c, d = (np.rint(each).astype(np.int64) for each in cells)
    # The lower tail of a is the upper tail of b.
    upper = a * d > b * c
    count, column = np.where(upper, a, b), np.where(upper, a + c, b + d)
    return 2 * np.asarray(hypergeom.sf(count - 1, a + b + c + d, column, a + b))

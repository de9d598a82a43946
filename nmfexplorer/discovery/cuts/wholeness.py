"""How much each segment looks like one whole thing, judged from its own photo alone.

A fragment resembles what lies outside it, ends where the photo has no edge, and turns up in few
of the other cuts. Nothing here knows what is in the photo, or where things tend to be.
"""

import numpy as np

from nmfexplorer.discovery.maps import common_pieces
from nmfexplorer.runtime.arrays import Array

# The power of each cue, chosen on the tuning half of LabelMeFacade (tests/benchmarks/discovery.py).
_CONTRAST = 1.1
_BORDER = 0.2
_RECURRENCE = 0.15
_AREA = 0.11
_STRONGEST_BORDER = 4.0  # times the photo's mean edge strength


def wholeness(owners: Array, edges: Array, counts: Array) -> Array:
    """Return each segment's wholeness, from 0 to 1.

    `owners` (levels × rows × columns) holds the number of each pixel's segment at each level, and
    `counts` is segments × terms.
    """
    pieces = common_pieces(owners)
    sizes = np.bincount(pieces.ravel()).astype(np.float32)
    members = np.zeros((len(counts), len(sizes)), bool)  # which segment holds which piece
    members[owners, pieces] = True
    return (
        _contrast(counts, len(owners)) ** _CONTRAST
        * _border_strength(pieces, members, edges.astype(np.float32)) ** _BORDER
        * _recurrence(members, sizes, owners.min(axis=(1, 2))) ** _RECURRENCE
        * (members @ sizes / pieces.size) ** _AREA
    ).astype(np.float32)


def _contrast(counts: Array, levels: int) -> Array:
    """Return the squared Hellinger distance between the terms inside and those in the rest."""
    outside = counts.sum(axis=0) / levels - counts
    totals = np.maximum(counts.sum(axis=1) * outside.sum(axis=1), 1)
    distances = 1 - np.sqrt(counts * outside).sum(axis=1) / np.sqrt(totals)
    return np.clip(distances, 0.01, 1)


def _border_strength(pieces: Array, members: Array, edges: Array) -> Array:
    """Return the mean edge strength along each segment's border, leaving out the frame."""
    one = np.concatenate([pieces[:-1].ravel(), pieces[:, :-1].ravel()])
    other = np.concatenate([pieces[1:].ravel(), pieces[:, 1:].ravel()])
    between = np.concatenate(
        [(edges[:-1] + edges[1:]).ravel(), (edges[:, :-1] + edges[:, 1:]).ravel()]
    )
    divided = one != other
    borders = (members[:, one[divided]] != members[:, other[divided]]).astype(np.float32)
    means = borders @ between[divided] / np.maximum(borders.sum(axis=1), 1)
    return np.clip(means / max(_STRONGEST_BORDER * between.mean(), 1e-6), 0.01, 1)


def _recurrence(members: Array, sizes: Array, first_of_level: Array) -> Array:
    """Return each segment's best overlap with one of each level, averaged over the levels."""
    shared = (members * sizes) @ members.T.astype(np.float32)
    areas = shared.diagonal()
    overlaps = shared / (areas[:, None] + areas - shared)
    return np.maximum.reduceat(overlaps, first_of_level, axis=1).mean(axis=1)

"""Choosing each basis's best segments, and the photos worth segmenting in a large collection."""

import numpy as np

from nmfexplorer.discovery.model import Ranking, Segment
from nmfexplorer.discovery.segments import SegmentTable
from nmfexplorer.runtime.arrays import Array


def best_segments(table: SegmentTable, scores: Array, top: int) -> Ranking:
    """The `top` of each column of `scores` (segments × bases), one from each photo."""
    starts = np.flatnonzero(np.diff(table.photos, prepend=-1))
    places = np.arange(np.diff(starts, append=len(table)).max())
    # Photos × places: each photo's segments, the last repeated to fill the row.
    slots = np.minimum(starts[:, None] + places, np.append(starts[1:], len(table))[:, None] - 1)
    best = scores[slots[:, 0]]
    for segments in slots.T[1:]:
        np.maximum(best, scores[segments], out=best)

    def ranked(basis: int) -> tuple[Segment, ...]:
        photos = np.argsort(-best[:, basis], kind="stable")[:top]
        photos = photos[best[photos, basis] > 0]
        chosen = slots[photos, scores[slots[photos], basis].argmax(axis=1)]
        return tuple(
            Segment(int(table.photos[s]), min(float(scores[s, basis]), 1.0), table.mask(s))
            for s in chosen.tolist()
        )

    return tuple(ranked(basis) for basis in range(scores.shape[1]))


def strongest_photos(H: Array, count: int) -> Array:
    """`count` photos, ascending: each basis in turn adds the one where its share is greatest."""
    shares = H / np.maximum(np.linalg.norm(H, axis=0), 1e-12)
    leaders = np.array([np.argsort(-row, kind="stable")[:count] for row in shares])
    photos, turns = np.unique(leaders.T, return_index=True)
    return np.sort(photos[np.argsort(turns)[:count]])

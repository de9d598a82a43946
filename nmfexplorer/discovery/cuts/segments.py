"""Segments as documents: the visual terms that fall inside each one."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from nmfexplorer.discovery.cuts import normalized_cuts
from nmfexplorer.discovery.cuts.merging import Merger
from nmfexplorer.discovery.cuts.wholeness import wholeness
from nmfexplorer.discovery.maps import pixels_at
from nmfexplorer.discovery.model import RankedSegment, Ranking
from nmfexplorer.discovery.segment_table import SegmentTable
from nmfexplorer.discovery.settings import LEVELS, SINGLE_LEVEL
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.formats.images.pixels import UnreadableImage
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_VERSION = 6
_FIELDS = {
    "photos": np.int32,
    "levels": np.uint8,
    "labels": np.uint8,
    "wholeness": np.float32,
    "lengths": np.int32,
    "terms": np.int32,
    "counts": np.float32,
}


def select(table: SegmentTable, segmentations: str, *, merged: bool = False) -> SegmentTable:
    """Return the segments of the chosen `segmentations`, with or without the `merged` ones."""
    if segmentations == "single":
        return table.take(np.flatnonzero(table.levels == LEVELS.index(SINGLE_LEVEL)))
    return table if merged else table.take(np.flatnonzero(~table.is_merged))


def tabulate(index: TermIndex, photos: Sequence[int], progress: Progress) -> SegmentTable:
    """Segment these photos and count the terms in each segment, skipping any photo that fails."""
    merger = Merger(index.vocabulary)

    def describe(photo: int) -> tuple[int, tuple[Array, ...], Arrays] | None:
        try:
            found = normalized_cuts.photo_cuts(index.photos[photo])
        except InputError as error:
            progress.warn(f"{index.photos[photo].path} could not be segmented. {error}")
            if isinstance(error, UnreadableImage):  # and not cuts that will never converge
                index.unreadable.add(index.photos[photo].path)
            return None
        stored = _segments(index, photo, found, merger)
        # A copy, since a view would keep the whole cache entry in memory.
        return photo, (*found.maps, *stored.pop("merged").copy()), stored

    maps = {}
    parts: dict[str, list[Array]] = {name: [np.zeros(0, kind)] for name, kind in _FIELDS.items()}
    described = parallel_map(describe, photos, progress, "Segmenting")
    for photo, its_maps, stored in filter(None, described):
        maps[photo] = its_maps
        for name, array in {**stored, "photos": np.full(len(stored["levels"]), photo)}.items():
            parts[name].append(array)
    joined = {name: np.concatenate(parts[name], dtype=kind) for name, kind in _FIELDS.items()}
    starts = np.insert(joined.pop("lengths"), 0, 0).cumsum(dtype=np.int32)
    shape = index.counts.shape[0], len(starts) - 1
    counts = sparse.csc_array((joined.pop("counts"), joined.pop("terms"), starts), shape)
    is_merged = joined["levels"] >= len(LEVELS)
    return SegmentTable(**joined, is_merged=is_merged, counts=counts, maps=maps)


def best_segments(table: SegmentTable, scores: Array, top: int, *, snaps: bool = False) -> Ranking:
    """Return the `top` of each column of `scores` (segments × bases), one from each photo."""
    starts = np.flatnonzero(np.diff(table.photos, prepend=-1))
    places = np.arange(np.diff(starts, append=len(table)).max())
    # Photos × places: each photo's segments, the last repeated to fill the row.
    slots = np.minimum(starts[:, None] + places, np.append(starts[1:], len(table))[:, None] - 1)
    best = scores[slots[:, 0]]
    for segments in slots.T[1:]:
        np.maximum(best, scores[segments], out=best)

    def ranked(basis: int) -> tuple[RankedSegment, ...]:
        photos = np.argsort(-best[:, basis], kind="stable")[:top]
        photos = photos[best[photos, basis] > 0]
        chosen = slots[photos, scores[slots[photos], basis].argmax(axis=1)]
        return tuple(
            RankedSegment(
                int(table.photos[s]), min(float(scores[s, basis]), 1.0), table.mask(s), snaps
            )
            for s in chosen.tolist()
        )

    return tuple(ranked(basis) for basis in range(scores.shape[1]))


def _segments(index: TermIndex, photo: int, found: normalized_cuts.Cuts, merger: Merger) -> Arrays:
    made_by = _VERSION, normalized_cuts.VERSION, index.vocabulary.cache_key
    key = cache.fingerprint("segments", *made_by, index.photos[photo].pixels_key)
    stored = cache.load(key)
    if stored is None:
        stacked, located = found.stacked(), index.located(photo)
        merged = merger.merged(stacked, located)
        stored = _count_terms(np.concatenate([stacked, merged]), found.edges, located)
        stored["merged"] = merged
        # With no terms, the photo may only be missing for now.
        if len(located.terms) and not index.vocabulary.provisional:
            cache.store(key, stored)
    return stored


def _count_terms(maps: Array, edges: Array, located: LocatedTerms) -> Arrays:
    levels, labels, owners = _number_segments(maps)
    rows, columns = pixels_at(located.positions, edges.shape)
    present, terms = np.unique(located.terms, return_inverse=True)
    cells = owners[:, rows, columns] * len(present) + terms
    counts = np.bincount(cells.ravel(), minlength=len(levels) * len(present))
    counts = counts.reshape(len(levels), len(present)).astype(np.float32)
    lengths = np.count_nonzero(counts, axis=1)
    kept = lengths > 0
    return {
        "levels": levels[kept].astype(np.uint8),
        "labels": labels[kept].astype(np.uint8),
        "wholeness": wholeness(owners, edges, counts)[kept],
        "lengths": lengths[kept],
        "terms": _compact(present[counts.nonzero()[1]]),
        "counts": _compact(counts[counts > 0]),
    }


def _number_segments(stacked: Array) -> tuple[Array, Array, Array]:
    """Return each segment's level and label, and the maps relabelled by segment number."""
    pitch = int(stacked.max()) + 1
    slots = stacked + pitch * np.arange(len(stacked))[:, None, None]
    used = np.bincount(slots.ravel()) > 0
    levels, labels = np.divmod(np.flatnonzero(used), pitch)
    return levels, labels, (used.cumsum() - 1)[slots]


def _compact(whole_numbers: Array) -> Array:
    return whole_numbers.astype(np.min_scalar_type(int(whole_numbers.max(initial=0))))

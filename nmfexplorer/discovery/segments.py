"""Segments as documents: the visual terms that fall inside each one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from nmfexplorer.discovery import cuts
from nmfexplorer.discovery.settings import LEVELS, SINGLE_LEVEL
from nmfexplorer.discovery.wholeness import wholeness
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays, Matrix
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_VERSION = 1
_FIELDS = {
    "photos": np.int32,
    "levels": np.uint8,
    "labels": np.uint8,
    "wholeness": np.float32,
    "lengths": np.int32,
    "terms": np.int32,
    "counts": np.float32,
}


@dataclass(frozen=True, eq=False)
class SegmentTable:
    """Segments that hold at least one term, each photo's together."""

    photos: Array
    levels: Array  # positions in `LEVELS`
    labels: Array  # in that level's map
    wholeness: Array
    counts: Matrix  # CSC, terms × segments
    maps: dict[int, tuple[Array, ...]]  # for each photo

    def __len__(self) -> int:
        return len(self.photos)

    def mask(self, segment: int) -> Array:
        return self.maps[self.photos[segment]][self.levels[segment]] == self.labels[segment]

    def take(self, segments: Array) -> "SegmentTable":
        return replace(
            self,
            photos=self.photos[segments],
            levels=self.levels[segments],
            labels=self.labels[segments],
            wholeness=self.wholeness[segments],
            counts=self.counts[:, segments],
        )

    def of(self, segmentations: str) -> "SegmentTable":
        if segmentations == "multiple":
            return self
        return self.take(np.flatnonzero(self.levels == LEVELS.index(SINGLE_LEVEL)))


def tabulate(index: TermIndex, photos: Sequence[int], progress: Progress) -> SegmentTable:
    """Cut these photos and count the terms in each segment, skipping any that fails."""

    def describe(photo: int) -> tuple[int, tuple[Array, ...], Arrays] | None:
        try:
            found = cuts.photo_cuts(index.photos[photo])
        except (InputError, np.linalg.LinAlgError) as error:
            progress.warn(f"{index.photos[photo].path} could not be segmented. {error}")
            return None
        return photo, found.maps, _segments(index, photo, found)

    maps = {}
    parts: dict[str, list[Array]] = {name: [np.zeros(0, kind)] for name, kind in _FIELDS.items()}
    for photo, its_maps, stored in filter(
        None, parallel_map(describe, photos, progress, "Segmenting")
    ):
        maps[photo] = its_maps
        for name, array in {**stored, "photos": np.full(len(stored["levels"]), photo)}.items():
            parts[name].append(array)
    joined = {name: np.concatenate(parts[name], dtype=kind) for name, kind in _FIELDS.items()}
    starts = np.insert(joined.pop("lengths"), 0, 0).cumsum(dtype=np.int32)
    shape = index.counts.shape[0], len(starts) - 1
    counts = sparse.csc_array((joined.pop("counts"), joined.pop("terms"), starts), shape)
    return SegmentTable(**joined, counts=counts, maps=maps)


def _segments(index: TermIndex, photo: int, found: cuts.Cuts) -> Arrays:
    digest = index.photos[photo].digest
    key = cache.fingerprint("segments", _VERSION, cuts.VERSION, index.vocabulary.key, digest)
    stored = cache.load(key)
    if stored is None:
        stored = _count_terms(found, index.located(photo))
        if len(stored["terms"]):  # else the photo may only be missing for now
            cache.store(key, stored)
    return stored


def _count_terms(found: cuts.Cuts, located: LocatedTerms) -> Arrays:
    levels, labels, owners = _number_segments(found.stacked())
    shape = np.array(owners.shape[1:])
    rows, columns = np.clip((located.positions[:, ::-1] * shape).astype(int), 0, shape - 1).T
    present, terms = np.unique(located.terms, return_inverse=True)
    cells = owners[:, rows, columns] * len(present) + terms
    counts = np.bincount(cells.ravel(), minlength=len(levels) * len(present))
    counts = counts.reshape(len(levels), len(present)).astype(np.float32)
    lengths = np.count_nonzero(counts, axis=1)
    kept = lengths > 0
    return {
        "levels": levels[kept].astype(np.uint8),
        "labels": labels[kept].astype(np.uint8),
        "wholeness": wholeness(owners, found.edges, counts)[kept],
        "lengths": lengths[kept],
        "terms": _compact(present[counts.nonzero()[1]]),
        "counts": _compact(counts[counts > 0]),
    }


def _number_segments(stacked: Array) -> tuple[Array, Array, Array]:
    """Each segment's level and label, and the maps with segment numbers in place of labels."""
    pitch = int(stacked.max()) + 1
    slots = stacked + pitch * np.arange(len(stacked))[:, None, None]
    used = np.bincount(slots.ravel()) > 0
    levels, labels = np.divmod(np.flatnonzero(used), pitch)
    return levels, labels, (used.cumsum() - 1)[slots]


def _compact(whole_numbers: Array) -> Array:
    return whole_numbers.astype(np.min_scalar_type(int(whole_numbers.max(initial=0))))

"""Scoring bases against true outlines. No other part of discovery reads the outlines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.drawing.snapping import segment_masks
from nmfexplorer.discovery.maps import grid_shape
from nmfexplorer.discovery.model import RankedSegment, Ranking
from nmfexplorer.discovery.settings import DEFAULT_TOP
from nmfexplorer.formats.labels.outlines import Region
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

# Shrinking outlines can part or join objects, which matters to ρ and not to a count of pixels.
_OVERLAPS_ACROSS = 768
_PIXELS_ACROSS = 200
_MOST_PHOTOS_SCORED = 2000


@dataclass(frozen=True)
class Best:
    score: float
    basis: int | None

    def row(self, numbers: Sequence[int]) -> dict[str, float | int | None]:
        """Return the score and its basis for output, given each basis's number."""
        return {"score": self.score, "basis": None if self.basis is None else numbers[self.basis]}


@dataclass(frozen=True, eq=False)
class Overlaps:
    classes: tuple[str, ...]
    rho: Array  # classes × r

    @property
    def best(self) -> dict[str, Best]:
        """Each class by its best basis. That choice uses the ground truth: say so beside it."""
        return {
            name: Best(float(row.max()), int(row.argmax()))
            for name, row in zip(self.classes, self.rho, strict=True)
        }


@dataclass(frozen=True, eq=False)
class PixelScores:
    classes: dict[str, Best]

    @property
    def mean_iou(self) -> float:
        return sum(best.score for best in self.classes.values()) / max(len(self.classes), 1)


def overlap_scores(photos: Sequence[Photo], ranking: Ranking, progress: Progress) -> Overlaps:
    """Return Tang and Lewis's ρ for each class and basis.

    A segment scores its intersection over union with the class's best-matching object, or 0 if
    there is none. ρ is the mean over a basis's top segments. Photos without outlines are left out.
    """
    found: defaultdict[int, list[tuple[int, RankedSegment]]] = defaultdict(list)
    for basis, ranked in enumerate(ranking):
        for segment in ranked[:DEFAULT_TOP]:
            found[segment.photo].append((basis, segment))
    outlined = [photo for photo in found if photos[photo].outlines]

    def compare(photo: int) -> tuple[int, dict[str, Array] | None]:
        regions = _regions(photos[photo], _OVERLAPS_ACROSS, progress)
        segments = [segment for _, segment in found[photo]]
        return photo, None if regions is None else _best_overlaps(segments, photos[photo], regions)

    totals: defaultdict[str, Array] = defaultdict(lambda: np.zeros(len(ranking)))
    compared = np.zeros(len(ranking))
    for photo, overlaps in parallel_map(compare, outlined, progress, "Comparing with outlines"):
        if overlaps is not None:
            bases = [basis for basis, _ in found[photo]]
            compared[bases] += 1
            for name, values in overlaps.items():
                totals[name][bases] += values
    # A basis with few segments must not score as well as one with a full set.
    lengths = np.array([len(ranked[:DEFAULT_TOP]) for ranked in ranking])
    divisors = np.maximum(compared, 1) * lengths.max(initial=1) / np.maximum(lengths, 1)
    classes = tuple(sorted(totals))
    rho = np.array([totals[name] / divisors for name in classes])
    return Overlaps(classes, rho.reshape(len(classes), len(ranking)))


def pixel_scores(
    photos: Sequence[Photo],
    labels_of: Callable[[int, tuple[int, int]], Array],
    rank: int,
    progress: Progress,
) -> PixelScores:
    """Return the intersection over union of each class with the one basis matched to it.

    It is taken over all outlined pixels, or an even sample of the photos in a large collection.
    `labels_of(photo, shape)` is that photo coloured by basis, with -1 for none.
    """
    from scipy.optimize import linear_sum_assignment

    def count(photo: int) -> dict[str, Array]:
        regions = _regions(photos[photo], _PIXELS_ACROSS, progress)
        try:
            if not regions:
                return {}
            return _pixels_by_basis(labels_of(photo, regions[0].mask.shape), regions, rank)
        except InputError as error:
            progress.warn(f"{photos[photo].path} is left out of the scores. {error}")
            return {}

    outlined = [number for number, photo in enumerate(photos) if photo.outlines]
    outlined = outlined[:: len(outlined) // (_MOST_PHOTOS_SCORED + 1) + 1]
    totals: defaultdict[str, Array] = defaultdict(lambda: np.zeros(rank + 1))
    for counts in parallel_map(count, outlined, progress, "Scoring every pixel"):
        for name, values in counts.items():
            totals[name] += values
    classes = sorted(totals)
    table = np.array([totals[name] for name in classes]).reshape(len(classes), rank + 1)
    unions = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table
    iou = (table / np.maximum(unions, 1))[:, 1:]
    scores = dict.fromkeys(classes, Best(0.0, None))
    for row, basis in zip(*linear_sum_assignment(iou, maximize=True), strict=True):
        scores[classes[row]] = Best(float(iou[row, basis]), int(basis))
    return PixelScores(scores)


def _regions(photo: Photo, across: int, progress: Progress) -> list[Region] | None:
    across = min(across, max(photo.height, photo.width))
    shape = grid_shape((photo.height, photo.width), across)
    try:
        return photo.outlines.regions(shape) if photo.outlines else None
    except InputError as error:
        progress.warn(f"The outlines of {photo.path} are left out of the scores. {error}")
        return None


def _best_overlaps(
    segments: list[RankedSegment], photo: Photo, regions: list[Region]
) -> dict[str, Array]:
    """Return, for each class, each segment's best overlap with an object of that class."""
    if not regions:
        return {}
    masks = np.array(list(map(np.packbits, segment_masks(segments, photo, regions[0].mask.shape))))
    areas = _bits_set(masks)
    best: dict[str, Array] = {}
    for region in regions:
        inside = np.packbits(region.mask)
        shared = _bits_set(masks & inside)
        overlaps = shared / np.maximum(areas + _bits_set(inside) - shared, 1)
        best[region.label] = np.maximum(best.get(region.label, 0), overlaps)
    return best


def _bits_set(packed: Array) -> Array:
    return np.bitwise_count(packed).sum(axis=-1, dtype=np.int64)


def _pixels_by_basis(labels: Array, regions: list[Region], rank: int) -> dict[str, Array]:
    """Return, for each class, its pixels under no basis and then under each basis."""
    covered: defaultdict[str, Array] = defaultdict(lambda: np.zeros(labels.shape, bool))
    for region in regions:
        covered[region.label] |= region.mask
    return {
        name: np.bincount(labels[mask] + 1, minlength=rank + 1) for name, mask in covered.items()
    }

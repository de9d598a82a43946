"""Occlusion: how far a keyword's score falls when each part of the photo is removed.

Descriptors are removed, since running the networks for each part would take a minute for a photo.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import sparse

from nmfexplorer.annotation.explanations.explanation import DecidingMeasure
from nmfexplorer.annotation.model import Observations
from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.index import TermIndex
from nmfexplorer.features.model import grid_positions
from nmfexplorer.features.region_vectors import PARTS, RegionVectors
from nmfexplorer.features.summaries import summarise_counts, summary_columns
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_CELLS_ACROSS = 10  # along the longer side
_REACH = 1  # a window is this many cells on each side of its centre
_SHARE_NAMED = 0.25


@dataclass(frozen=True, eq=False)
class RemovalMap:
    """What a measure owes to each cell of a grid over the photo."""

    measure: DecidingMeasure
    falls: Array  # rows × columns: its fall without the window around each cell
    region: Array  # bool: up to a quarter of the cells, those of the greatest falls
    before: float
    after: float  # without that whole region

    @property
    def has_region(self) -> bool:
        """Whether removing the region lowers the measure by enough to show."""
        before, after = map(self.measure.format.format, (self.before, self.after))
        return self.after < self.before and before != after

    @property
    def summary(self) -> str:
        name = self.measure.name
        before, after = (
            self.measure.format.format(each).replace("-", "−") for each in (self.before, self.after)
        )
        if not self.has_region:
            return f"No one part of the photo accounts for its {name} of {before}."
        fall = f"Without the outlined region, its {name} falls from {before} to {after}."
        return f"{fall} {self.measure.note}".strip()


class Occlusions:
    """A photo's features with parts of it removed. They serve every method and keyword.

    `whole` is the photo as it was scored, and `index` holds that photo alone. If it has
    regions, `part_map` gives the part of each pixel.
    """

    def __init__(
        self,
        index: TermIndex,
        whole: Observations,
        progress: Progress,
        part_map: Array | None = None,
    ) -> None:
        self._part_map = part_map
        (photo,) = index.photos
        scale = _CELLS_ACROSS / max(photo.width, photo.height)
        self.shape = max(round(photo.height * scale), 1), max(round(photo.width * scale), 1)
        self.whole, self._vocabulary, self._located = whole, index.vocabulary, index.located(0)
        extractors = index.vocabulary.extractors if whole.summaries is not None else {}
        self._summarisers = {
            name: _summariser(each, photo) for name, each in extractors.items() if each.kind.summary
        }
        rows, columns = np.indices(self.shape).reshape(2, -1)
        windows = (np.abs(rows - rows[:, None]) <= _REACH) & (
            np.abs(columns - columns[:, None]) <= _REACH
        )
        self.windows = self.without(windows.reshape(-1, *self.shape), progress)

    def without(self, masks: Array, progress: Progress) -> Observations:
        """Return one version of the photo for each boolean mask over it."""
        located, vocabulary = self._located, self._vocabulary
        masks = np.concatenate([np.zeros_like(masks[:1]), masks])
        columns = [located.counts(~_at(mask, located.positions), vocabulary.size) for mask in masks]
        counts = sparse.csc_array(np.transpose(columns), dtype=np.float32)
        if self.whole.summaries is None:
            return Observations(counts[:, 1:])
        layout = summary_columns(vocabulary)
        rows = np.zeros((len(masks), layout.width), np.float32)
        for name, extractor in vocabulary.extractors.items():
            terms = summarise_counts(counts[vocabulary.span(name)])
            rows[:, layout.terms[name]] = extractor.kind.term_weight * terms
        for name, summarise in self._summarisers.items():
            vectors = parallel_map(summarise, list(masks), progress, "Removing parts of the photo")
            rows[:, layout.vectors[name]] = list(vectors)
        # As changes from the empty mask, since cached descriptors are rounded.
        summaries = self.whole.summaries + rows[1:] - rows[0]
        return Observations(counts[:, 1:], summaries, self._faded_parts(masks[1:]))

    def _faded_parts(self, masks: Array) -> RegionVectors | None:
        """Return the photo's parts for each mask, each weakened as far as it is hidden."""
        if self.whole.regions is None or self._part_map is None:
            return None
        labels, parts = self._part_map, self.whole.regions.take(np.zeros(len(masks), int))
        positions = grid_positions(*labels.shape)
        hidden = [np.bincount(labels.ravel(), _at(mask, positions), PARTS) for mask in masks]
        sizes = np.maximum(np.bincount(labels.ravel(), minlength=PARTS), 1)
        return replace(parts, scales=(parts.scales * (1 - hidden / sizes)).astype(np.float32))


def removal_map(occlusions: Occlusions, measure: DecidingMeasure, progress: Progress) -> RemovalMap:
    quiet = progress.quiet()
    (before,) = measure.of(occlusions.whole, quiet)
    falls = before - measure.of(occlusions.windows, quiet)
    region = np.zeros(len(falls), bool)
    region[np.argsort(-falls, kind="stable")[: round(_SHARE_NAMED * len(falls))]] = True
    region = (region & (falls > 0)).reshape(occlusions.shape)
    (after,) = measure.of(occlusions.without(region[None], quiet), quiet)
    return RemovalMap(measure, falls.reshape(region.shape), region, float(before), float(after))


def _summariser(extractor: Extractor, photo: Photo) -> Callable[[Array], Array]:
    """Return a function from a mask to the feature type's vector for the rest of the photo."""
    summary, text = extractor.kind.summary, extractor.kind.text
    assert summary
    if summary.longest_side:
        pixels = photo_pixels(photo, summary.longest_side)
        return lambda mask: summary.compute(_painted_over(pixels, mask), **extractor.parameters)

    found = extractor.extract(photo)

    def from_descriptors(mask: Array) -> Array:
        # Filled, since a summary may rely on the grid.
        values = _filled(found.values, _at(mask, found.positions))
        if text:
            return text.pool(values)
        return summary.compute(replace(found, values=values), **extractor.parameters)

    return from_descriptors


def _painted_over(pixels: Array, mask: Array) -> Array:
    """Return the pixels with other cells of the photo in place of the masked ones.

    A plain patch would be a new thing in the photo, and lower most scores wherever it lay.
    """
    (rows, columns), size = mask.shape, pixels.shape[1::-1]
    height, width = -(-size[1] // rows), -(-size[0] // columns)
    even = cv2.resize(pixels, (columns * width, rows * height))
    cells = _filled(even.reshape(rows, height, columns, width, -1).swapaxes(1, 2), mask)
    paint = cv2.resize(cells.swapaxes(1, 2).reshape(even.shape), size)
    hidden = cv2.resize(mask.astype(np.float32), size)  # faded in, or its border would be an edge
    return cv2.blendLinear(paint, pixels, hidden, 1 - hidden)


def _filled(items: Array, hidden: Array) -> Array:
    """Return a copy in which an even sample of the rest stands in for the `hidden` items."""
    filled, rest = items.copy(), items[~hidden]
    if len(rest):
        filled[hidden] = rest[np.linspace(0, len(rest) - 1, hidden.sum()).astype(int)]
    return filled


def _at(mask: Array, positions: Array) -> Array:
    """Return the mask's value at each (x, y), given as fractions of the photo."""
    size = np.array(mask.shape[::-1])
    x, y = np.minimum(positions * size, size - 1).astype(np.intp).T
    return mask[y, x]

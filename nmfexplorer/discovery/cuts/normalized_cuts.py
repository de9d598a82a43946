"""Normalized Cuts of a photo at the paper's 12 levels."""

from dataclasses import dataclass

import cv2
import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.discovery.cuts.spectral import NEIGHBOURS, smallest_eigenvectors
from nmfexplorer.discovery.maps import grid_shape
from nmfexplorer.discovery.settings import LEVELS
from nmfexplorer.features.steps import CacheStep, UnreadablePhoto
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.pool import single_threaded_blas

VERSION = 2
_SCALES = sorted({level.across for level in LEVELS})
_DECODED_ACROSS = 2 * max(_SCALES)
_LIGHTNESS_WEIGHT = 0.8
_EDGE_SCALE = 0.15
_LEAST_EDGE_SCALE = 0.3
_WEAKEST_JOIN = 3e-4
_PIXELS_FOR_ROTATION = 1000
_MOST_ROTATIONS = 20


@dataclass(frozen=True, eq=False)
class Cuts:
    maps: tuple[Array, ...]  # uint8 labels, for each of `LEVELS`
    edges: Array  # the strength of the colour edge at each pixel of the finest maps

    def stacked(self) -> Array:
        """Return the maps as one array, levels × rows × columns, all as large as the finest."""
        size = self.edges.shape[::-1]
        nearest = cv2.INTER_NEAREST_EXACT
        return np.array([cv2.resize(labels, size, interpolation=nearest) for labels in self.maps])


def _cuts_key(photo: Photo) -> str:
    return cache.fingerprint("cuts", VERSION, photo.pixels_key)


def _cuts_entry(photo: Photo) -> Arrays:
    pixels = photo_pixels(photo, _DECODED_ACROSS)
    try:
        with single_threaded_blas():
            maps = {str(number): labels for number, labels in enumerate(cut(pixels))}
    except np.linalg.LinAlgError as error:
        raise UnreadablePhoto(f"The cuts of {photo.path} did not converge.") from error
    return {"edges": _edge_strengths(pixels), **maps}


CUTS_STEP = CacheStep.one_by_one(_cuts_key, _cuts_entry)


def photo_cuts(photo: Photo) -> Cuts:
    """Return the photo's cached cuts. Raises `InputError` if it cannot be read or cut."""
    stored = CUTS_STEP.entry(photo)
    return Cuts(tuple(stored[str(number)] for number in range(len(LEVELS))), stored["edges"])


def segmentations(photo: Photo) -> tuple[Array, ...]:
    """Return a label map for each of `LEVELS`."""
    return photo_cuts(photo).maps


def cut(pixels: Array) -> tuple[Array, ...]:
    """Return the label maps of an RGB image.

    One too small for a level gets fewer segments there.
    """
    if pixels.shape[1] > pixels.shape[0]:
        return tuple(np.ascontiguousarray(labels.T) for labels in cut(pixels.swapaxes(0, 1)))
    maps = {}
    for across in _SCALES:
        levels = [level for level in LEVELS if level.across == across]
        weights = pixel_graph(pixels, across)
        vectors = smallest_eigenvectors(weights, max(level.segments for level in levels))
        for level in levels:
            maps[level] = discretise(vectors[:, : level.segments]).reshape(weights.shape[1:])
    return tuple(maps[level] for level in LEVELS)


def lab_colours(pixels: Array, across: int) -> Array:
    shape = grid_shape(pixels.shape, across)
    small = cv2.resize(np.ascontiguousarray(pixels), shape[::-1], interpolation=cv2.INTER_AREA)
    lab: Array = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    lab[..., 0] *= _LIGHTNESS_WEIGHT
    return lab


def pixel_graph(pixels: Array, across: int) -> Array:
    """Return how alike each pixel and its `NEIGHBOURS` are, given the photo's own contrast."""
    lab = lab_colours(pixels, across)
    rows, columns, _ = lab.shape
    padded = np.pad(lab, ((0, 1), (1, 1), (0, 0)), constant_values=np.inf)
    steps = np.stack(
        [padded[down:, 1 + right :][:rows, :columns] - lab for down, right in NEIGHBOURS]
    )
    distances = np.sqrt(np.einsum("...c,...c", steps, steps))
    inside = np.isfinite(distances)
    scale = max(_EDGE_SCALE * distances[inside].mean(), _LEAST_EDGE_SCALE)
    return np.where(inside, np.exp(-distances / scale) + _WEAKEST_JOIN, 0).astype(np.float32)


def _edge_strengths(pixels: Array) -> Array:
    lab = lab_colours(pixels, max(_SCALES))
    gradients = cv2.Sobel(lab, -1, 1, 0) ** 2 + cv2.Sobel(lab, -1, 0, 1) ** 2
    # Widened by a pixel, which is how far the border of a coarse cut may lie from its edge.
    return cv2.dilate(np.sqrt(gradients.sum(axis=2)), np.ones((3, 3), np.uint8)).astype(np.float16)


def discretise(vectors: Array) -> Array:
    """Rotate eigenvectors towards indicator vectors, and read off labels (Yu and Shi 2003)."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    # An evenly spread sample finds the same rotation; a plain stride could fall in stripes.
    golden = np.arange(min(_PIXELS_FOR_ROTATION, len(unit))) * 0.6180339887 % 1
    sample = unit[(golden * len(unit)).astype(int)]
    rotation = _spread_rows(sample)
    indicators = np.eye(len(rotation), dtype=sample.dtype)
    previous = None
    for _ in range(_MOST_ROTATIONS):
        labels = (sample @ rotation.T).argmax(axis=1)
        if previous is not None and np.array_equal(labels, previous):
            break
        left, _, right = np.linalg.svd(indicators[labels].T @ sample)
        rotation, previous = left @ right, labels
    return (unit @ rotation.T).argmax(axis=1).astype(np.uint8)


def _spread_rows(unit: Array) -> Array:
    """Choose as many rows as there are columns, each nearly orthogonal to those before."""
    chosen = [unit[0]]
    similarity = np.zeros(len(unit))
    while len(chosen) < unit.shape[1]:
        similarity += np.abs(unit @ chosen[-1])
        chosen.append(unit[similarity.argmin()])
    return np.array(chosen)

"""Pictures of segments: each cropped from its photo, with the surroundings darkened."""

from collections.abc import Sequence

import cv2
import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.drawing.snapping import Guide
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

_WASH = 38  # the grey that surroundings fade towards
_SURROUNDINGS_SHOWN = 0.25
_OUTLINE = 255, 214, 64
_OUTLINE_WIDTH = 0.016  # of the tile
_MARGIN = 1.1
_GAP = 4
_LARGEST_DECODED = 1600


def segment_tile(pixels: Array, segment: RankedSegment, size: int) -> Array:
    """Return a `size` × `size` RGB picture of the segment, or of the fullest part of a long one.

    `pixels` is its photo at any scale.
    """
    height, width = pixels.shape[:2]
    left, top, right, bottom = segment.box
    side = _crop_side(segment, width, height)
    mask = cv2.resize(segment.mask * np.uint8(255), (width, height))
    rows = _span(top, bottom, side, cv2.reduce(mask, 1, cv2.REDUCE_AVG).ravel())
    columns = _span(left, right, side, cv2.reduce(mask, 0, cv2.REDUCE_AVG).ravel())
    how = cv2.INTER_AREA if size < side else cv2.INTER_LINEAR
    crop = cv2.resize(pixels[rows, columns], (size, size), interpolation=how)
    cell = min(round(size / side * width / segment.mask.shape[1]), size)
    inside = Guide(crop, cell).filtered(mask[rows, columns]) > 127
    return _highlighted(crop, cv2.medianBlur(inside * np.uint8(255), 3))


def load_tile(photo: Photo, segment: RankedSegment, size: int) -> Array:
    """Decode just enough of a photo for its `segment_tile`.

    The tile is blank if the photo has gone.
    """
    zoom = max(photo.width, photo.height) / _crop_side(segment, photo.width, photo.height)
    try:
        pixels = load_pixels(
            photo.file, min(round(size * zoom), _LARGEST_DECODED), photo.orientation
        )
    except InputError:
        return np.full((size, size, 3), 255, np.uint8)
    return segment_tile(pixels, segment, size)


def montage(
    photos: Sequence[Photo], segments: Sequence[RankedSegment], size: int = 160, columns: int = 5
) -> Array:
    """Return the segments' tiles in reading order, as one RGB image."""
    rows = max(-(-len(segments) // columns), 1)
    pitch = size + _GAP
    sheet = np.full((rows * pitch + _GAP, columns * pitch + _GAP, 3), 255, np.uint8)
    for number, segment in enumerate(segments):
        y, x = (_GAP + pitch * place for place in divmod(number, columns))
        sheet[y : y + size, x : x + size] = load_tile(photos[segment.photo], segment, size)
    return sheet


def _crop_side(segment: RankedSegment, width: int, height: int) -> int:
    left, top, right, bottom = segment.box
    wanted = _MARGIN * max((right - left) * width, (bottom - top) * height)
    return min(max(round(wanted), 1), width, height)


def _span(low: float, high: float, side: int, thickness: Array) -> slice:
    """Return the span of `side` pixels that holds the most of `thickness`.

    Among such spans, it is the one most nearly centred between the fractions `low` and `high`.
    """
    totals = np.append(0, thickness.cumsum(dtype=np.int64))
    held = totals[side:] - totals[:-side]
    starts = np.flatnonzero(held == held.max())
    centred = ((low + high) * len(thickness) - side) / 2
    start = starts[np.abs(starts - centred).argmin()]
    return slice(start, start + side)


def _highlighted(pixels: Array, inside: Array) -> Array:
    """Darken the picture beyond the mask and outline the mask, so that any segment stands out."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    washed = cv2.convertScaleAbs(grey, None, _SURROUNDINGS_SHOWN, _WASH * (1 - _SURROUNDINGS_SHOWN))
    picture = cv2.copyTo(pixels, inside, cv2.cvtColor(washed, cv2.COLOR_GRAY2RGB))
    reach = (2 * max(round(_OUTLINE_WIDTH * len(pixels)), 1) + 1,) * 2
    border = cv2.dilate(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, reach)) - inside
    opacity = cv2.GaussianBlur(border, (3, 3), 0.5).astype(np.float32) / 255
    return cv2.blendLinear(np.full_like(picture, _OUTLINE), picture, opacity, 1 - opacity)

"""Pictures of segments: each cropped from its photo, with the surroundings dimmed."""

from collections.abc import Sequence

import cv2
import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import load_pixels
from nmfexplorer.discovery.model import Segment
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

_BACKGROUND = 24
_SURROUNDINGS_SHOWN = 0.25
_OUTLINE_SHOWN = 0.7
_FAINTEST_EDGE = 10  # grey levels
_MARGIN = 1.1
_GAP = 4
_LARGEST_DECODED = 1600


def segment_tile(pixels: Array, segment: Segment, size: int) -> Array:
    """A `size` × `size` RGB picture of the whole segment. `pixels` is its photo at any scale."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = segment.box
    side = _crop_side(segment, width, height)
    columns, rows = _span(left, right, side, width), _span(top, bottom, side, height)
    crop = pixels[rows, columns]
    scale = size / max(crop.shape[:2])
    shown = max(round(crop.shape[1] * scale), 1), max(round(crop.shape[0] * scale), 1)
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    crop = cv2.resize(crop, shown, interpolation=how)

    inside = cv2.resize(segment.mask * np.uint8(255), (width, height))[rows, columns]
    cell = scale * width / segment.mask.shape[1]
    inside = _snapped(cv2.resize(inside, shown), crop, round(cell))
    tile = np.full((size, size, 3), _BACKGROUND, np.uint8)
    x, y = (size - shown[0]) // 2, (size - shown[1]) // 2
    tile[y : y + shown[1], x : x + shown[0]] = _highlighted(crop, inside)
    return tile


def load_tile(photo: Photo, segment: Segment, size: int) -> Array:
    """`segment_tile`, decoding no more than it needs. Blank if the photo has gone."""
    zoom = max(photo.width, photo.height) / _crop_side(segment, photo.width, photo.height)
    try:
        pixels = load_pixels(photo.file, min(round(size * max(zoom, 1)), _LARGEST_DECODED))
    except InputError:
        return np.full((size, size, 3), _BACKGROUND, np.uint8)
    return segment_tile(pixels, segment, size)


def montage(
    photos: Sequence[Photo], segments: Sequence[Segment], size: int = 160, columns: int = 5
) -> Array:
    """Tiles in reading order, as one RGB image."""
    rows = max(-(-len(segments) // columns), 1)
    pitch = size + _GAP
    sheet = np.full((rows * pitch + _GAP, columns * pitch + _GAP, 3), _BACKGROUND, np.uint8)
    for number, segment in enumerate(segments):
        y, x = (_GAP + pitch * place for place in divmod(number, columns))
        sheet[y : y + size, x : x + size] = load_tile(photos[segment.photo], segment, size)
    return sheet


def _snapped(inside: Array, pixels: Array, reach: int) -> Array:
    """A blurred mask, its border drawn to edges within `reach` pixels by a guided filter."""

    def mean(values: Array) -> Array:
        return cv2.blur(values, (2 * reach + 1,) * 2)

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    mask = inside.astype(np.float32)
    mean_grey, mean_mask = mean(grey), mean(mask)
    variance = mean(grey * grey) - mean_grey**2
    slope = (mean(grey * mask) - mean_grey * mean_mask) / (variance + _FAINTEST_EDGE**2)
    guided = mean(slope) * grey + mean(mean_mask - slope * mean_grey)
    return cv2.medianBlur((guided > 127) * np.uint8(255), 3)


def _highlighted(pixels: Array, inside: Array) -> Array:
    """Dimmed outside the mask and outlined, since dimming alone would hide a dark segment."""
    picture = cv2.convertScaleAbs(pixels, None, _SURROUNDINGS_SHOWN, _BACKGROUND)
    cv2.copyTo(pixels, inside, picture)
    border = cv2.dilate(inside, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) - inside
    opacity = cv2.GaussianBlur(border, (3, 3), 0.5).astype(np.float32) * (_OUTLINE_SHOWN / 255)
    return cv2.blendLinear(np.full_like(picture, 255), picture, opacity, 1 - opacity)


def _crop_side(segment: Segment, width: int, height: int) -> float:
    left, top, right, bottom = segment.box
    return _MARGIN * max((right - left) * width, (bottom - top) * height)


def _span(low: float, high: float, side: float, extent: int) -> slice:
    """`side` pixels centred between two fractions of `extent`, slid back inside the photo."""
    length = min(max(round(side), 1), extent)
    start = min(max(round(((low + high) * extent - length) / 2), 0), extent - length)
    return slice(start, start + length)

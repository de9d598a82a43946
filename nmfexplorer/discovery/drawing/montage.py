"""Pictures of segments: each cut out of its photo, on a pale chequer."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.drawing.snapping import Guide
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError

_PALE, _CHEQUER = 227, 16  # the grey of the surroundings, and how much lighter every other square
_SQUARES = 18  # across the picture
_BLUR = 5  # pixels
_EDGE_GREY, _EDGE_OPACITY = 70, 0.45
_MARGIN = 1.1
#: How far the crop closes in on a background, at most, and in how many steps.
_CLOSEST, _STEPS = 0.3, 8
_FULL, _FRAMING = 0.93, 0.9
_GAP = 4
_LARGEST_DECODED = 1600


def segment_tile(pixels: Array, segment: RankedSegment, size: int) -> Array:
    """Return a `size` × `size` RGB picture of a segment. `pixels` is its photo at any scale."""
    return _tile(pixels, segment, _square(segment), size)


def load_tile(photo: Photo, segment: RankedSegment, size: int) -> Array:
    """Decode just enough of a photo for its `segment_tile`.

    The tile is blank if the photo has gone.
    """
    square = _square(segment)
    longest = size * max(photo.width, photo.height) / min(photo.width, photo.height) / square.side
    try:
        pixels = load_pixels(photo.file, min(round(longest), _LARGEST_DECODED), photo.orientation)
    except InputError:
        return np.full((size, size, 3), 255, np.uint8)
    return _tile(pixels, segment, square, size)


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


def cut_out(pixels: Array, inside: Array, context: float = 0.18) -> Array:
    """Fade all beyond a mask of 0 and 255 to a pale chequer, which no photo is mistaken for.

    `context` is how much of the surroundings shows through.
    """
    across = max(inside.shape)
    grey = cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (_BLUR, _BLUR))
    rows, columns = (np.arange(length) * _SQUARES // across % 2 for length in inside.shape)
    chequer = (_PALE + _CHEQUER * (rows[:, None] ^ columns)).astype(np.uint8)
    faded = cv2.addWeighted(grey, context, chequer, 1 - context, 0)
    # A line just outside the segment, so that a pale one keeps its shape.
    edge = cv2.dilate(inside, np.ones((2 * (across // 400) + 3,) * 2, np.uint8)) > 0
    faded[edge] = (1 - _EDGE_OPACITY) * faded[edge] + _EDGE_OPACITY * _EDGE_GREY
    opacity = cv2.GaussianBlur(inside, (3, 3), 0.5).astype(np.float32) / 255
    return cv2.blendLinear(pixels, cv2.cvtColor(faded, cv2.COLOR_GRAY2RGB), opacity, 1 - opacity)


class _Square(NamedTuple):
    """A square in a photo."""

    x: float  # of its centre, as a fraction of the width
    y: float
    side: float  # as a fraction of the photo's shorter side


def _square(segment: RankedSegment) -> _Square:
    """Return the square that shows a segment: all of a thing, or a stretch of a background.

    The eye takes whatever is surrounded for the subject, so grass round a sheep-shaped hole reads
    as a sheep. The square therefore closes in on a background until that all but fills it.
    """
    height, width = segment.mask.shape
    shorter = min(height, width)
    left, top, right, bottom = segment.box
    widest = min(_MARGIN * max((right - left) * width, (bottom - top) * height), shorter)
    centre = np.array([(top + bottom) * height, (left + right) * width]) / 2
    totals = cv2.integral(segment.mask.astype(np.uint8))
    for scale in np.geomspace(1, _CLOSEST, _STEPS):
        side = max(round(widest * scale), 1)
        sums = totals[side:] - totals[:-side]
        held = sums[:, side:] - sums[:, :-side]
        corners = np.argwhere(held == held.max())
        y, x = corners[np.abs(corners + side / 2 - centre).sum(axis=1).argmin()]
        shown = segment.mask[y : y + side, x : x + side]
        if shown.mean() >= _FULL or (scale == 1 and not _is_background(shown)):
            break
    return _Square((x + side / 2) / width, (y + side / 2) / height, side / shorter)


def _is_background(mask: Array) -> bool:
    """Return whether a mask holds about as much of its frame as of its area, as no thing does."""
    frame = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    return bool(frame.mean() > _FRAMING * mask.mean())


def _tile(pixels: Array, segment: RankedSegment, square: _Square, size: int) -> Array:
    height, width = pixels.shape[:2]
    side = max(round(square.side * min(height, width)), 1)
    top = min(max(round(square.y * height - side / 2), 0), height - side)
    left = min(max(round(square.x * width - side / 2), 0), width - side)
    window = np.s_[top : top + side, left : left + side]
    mask = cv2.resize(segment.mask * np.uint8(255), (width, height))
    how = cv2.INTER_AREA if size < side else cv2.INTER_LINEAR
    crop = cv2.resize(pixels[window], (size, size), interpolation=how)
    cell = min(round(size / side * width / segment.mask.shape[1]), size)
    inside = Guide(crop, cell).filtered(mask[window]) > 127
    return cut_out(crop, cv2.medianBlur(inside * np.uint8(255), 3))

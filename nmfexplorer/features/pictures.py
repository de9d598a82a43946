"""Pixels as terms: a photo as a column of V, and a column of V or W as a picture.

Term (row × columns + column) × channels + channel holds that pixel's value, from 0 to 1.
"""

import functools
import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.model import LocatedTerms, grid_positions
from nmfexplorer.features.steps import UnreadablePhoto
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

#: Rows, columns and channels, of which there are 1 or 3.
PictureShape: TypeAlias = tuple[int, int, int]

_MOST_ENTRIES = 100_000_000  # of V, which has few zeros
_GREY_TOLERANCE = 3  # in levels, between the channels of a grey picture that was saved as colour


def term_count(extractor: Extractor, asked: int | None, photos: int) -> int:
    """Return the most terms that a picture may have. The default is less for many photos."""
    most = _MOST_ENTRIES // photos
    if asked and asked > most:
        raise InputError(
            f"{asked:,} pixel values for each of {photos:,} photos would not fit in memory. "
            f"Choose at most {most:,} terms."
        )
    return asked or min(extractor.kind.default_terms, most)


def learn_places(
    photos: Sequence[Photo], extractor: Extractor, terms: int, progress: Progress
) -> tuple[Array, bool]:
    """Return each term's row, column and channel, and whether every photo could be read.

    The picture has the photos' median proportions, and is grey only if all of them are.
    """

    def measure(photo: Photo) -> tuple[int, float, bool] | None:
        try:
            picture = extractor.describe(photo).whole
        except UnreadablePhoto:
            return None  # indexing meets the same photo, and warns
        rows, columns = picture.shape[:2]
        has_colour = np.abs(np.diff(picture, axis=2)).max() > _GREY_TOLERANCE
        return rows * columns, columns / rows, has_colour

    measured = list(filter(None, parallel_map(measure, photos, progress, "Shrinking photos")))
    if not measured:
        raise InputError("None of the photos can be read. Check that their folder is still there.")
    areas, proportions, coloured = np.array(measured).T
    channels = 3 if coloured.any() and terms >= 3 else 1
    area = int(min(np.median(areas), terms // channels))
    rows = int(np.clip(round(math.sqrt(area / np.median(proportions))), 1, area))
    places = np.indices((rows, area // rows, channels), np.float32).reshape(3, -1).T
    return np.ascontiguousarray(places), len(measured) == len(photos)


def shape_of(places: Array) -> PictureShape:
    """Return the shape of the picture whose terms `learn_places` gave."""
    rows, columns, channels = (places[-1].astype(int) + 1).tolist()
    return rows, columns, channels


def located_pixels(picture: Array, shape: PictureShape) -> LocatedTerms:
    """Return the terms of an RGB picture, which is stretched to the shape. Black has none."""
    import cv2

    rows, columns, channels = shape
    if channels == 1:
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    shrinking = rows <= picture.shape[0] and columns <= picture.shape[1]
    how = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    values = cv2.resize(picture, (columns, rows), interpolation=how).ravel() / 255
    terms = np.flatnonzero(values)
    sizes = np.full(len(terms), 1 / max(rows, columns), np.float32)
    return LocatedTerms(term_positions(shape)[terms], sizes, terms, values[terms])


@functools.lru_cache(maxsize=4)
def term_positions(shape: PictureShape) -> Array:
    """Return the x and y of each term, as fractions of the picture."""
    rows, columns, channels = shape
    return np.repeat(grid_positions(rows, columns), channels, axis=0).astype(np.float32)


def as_picture(column: Array, shape: PictureShape, white: float | None = None) -> Array:
    """Return a column as RGB pixels. The value `white` is by default the column's largest."""
    scale = 255 / (white or float(column.max()) or 1)
    levels = np.rint(np.clip(column * scale, 0, 255)).astype(np.uint8).reshape(shape)
    return np.repeat(levels, 3 // shape[2], axis=2)

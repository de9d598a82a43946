"""A photo's descriptors, extracted once and then read from the cache."""

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.features.model import Descriptors, feature_type
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays
from nmfexplorer.runtime.errors import InputError


class UnreadablePhoto(InputError):
    """One photo is gone or damaged. Unlike a missing model, that need not stop the rest."""


def read_pixels(photo: Photo, longest_side: int) -> Array:
    try:
        return photo_pixels(photo, longest_side)
    except InputError as error:
        raise UnreadablePhoto(str(error)) from error


def describe(photo: Photo, feature: str) -> Descriptors:
    """The descriptors of one feature type, as float32."""
    kind = feature_type(feature)

    def extract() -> Arrays:
        found = kind.extract(read_pixels(photo, kind.longest_side))
        return {
            "positions": found.positions.astype(np.float16),
            "sizes": found.sizes.astype(np.float16),
            "values": found.values.astype(kind.stored_as),
            "grid": np.array(found.grid or (), np.int32),
            "whole": found.whole.astype(np.float16),
        }

    stored = cache.cached(
        cache.fingerprint("describe", feature, kind.version, photo.digest), extract
    )
    grid = stored.pop("grid").tolist()
    floats = {name: array.astype(np.float32) for name, array in stored.items()}
    return Descriptors(**floats, grid=(grid[0], grid[1]) if grid else None)

"""The pixels of a collection's photos: for features, and as thumbnails."""

import io

import numpy as np
from PIL import Image

from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.images.identity import file_stamp, picture_digest
from nmfexplorer.formats.images.pixels import UnreadableImage, load_pixels, open_image
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Array, Arrays

_VERSION = 1
_SIDE = 384
_SIDES_NOT_RESIZED = range(320, 513)
_MOST_PIXELS_UNCACHED = 1_000_000


def photo_pixels(photo: Photo, longest_side: int) -> Array:
    """Upright RGB, refused if the file now holds another picture than the digest names."""
    pixels = load_pixels(photo.file, longest_side)
    if photo.stamp not in ("", file_stamp(photo.file)):
        with open_image(photo.file) as image:
            image.draft(None, (1, 1))
            image.load()
            if picture_digest(photo.file, image) != photo.digest:
                reason = "it has changed since it was read; open its folder again"
                raise UnreadableImage(photo.file, reason)
    return pixels


def thumbnail_pixels(photo: Photo) -> Array:
    """RGB, at most 512 pixels across. Any thread may call this."""
    longest = max(photo.width, photo.height)
    if photo.width * photo.height <= _MOST_PIXELS_UNCACHED:
        # A JPEG decodes fastest at exactly its own size or half of it.
        free = (side for side in (longest, longest // 2) if side in _SIDES_NOT_RESIZED)
        return load_pixels(photo.file, next(free, _SIDE))
    key = cache.fingerprint("thumbnail", _VERSION, photo.digest)
    jpeg = cache.cached(key, lambda: _compressed(photo_pixels(photo, _SIDE)))["jpeg"]
    with Image.open(io.BytesIO(jpeg.tobytes())) as image:
        return np.array(image)


def _compressed(pixels: Array) -> Arrays:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=88)
    return {"jpeg": np.frombuffer(stream.getvalue(), np.uint8)}

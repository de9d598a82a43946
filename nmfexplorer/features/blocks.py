"""Caching a large collection's vectors in blocks of photos, ready to be searched.

Making them from each photo's own entries takes a millisecond a photo, which an archive would
otherwise wait for in every session.
"""

from collections.abc import Callable, Sequence

from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.arrays import Arrays
from nmfexplorer.runtime.progress import Progress

_FEWEST_PHOTOS = 10_000
_PHOTOS_IN_BLOCK = 1000
_BYTES_A_PHOTO = 70_000  # with its own entries, which the blocks must never crowd out of the cache


def fill_by_blocks(
    arrays: Arrays,
    made_by: str,
    photos: Sequence[Photo],
    compute: Callable[[Sequence[Photo]], Arrays],
    progress: Progress,
    label: str,
) -> None:
    """Write a row for each photo into the arrays, from the cache or else by `compute`.

    `made_by` is a fingerprint of all else that the rows depend on. A row of zeros in the first
    array stands for a photo that could not be read, so its block is not kept.
    """
    keep = _FEWEST_PHOTOS <= len(photos) <= cache.limit_in_bytes() / _BYTES_A_PHOTO
    progress.begin(label, len(photos))
    for start in range(0, len(photos), _PHOTOS_IN_BLOCK):
        block = photos[start : start + _PHOTOS_IN_BLOCK]
        key = cache.fingerprint("block", made_by, [photo.pixels_key for photo in block])
        rows = cache.load(key) if keep else None
        if rows is None:
            rows = compute(block)
            if keep and rows[next(iter(arrays))].reshape(len(block), -1).any(axis=1).all():
                cache.store(key, rows)
        for name, array in arrays.items():
            array[start : start + len(block)] = rows[name]
        progress.advance(len(block))

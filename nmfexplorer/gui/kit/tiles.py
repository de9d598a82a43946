"""Pictures of parts of photos: segments and patches."""

from collections.abc import Sequence

import cv2
from PySide6.QtGui import QGuiApplication, QPixmap

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Segment
from nmfexplorer.gui.kit.pictures import Pictures
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.services import segment_tile

_PATCH_PIXELS = 96
_SMALLEST_PATCH = 28  # pixels: any fewer cannot be recognised


def segment_picture(
    pictures: Pictures, photos: Sequence[Photo], segment: Segment, size: int
) -> QPixmap | None:
    """`size` is in logical pixels. A segment that survives a refit keeps its picture."""
    photo = photos[segment.photo]
    size = round(size * QGuiApplication.primaryScreen().devicePixelRatio())
    key = "segment", photo.digest, segment.box, segment.area, size
    return pictures.get(key, lambda: segment_tile(pictures.pixels(photo), segment, size))


def patch_picture(
    pictures: Pictures, photo: Photo, x: float, y: float, size: float
) -> QPixmap | None:
    """The square around a descriptor, whose place and size are fractions of the photo."""

    def cut() -> Array:
        pixels = pictures.pixels(photo)
        height, width = pixels.shape[:2]
        side = max(round(size * max(height, width)), _SMALLEST_PATCH)
        patch = cv2.getRectSubPix(pixels, (side, side), (x * width, y * height))
        return cv2.resize(patch, (_PATCH_PIXELS, _PATCH_PIXELS), interpolation=cv2.INTER_CUBIC)

    return pictures.get(("patch", photo.digest, x, y, size), cut)

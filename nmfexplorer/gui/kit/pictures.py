"""Pictures of photos, segments and patches, made off the GUI thread and cached."""

import functools
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence

import cv2
import numpy as np
from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QGuiApplication,
    QImage,
    QPaintEngine,
    QPainter,
    QPixmap,
    QTransform,
)

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import thumbnail_pixels
from nmfexplorer.discovery.drawing.montage import segment_tile
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import large_stacks

_BYTES_KEPT = 192_000_000
_DECODED_PHOTOS_KEPT = 400
_REQUESTS_KEPT = 600  # older ones have scrolled out of sight
_THREADS = 2
_LARGE_SIDE = 2048
_MILLISECONDS_BETWEEN_REPAINTS = 25

_log = logging.getLogger(__name__)
_PATCH_PIXELS = 96
_SMALLEST_PATCH = 28  # pixels: any fewer cannot be recognised


def to_image(pixels: Array) -> QImage:
    """RGB or RGBA bytes as an image that owns its memory. Any thread may call this."""
    pixels = np.ascontiguousarray(pixels, np.uint8)
    rows, columns, channels = pixels.shape
    layout = QImage.Format.Format_RGBA8888 if channels == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, columns, rows, columns * channels, layout).copy()


def draw_picture(
    painter: QPainter, area: QRectF, picture: QPixmap | None, *, crop: bool = True
) -> QRectF:
    """Fill `area` with the picture, or fit it inside; a placeholder until it is ready."""
    brush = QBrush(QColor(colours().raised))
    if picture and not picture.isNull():
        ratios = (area.width() / picture.width(), area.height() / picture.height())
        scale = max(ratios) if crop else min(ratios)
        placed = QRectF(0, 0, picture.width() * scale, picture.height() * scale)
        placed.moveCenter(area.center())
        brush = QBrush(picture)
        brush.setTransform(QTransform(scale, 0, 0, scale, placed.x(), placed.y()))
        area = area.intersected(placed)
        if painter.paintEngine().type() != QPaintEngine.Type.Raster:  # SVG has no such brush
            shown = brush.transform().inverted()[0].mapRect(area)
            part = picture.copy(shown.toRect())
            painter.drawPixmap(area, part, QRectF(part.rect()))
            return area
    painter.save()
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush)
    painter.drawRoundedRect(area, 4, 4)
    painter.restore()
    return area


def draw_tile(painter: QPainter, area: QRectF, picture: QPixmap | None) -> None:
    """Draw a picture within a hairline, so that a white sky does not run into the page."""
    draw_picture(painter, area, picture)
    painter.save()
    painter.setPen(QColor(128, 128, 128, 90))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
    painter.restore()


class PixmapCache(QObject):
    """Makes pixmaps in the background, the latest request first. Repaint on `arrived`."""

    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        #: A photo's small pixels, for `make` functions to start from. Not for the GUI thread.
        self.pixels = functools.lru_cache(_DECODED_PHOTOS_KEPT)(thumbnail_pixels)
        self._kept: OrderedDict[Hashable, QPixmap] = OrderedDict()
        self._bytes = 0
        self._requests: OrderedDict[Hashable, Callable[[], Array]] = OrderedDict()
        self._taken: set[Hashable] = set()
        self._made: list[tuple[Hashable, QImage]] = []
        self._threads = 0
        self._lock = threading.Lock()
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_REPAINTS)
        self._timer.timeout.connect(self._collect)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def thumbnail(self, photo: Photo) -> QPixmap | None:
        return self.get(photo.pixels_key, functools.partial(self.pixels, photo))

    def large(self, photo: Photo) -> QPixmap | None:
        load = functools.partial(load_pixels, photo.file, _LARGE_SIDE, photo.orientation)
        return self.get(("large", photo.pixels_key), load)

    def get(self, key: Hashable, make: Callable[[], Array]) -> QPixmap | None:
        """Return the picture under `key`, or None until `make` has run on another thread."""
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        with self._lock:
            if key not in self._taken:
                self._requests[key] = make
                self._requests.move_to_end(key)
            if len(self._requests) > _REQUESTS_KEPT:
                self._requests.popitem(last=False)
            if self._requests and self._threads < _THREADS:
                self._threads += 1
                with large_stacks():
                    threading.Thread(target=self._serve, name="nmfexplorer-pictures").start()
        if not self._timer.isActive():
            self._timer.start()
        return None

    def close(self) -> None:
        with self._lock:
            self._requests.clear()
        self._kept.clear()
        self.pixels.cache_clear()

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not self._requests:
                    self._threads -= 1
                    return
                key, make = self._requests.popitem()
                self._taken.add(key)
            image = QImage()  # stays a placeholder if the photo has gone
            try:
                image = to_image(make()).convertToFormat(QImage.Format.Format_RGB32)
            except InputError:
                pass
            except Exception:
                _log.exception("A picture could not be made")
            with self._lock:
                self._made.append((key, image))

    def _collect(self) -> None:
        with self._lock:
            made, self._made = self._made, []
            self._taken.difference_update(key for key, _ in made)
            if not self._threads:
                self._timer.stop()
        for key, image in made:
            self._kept[key] = QPixmap.fromImage(image)
            self._bytes += 4 * image.width() * image.height()
        while self._bytes > _BYTES_KEPT and self._kept:
            _, dropped = self._kept.popitem(last=False)
            self._bytes -= 4 * dropped.width() * dropped.height()
        if made:
            self.arrived.emit()


def segment_picture(
    pictures: PixmapCache, photos: Sequence[Photo], segment: RankedSegment, size: int
) -> QPixmap | None:
    """Return a segment's picture at `size` logical pixels, or None until it is made.

    A segment that survives a refit keeps its picture.
    """
    photo = photos[segment.photo]
    size = round(size * QGuiApplication.primaryScreen().devicePixelRatio())
    key = "segment", photo.pixels_key, segment.box, segment.area, size
    return pictures.get(key, lambda: segment_tile(pictures.pixels(photo), segment, size))


def patch_picture(
    pictures: PixmapCache, photo: Photo, x: float, y: float, size: float
) -> QPixmap | None:
    """Return the square around a descriptor, whose place and size are fractions of the photo."""

    def cut() -> Array:
        pixels = pictures.pixels(photo)
        height, width = pixels.shape[:2]
        side = max(round(size * max(height, width)), _SMALLEST_PATCH)
        patch = cv2.getRectSubPix(pixels, (side, side), (x * width, y * height))
        return cv2.resize(patch, (_PATCH_PIXELS, _PATCH_PIXELS), interpolation=cv2.INTER_CUBIC)

    return pictures.get(("patch", photo.pixels_key, x, y, size), cut)

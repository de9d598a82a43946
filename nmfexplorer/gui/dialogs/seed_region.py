"""Drawing round something in a photo, to seed a basis from it."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QDialog, QWidget

from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.pictures import PixmapCache, draw_picture
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, label, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.arrays import Array

_MASK_SIDE = 256
_SHOWN_ACROSS = 1200
_LEAST_AREA = 0.001
_FULLEST_STROKE = 0.2  # of its box: an outline that encloses less is taken for a box's diagonal
_HINT = "Choose a photo. Drag round the thing, or across it for a box."


class Lasso(QWidget):
    """A photo on which a closed outline is drawn by dragging."""

    changed = Signal()

    def __init__(self, pictures: PixmapCache, photo: Photo) -> None:
        super().__init__()
        self._pictures, self._photo = pictures, photo
        self._points: list[tuple[float, float]] = []  # as fractions of the photo
        self.setAccessibleName("Photo to draw on")
        self.setCursor(Qt.CursorShape.CrossCursor)
        pictures.arrived.connect(self.update)

    def show_photo(self, photo: Photo) -> None:
        self._photo, self._points = photo, []
        self.update()
        self.changed.emit()

    @property
    def photo_area(self) -> QRectF:
        scale = min(self.width() / self._photo.width, self.height() / self._photo.height)
        area = QRectF(0, 0, self._photo.width * scale, self._photo.height * scale)
        area.moveCenter(QRectF(self.rect()).center())
        return area

    def region(self) -> Array:
        """Return the drawn region as a mask over the whole photo."""
        mask = np.zeros((_MASK_SIDE, _MASK_SIDE), np.uint8)
        if self._points:
            cv2.fillPoly(mask, [(np.array(self._points) * _MASK_SIDE).astype(np.int32)], (1,))
        return mask.view(bool)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._points = []
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area = self.photo_area
        point = event.position() - area.topLeft()
        x, y = np.clip([point.x() / area.width(), point.y() / area.height()], 0, 1).tolist()
        self._points.append((x, y))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        points = np.array(self._points, np.float32)
        (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        if cv2.contourArea(points) < _FULLEST_STROKE * (right - left) * (bottom - top):
            self._points = [(left, top), (right, top), (right, bottom), (left, bottom)]
        self.changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        photo, area = self._photo, self.photo_area
        picture = self._pictures.get(
            ("whole", photo.pixels_key),
            lambda: load_pixels(photo.file, _SHOWN_ACROSS, photo.orientation),
        )
        outline = QPolygonF(
            [area.topLeft() + QPointF(x * area.width(), y * area.height()) for x, y in self._points]
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_picture(painter, area, picture)
            painter.setBrush(QColor(255, 214, 64, 40))
            for colour, width in (("black", 4), ("#ffd640", 2)):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawPolygon(outline)


class SeedRegionDialog(QDialog):
    drawn = Signal(int, object)  # a photo, and a mask over it

    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Seed from a Region")
        self.resize(980, 620)
        self._photos, self._photo = session.photos, session.place.photo or 0
        self.grid = PhotoGrid(session.pictures, session.photos, cell_width=110)
        self.grid.setAccessibleName("Photos")
        self.grid.setFixedWidth(250)
        self.grid.set_items(range(len(session.photos)))
        self.lasso = Lasso(session.pictures, session.photos[self._photo])
        self.seed = button("Seed", "Add a basis of what is inside", self._seed, "primary")
        self.seed.setDefault(True)
        self.seed.setEnabled(False)
        cancel = button("Cancel", "Change nothing", self.reject)
        sides = row(self.grid, self.lasso)
        layout = column(sides, row(label(_HINT, "muted"), STRETCH, cancel, self.seed), margin=16)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.grid.picked.connect(self._show_photo)
        self.lasso.changed.connect(self._follow_outline)

    def open(self) -> None:
        super().open()
        self.grid.select_row(self._photo)

    def _show_photo(self, photo: int) -> None:
        self._photo = photo
        self.lasso.show_photo(self._photos[photo])

    def _follow_outline(self) -> None:
        self.seed.setEnabled(bool(self.lasso.region().mean() >= _LEAST_AREA))
        if self.seed.isEnabled():
            self.seed.setFocus()

    def _seed(self) -> None:
        self.drawn.emit(self._photo, self.lasso.region())
        self.accept()

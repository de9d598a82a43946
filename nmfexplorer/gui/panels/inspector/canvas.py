"""A photo that zooms with the wheel or + and −, pans by dragging, and lets a box be drawn."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from nmfexplorer.gui.kit.widgets import tooltip

_STEP = 1.25
_MOST_ZOOM = 24
_SMALLEST_BOX = 0.02


class Canvas(QGraphicsView):
    box_drawn = Signal(object)  # left, top, right and bottom, as fractions of the photo

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        self._box = QRectF()
        self.setScene(QGraphicsScene(self))
        self._item = self.scene().addPixmap(QPixmap())
        self._item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.setProperty("role", "canvas")
        self.setAccessibleName("Photo")
        self.setToolTip(tooltip("Scroll, or press + and −, to zoom. Drag to move."))
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.set_drawing(False)
        self.rubberBandChanged.connect(self._note_box)

    @property
    def picture(self) -> QPixmap:
        return self._item.pixmap()

    def show_image(self, image: QImage, *, keep_zoom: bool) -> None:
        self._item.setPixmap(QPixmap.fromImage(image))
        self.setSceneRect(self._item.boundingRect())
        self._zoom_to(self.zoom if keep_zoom else 1)

    def set_drawing(self, drawing: bool) -> None:
        modes = QGraphicsView.DragMode
        self.setDragMode(modes.RubberBandDrag if drawing else modes.ScrollHandDrag)
        if drawing:
            self.viewport().setCursor(Qt.CursorShape.CrossCursor)

    def sizeHint(self) -> QSize:
        return QSize(240, 180)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._zoom_to(self.zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_to(self.zoom * _STEP ** (event.angleDelta().y() / 120))
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factors = {"+": _STEP, "=": _STEP, "-": 1 / _STEP, "0": 0}
        if event.text() in factors:
            self._zoom_to(self.zoom * factors[event.text()])
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        whole = self.sceneRect()
        box, self._box = self._box.intersected(whole), QRectF()
        super().mouseReleaseEvent(event)
        if min(box.width(), box.height()) > _SMALLEST_BOX * whole.width():
            x, y = 1 / whole.width(), 1 / whole.height()
            self.box_drawn.emit((box.left() * x, box.top() * y, box.right() * x, box.bottom() * y))

    def _note_box(self, band: QRect) -> None:
        if not band.isNull():
            self._box = self.mapToScene(band).boundingRect()

    def _zoom_to(self, zoom: float) -> None:
        self.zoom = min(max(zoom, 1), _MOST_ZOOM)
        whole, room = self.sceneRect(), self.viewport().size()
        if not whole.isEmpty():
            scale = self.zoom * min(room.width() / whole.width(), room.height() / whole.height())
            self.setTransform(self.transform().fromScale(scale, scale))

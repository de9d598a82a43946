"""The collection as a zoomable map of thumbnails, selected by a box or a lasso."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.interpretation.prevalence import PRESENT
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.pictures import PixmapCache, draw_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import tooltip
from nmfexplorer.runtime.arrays import Array

ZOOM_STEP = 1.4

_SMALLEST_TILE, _SMALL_PICTURE, _LARGEST_TILE = 20, 96, 300  # in pixels
_MOST_TILES, _MOST_SHARP_TILES = 1500, 200  # more would not fit among the pictures kept
_PAN_STEP = 80
_CLICK_SLACK = 4  # pixels
_PHOTOS_FOR_A_LABEL, _SAMPLE = 15, 150
_WIDEST_LABEL, _LABEL_GAP, _MOST_LABELS = 160, 16, 80
_TINT = 70  # the opacity of a photo's colour over it, out of 255
_STRAIGHT = 0.2  # how far a drag may stray from a line, as a share of its length
_ARROWS = {
    Qt.Key.Key_Left: (1, 0),
    Qt.Key.Key_Right: (-1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class MapLabel(NamedTuple):
    text: str  # empty for a basis without a name
    suggested: bool
    colour: QColor | None = None  # also of its photos' frames


class PhotoMap(QWidget):
    """A map of thumbnails. Zoomed out, one photo represents each square block of cells."""

    picked = Signal(int)
    menu_wanted = Signal(object, QPoint)  # the photo under a right click, and where on the screen
    selection_changed = Signal()
    resized = Signal()

    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        super().__init__(accessibleName="Map of the photos")
        self._pictures, self._photos = pictures, photos
        self._cells: Array = np.zeros((len(photos), 2), int)
        self._shown: Array = np.zeros(len(photos), bool)
        self._selected: Array = np.zeros(len(photos), bool)
        self._blocks: dict[int, tuple[Array, Array, Array]] = {}
        self._weights: Array | None = None
        self._owners: Array = np.full(len(photos), -1)
        self._names_shown = True
        self._labels: Sequence[MapLabel] = ()
        self._anchors: dict[int, int] | None = None
        self._scale, self._origin = 1.0, QPointF()  # pixels a cell, and where cell 0, 0 is
        self._fitted = True
        self._trail: list[QPointF] = []
        self._pressed_at = QPointF()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        pictures.arrived.connect(self.update)

    def set_photos(self, cells: Array, shown: Array) -> None:
        """Place every photo at its column and row in `cells`. Those not `shown` are left blank."""
        moved, self._cells, self._blocks = cells is not self._cells, cells, {}
        self._anchors = None
        self._shown[:] = False
        self._shown[shown] = True
        if moved:
            self.fit()
        self.select(self._selected)

    def set_labels(
        self, labels: Sequence[MapLabel], owners: Array, weights: Array | None = None
    ) -> None:
        """Write each label where its photos gather, and frame those in any colour that it has.

        `owners` holds each photo's label, or -1. With `weights`, labels × photos, a label goes
        where the photos with most of it gather.
        """
        self._labels, self._owners, self._weights, self._anchors = labels, owners, weights, None
        self.update()

    def set_names_shown(self, shown: bool) -> None:
        self._names_shown = shown
        self.update()

    def label_areas(self) -> list[tuple[MapLabel, QRectF]]:
        """Return the labels that have room at this zoom: the user's names, then the heaviest."""
        if self._anchors is None:
            self._anchors = self._find_anchors()
        metrics = QFontMetrics(self._label_font())
        placed: list[tuple[MapLabel, QRectF]] = []
        for basis in sorted(self._anchors, key=lambda basis: self._labels[basis].suggested):
            label = self._labels[basis]
            length = metrics.horizontalAdvance(label.text) * (1.03 if label.suggested else 1.2)
            width = min(length + 14, _WIDEST_LABEL)
            area = QRectF(0, 0, width, metrics.height() + 2)
            area.moveCenter(self.centre_of(self._anchors[basis]))
            if area.intersects(self.rect()):
                area.moveLeft(min(max(area.left(), 0), self.width() - width))
            room = area.adjusted(-_LABEL_GAP, -_LABEL_GAP, _LABEL_GAP, _LABEL_GAP)
            if label.text and not any(room.intersects(other) for _, other in placed):
                placed.append((label, area))
        return placed

    def selected_items(self) -> list[int]:
        return np.flatnonzero(self._selected).tolist()

    def select(self, photos: Array) -> None:
        chosen = np.zeros_like(self._selected)
        chosen[photos] = True
        before, self._selected = self._selected, chosen & self._shown
        self.update()
        if (before != self._selected).any():
            self.selection_changed.emit()

    def centre_of(self, photo: int) -> QPointF:
        return self._origin + QPointF(*(self._cells[photo] + 0.5)) * self._scale

    def fit(self) -> None:
        self._scale, self._fitted = self._fitting_scale(), True
        extent = QPointF(*(self._cells.max(axis=0) + 1)) * self._scale
        self._origin = QRectF(self.rect()).center() - extent / 2
        self.update()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.rect()).center() if about is None else about
        scale = min(self._scale * factor, _LARGEST_TILE)
        if scale <= self._fitting_scale():
            self.fit()
            return
        self._origin = about + (self._origin - about) * (scale / self._scale)
        self._scale = scale
        self._pan(QPointF())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()
        self.resized.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().event(event)
        for photo in self._photo_at(QPointF(event.pos())).tolist():
            label = self._label_of(photo)
            text = f"{self._photos[photo].path}\n{label.text if label else ''}".strip()
            QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, self._selected)
            self._paint_lasso(painter)

    def figure(self, caption: str) -> Figure:
        """Return a figure of the part in sight, with nothing selected."""

        def paint(painter: QPainter, area: QRectF) -> None:
            painter.setClipRect(area)
            painter.translate(area.topLeft())
            self._paint(painter, np.zeros_like(self._selected))

        return Figure("map of the photos", caption, self.size().toSizeF(), paint)

    def _paint(self, painter: QPainter, selected: Array) -> None:
        span = self._span()
        side, (places, representatives, blocks) = span * self._scale, self._blocks_of(span)
        corners = places * side + (self._origin.x(), self._origin.y())
        in_sight = ((corners > -side) & (corners < (self.width(), self.height()))).all(axis=1)
        chosen = np.bincount(blocks, selected, len(places)) > 0
        gap, dimmed = max(side / 40, 0.75), 0.45 if chosen.any() else 1
        sharp = (
            side * self.devicePixelRatioF() > _SMALL_PICTURE and in_sight.sum() <= _MOST_SHARP_TILES
        )
        painter.setPen(QPen(QColor(colours().accent), 2))
        for block in np.flatnonzero(in_sight):
            x, y = corners[block].tolist()
            area = QRectF(x, y, side, side).adjusted(gap, gap, -gap, -gap)
            painter.setOpacity(1 if chosen[block] else dimmed)
            self._paint_tile(painter, area, representatives[block], bool(sharp))
            self._paint_colour(painter, area, representatives[block])
            if chosen[block]:
                painter.drawRect(area)
        painter.setOpacity(1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_labels(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._trail, self._pressed_at = [event.position()], event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._trail.append(event.position())
            self.update()
        elif self._trail:
            self._pan(event.position() - self._trail[-1])
            self._trail = [event.position()]

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        trail, self._trail = [*self._trail, event.position()], []
        if event.button() != Qt.MouseButton.LeftButton:
            moved = (event.position() - self._pressed_at).manhattanLength()
            if event.button() == Qt.MouseButton.RightButton and moved < _CLICK_SLACK:
                for photo in self._photo_at(event.position()).tolist():
                    self.menu_wanted.emit(photo, event.globalPosition().toPoint())
            return
        outline, box = QPolygonF(trail), _box(trail)
        kept = self._selected & bool(event.modifiers() & _ADDING)
        size = outline.boundingRect()
        if size.width() + size.height() >= QApplication.startDragDistance():
            self.select(kept | (self._inside(outline) if box is None else self._touched(box)))
            return
        clicked = self._photo_at(event.position())
        kept[clicked] ^= True
        self.select(kept)
        for photo in clicked.tolist():
            self.picked.emit(photo)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom(ZOOM_STEP**2, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if direction := _ARROWS.get(Qt.Key(event.key())):
            self._pan(QPointF(*direction) * _PAN_STEP)
        elif event.text() in ("+", "=", "-"):
            self.zoom(1 / ZOOM_STEP if event.text() == "-" else ZOOM_STEP)
        elif event.text() == "0":
            self.fit()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select(self._inside(QPolygonF(QRectF(self.rect()))))
        elif event.key() == Qt.Key.Key_Escape:
            self.select(np.zeros(0, int))
        else:
            super().keyPressEvent(event)

    def _fitting_scale(self) -> float:
        room = np.maximum((self.width(), self.height()), 1) / (self._cells.max(axis=0) + 1)
        return min(float(room.min()), _LARGEST_TILE / 2)

    def _pan(self, by: QPointF) -> None:
        """Scroll, keeping the middle of the view on the map."""
        middle = np.array([self.width(), self.height()]) / 2
        extent = (self._cells.max(axis=0) + 1) * self._scale
        wanted = self._origin + by
        self._origin = QPointF(*np.clip((wanted.x(), wanted.y()), middle - extent, middle))
        self._fitted = False
        self.update()

    def _span(self) -> int:
        """Return how many cells across a tile is."""
        least = max(_SMALLEST_TILE, math.sqrt(self.width() * self.height() / _MOST_TILES))
        return 2 ** max(math.ceil(math.log2(least / self._scale)), 0)

    def _blocks_of(self, span: int) -> tuple[Array, Array, Array]:
        """Return the place and the photo that stand for each block, and each photo's block."""
        if span not in self._blocks:
            order = np.argsort(~self._shown, kind="stable")
            places = self._cells // span
            keys = places[:, 0] * (places[:, 1].max() + 1) + places[:, 1]
            found, firsts = np.unique(keys[order], return_index=True)
            self._blocks[span] = places[order[firsts]], order[firsts], found.searchsorted(keys)
        return self._blocks[span]

    def _photo_at(self, point: QPointF) -> Array:
        """Return the photo under a point, as an array of one or none."""
        span = self._span()
        places, representatives, _ = self._blocks_of(span)
        offset = (point - self._origin) / (span * self._scale)
        return representatives[
            (places == np.floor([offset.x(), offset.y()])).all(axis=1)
            & self._shown[representatives]
        ]

    def _touched(self, box: QRectF) -> Array:
        """Return the photos of the tiles that a box touches, so that a level drag takes a row."""
        span = self._span()
        corners = [(each - self._origin).toTuple() for each in (box.topLeft(), box.bottomRight())]
        first, last = np.floor(np.array(corners) / (span * self._scale))
        return ((self._cells // span >= first) & (self._cells // span <= last)).all(axis=1)

    def _inside(self, outline: QPolygonF) -> Array:
        columns, rows = (self._cells.max(axis=0) + 1).tolist()
        stencil = QImage(columns, rows, QImage.Format.Format_RGB32)
        stencil.fill(Qt.GlobalColor.black)
        to_view = QTransform(self._scale, 0, 0, self._scale, self._origin.x(), self._origin.y())
        with QPainter(stencil) as painter:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(to_view.inverted()[0].map(outline), Qt.FillRule.WindingFill)
        filled = np.frombuffer(stencil.constBits(), np.uint8).reshape(rows, columns, 4)
        return filled[self._cells[:, 1], self._cells[:, 0], 1] > 0

    def _paint_tile(self, painter: QPainter, area: QRectF, photo: int, sharp: bool) -> None:
        if not self._shown[photo]:
            painter.fillRect(area, QColor(colours().raised))
        elif sharp:
            draw_picture(painter, area, self._pictures.thumbnail(self._photos[photo]))
        elif small := self._small_picture(self._photos[photo]):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(area, small, QRectF(small.rect()))
        else:
            painter.fillRect(area, QColor(colours().border))

    def _paint_colour(self, painter: QPainter, area: QRectF, photo: int) -> None:
        label = self._label_of(photo)
        if label and label.colour and self._shown[photo]:
            tint, width = QColor(label.colour), min(max(area.width() / 10, 2), 5)
            tint.setAlpha(_TINT if area.width() < _SMALL_PICTURE else 0)
            painter.save()
            painter.setPen(QPen(label.colour, width, j=Qt.PenJoinStyle.MiterJoin))
            painter.setBrush(tint)
            painter.drawRect(area.adjusted(width / 2, width / 2, -width / 2, -width / 2))
            painter.restore()

    def _label_of(self, photo: int) -> MapLabel | None:
        return self._labels[self._owners[photo]] if self._owners[photo] >= 0 else None

    def _label_font(self) -> QFont:
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        return font

    def _find_anchors(self) -> dict[int, int]:
        """Return for each label a photo in the thick of its photos, the largest groups first."""
        if self._weights is None:
            owners = np.where(self._shown, self._owners, -1)
            sizes = np.bincount(owners + 1)[1:]
            largest = np.argsort(-sizes, kind="stable")[:_MOST_LABELS].tolist()
            members = {label: np.flatnonzero(owners == label) for label in largest}
            members = {label: each[:: len(each) // _SAMPLE + 1] for label, each in members.items()}
        else:
            members = {
                label: _strongest(share, self._shown) for label, share in enumerate(self._weights)
            }
        return {label: _central(each, self._cells) for label, each in members.items() if len(each)}

    def _small_picture(self, photo: Photo) -> QPixmap | None:
        decode = self._pictures.pixels
        return self._pictures.get(("map", photo.pixels_key), lambda: _square(decode(photo)))

    def _paint_labels(self, painter: QPainter) -> None:
        painter.setFont(self._label_font())
        for (text, suggested, colour), area in self.label_areas() if self._names_shown else ():
            painter.setPen(QPen(colour, 2) if colour else QPen(QColor(colours().border)))
            painter.setBrush(QColor(colours().panel))
            painter.drawRoundedRect(area, 6, 6)
            inside = area.adjusted(7, 0, -3, 0)
            draw_text(painter, inside, text, colours().text, bold=not suggested, italic=suggested)

    def _paint_lasso(self, painter: QPainter) -> None:
        fill = QColor(colours().accent)
        fill.setAlpha(60)
        painter.setPen(QPen(QColor(colours().accent), 2))
        painter.setBrush(fill)
        if (box := _box(self._trail)) is None:
            painter.drawPolygon(QPolygonF(self._trail), Qt.FillRule.WindingFill)
        else:
            painter.drawRect(box)


def _box(trail: Sequence[QPointF]) -> QRectF | None:
    """Return the box between the ends of a straight drag, or None for a lasso."""
    if len(trail) < 2:
        return None
    offsets = np.array([(point - trail[0]).toTuple() for point in trail])
    across, down = offsets[-1]
    straying = np.abs(offsets @ (down, -across)).max()  # times the length
    straight = straying < _STRAIGHT * (across**2 + down**2)
    return QRectF(trail[0], trail[-1]).normalized() if straight else None


def _strongest(share: Array, shown: Array) -> Array:
    photos = np.flatnonzero(shown & (share >= PRESENT))
    return photos[np.argsort(-share[photos], kind="stable")[:_PHOTOS_FOR_A_LABEL]]


def _central(photos: Array, cells: Array) -> int:
    distances = np.linalg.norm(cells[photos, None] - cells[photos], axis=2)
    return int(photos[np.sqrt(distances).sum(axis=1).argmin()])


def _square(pixels: Array) -> Array:
    from PIL import Image, ImageOps

    return np.asarray(ImageOps.fit(Image.fromarray(pixels), (_SMALL_PICTURE, _SMALL_PICTURE)))

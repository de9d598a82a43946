"""The tree of bases as nested tiles, each with an area in proportion to its share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.pictures import PixmapCache, draw_tile, segment_picture
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.kit.widgets import tooltip

_GAP = 1.5
_SMALLEST_OPENED = 3.0  # in lines of text, each way
_PICTURE_SIDE = 112
_STEPS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}


@dataclass(frozen=True)
class Node:
    """A basis, with those of the level inside it."""

    identity: int
    number: int
    name: str
    colour: int  # of `series_colour`
    share: float  # of the level that the tree is drawn from
    segments: Sequence[RankedSegment]
    opening: str = ""
    children: tuple["Node", ...] = ()

    @property
    def description(self) -> str:
        share = f"{self.share:.1%}" if self.share >= 0.001 else "under 0.1%"
        inside = f", in {len(self.children)} {self.opening}" if self.children else ""
        return f"{self.number} {self.name}".strip() + f": {share} of the total weight{inside}"


class Tile(NamedTuple):
    node: Node
    area: QRectF
    is_frame: bool  # round its children, with its name above them
    path: str  # the names of the frames that it lies in


def divide(area: QRectF, weights: Sequence[float]) -> list[QRectF]:
    """Divide an area in proportion to descending weights, halving it across its longer side."""
    if len(weights) < 2:
        return [area] * len(weights)
    sums = np.cumsum(np.maximum(weights, 1e-9))
    count = int(np.abs(sums[:-1] - sums[-1] / 2).argmin()) + 1
    first, rest, share = QRectF(area), QRectF(area), sums[count - 1] / sums[-1]
    if area.width() > area.height():
        first.setWidth(area.width() * share)
        rest.setLeft(first.right())
    else:
        first.setHeight(area.height() * share)
        rest.setTop(first.bottom())
    return divide(first, weights[:count]) + divide(rest, weights[count:])


class Treemap(QWidget):
    opened = Signal(object)  # a Node

    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        super().__init__()
        self._pictures, self._photos = pictures, photos
        self.nodes: Sequence[Node] = ()
        self._current = 0  # among the tiles, for the keyboard
        self.setAccessibleName("Tree of bases")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        pictures.arrived.connect(self.update)

    def show_nodes(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.update()

    def tiles(self, area: QRectF | None = None) -> list[Tile]:
        """Return the tiles, each frame before those inside it."""
        return list(self._tiles(self.nodes, area or QRectF(self.rect()), ""))

    def tile_at(self, point: QPointF) -> Tile | None:
        return next((each for each in reversed(self.tiles()) if each.area.contains(point)), None)

    def figure(self, caption: str) -> Figure:
        return Figure("tree", caption, QSizeF(self.size()), self._paint)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (tile := self.tile_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tooltip(tile.path + tile.node.description), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (tile := self.tile_at(event.position())):
            self.opened.emit(tile.node)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        tiles, key = self.tiles(), Qt.Key(event.key())
        if tiles and key in _STEPS:
            self._current = (self._current + _STEPS[key]) % len(tiles)
            self.setAccessibleDescription(tiles[self._current].node.description)
            self.update()
        elif tiles and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit(tiles[self._current % len(tiles)].node)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, QRectF(self.rect()))
            if self.hasFocus() and (tiles := self.tiles()):
                painter.setPen(QPen(QColor(colours().accent), 2, Qt.PenStyle.DotLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(tiles[self._current % len(tiles)].area)

    def _tiles(self, nodes: Sequence[Node], area: QRectF, path: str) -> Iterator[Tile]:
        line, nodes = self.fontMetrics().height(), sorted(nodes, key=lambda node: -node.share)
        for node, room in zip(nodes, divide(area, [node.share for node in nodes]), strict=True):
            gap = min(_GAP / (2 if path else 1), room.width() / 4, room.height() / 4)
            room = room.adjusted(gap, gap, -gap, -gap)
            has_room = min(room.width(), room.height()) >= _SMALLEST_OPENED * line
            yield Tile(node, room, bool(node.children) and has_room, path)
            if node.children and has_room:
                inner = room.adjusted(_GAP, line, -_GAP, -_GAP)
                yield from self._tiles(node.children, inner, f"{path}{node.name or node.number} › ")

    def _paint(self, painter: QPainter, area: QRectF) -> None:
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        painter.setFont(font)
        for node, room, is_frame, _ in self.tiles(area):
            text = f"{node.number} {node.name}".strip()
            strip = QRectF(room.topLeft(), QSizeF(room.width(), self.fontMetrics().height()))
            if is_frame:
                tint = series_colour(node.colour)
                tint.setAlphaF(0.35)
                painter.fillRect(room, tint)
                draw_text(
                    painter, strip.adjusted(3, 0, 0, 0), f"{text}  ›", colours().text, bold=True
                )
                continue
            self._paint_segments(painter, room, node.segments)
            if min(room.width(), room.height()) >= 1.5 * strip.height():
                strip.setHeight(painter.fontMetrics().height())
                strip.moveBottom(room.bottom())
                painter.fillRect(strip, QColor(0, 0, 0, 150))
                label = (node.name or text) + "  ›" * bool(node.children)
                draw_text(painter, strip.adjusted(2, 0, 0, 0), label, "white")

    def _paint_segments(
        self, painter: QPainter, room: QRectF, segments: Sequence[RankedSegment]
    ) -> None:
        """Fill a tile with as many segments as fit at about their own size."""
        side = max(_PICTURE_SIDE, math.sqrt(room.width() * room.height() / max(len(segments), 1)))
        columns, rows = (max(int(each / side), 1) for each in (room.width(), room.height()))
        size = QSizeF(room.width() / columns, room.height() / rows)
        for place, segment in enumerate(segments[: rows * columns]):
            row, column = divmod(place, columns)
            corner = room.topLeft() + QPointF(column * size.width(), row * size.height())
            picture = segment_picture(self._pictures, self._photos, segment, _PICTURE_SIDE)
            draw_tile(painter, QRectF(corner, size), picture)

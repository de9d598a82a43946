"""A card for each basis: its name, a montage of its best segments and a line of statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Segment
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import PixmapCache, draw_picture, segment_picture
from nmfexplorer.gui.kit.theme import colours, series_colour

COLUMNS, ROWS = 4, 2
_PADDING = 8
_GAP = 3
_TILE_PIXELS = 112


@dataclass(frozen=True)
class Card:
    identity: int
    title: str
    badge: str  # what became of it in the last refit
    statistics: str
    segments: Sequence[Segment]
    photos: Sequence[int]  # shown whole, where there are no segments


class Cards(Grid[Card]):
    segment_picked = Signal(object, object)  # a card, and one of its segments

    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        self._photos = photos
        self.faded = False
        super().__init__(pictures, cell_width=340)
        self.setAccessibleName("Bases")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def cell_height(self, width: int) -> int:
        side = (width - 2 * _PADDING + _GAP) / COLUMNS
        return int(ROWS * side) + self._header + _PADDING - _GAP

    def describe(self, item: Card) -> str:
        return f"{item.title}: {item.statistics}\nClick the title to open it, or a segment."

    def tile_area(self, area: QRectF, number: int) -> QRectF:
        pitch = (area.width() - 2 * _PADDING + _GAP) / COLUMNS
        row, column = divmod(number, COLUMNS)
        x, y = area.x() + _PADDING + column * pitch, area.y() + self._header + row * pitch
        return QRectF(round(x), round(y), int(pitch - _GAP), int(pitch - _GAP))

    def paint_cell(self, painter: QPainter, area: QRectF, item: Card, selected: bool) -> None:
        draw_card(painter, area, selected)
        self._paint_header(painter, area, item)
        painter.setOpacity(0.6 if self.faded else 1)
        for number, segment in enumerate(item.segments[: COLUMNS * ROWS]):
            picture = segment_picture(self.pictures, self._photos, segment, _TILE_PIXELS)
            draw_picture(painter, self.tile_area(area, number), picture)
        for number, photo in enumerate(item.photos):
            picture = self.pictures.thumbnail(self._photos[photo])
            draw_picture(painter, self.tile_area(area, number), picture)

    def click(self, item: Card, area: QRectF, point: QPointF) -> None:
        for number, segment in enumerate(item.segments[: COLUMNS * ROWS]):
            if self.tile_area(area, number).contains(point):
                self.segment_picked.emit(item, segment)
                return
        self.opened.emit(item)

    @property
    def _header(self) -> int:
        return self.fontMetrics().height() + 14

    def _paint_header(self, painter: QPainter, area: QRectF, item: Card) -> None:
        line = QRectF(area.x() + _PADDING, area.y(), area.width() - 2 * _PADDING, self._header)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(series_colour(item.identity))
        painter.drawEllipse(QPointF(line.x() + 6, line.center().y()), 5, 5)
        line.setLeft(line.left() + 18)
        title = f"{item.title}  ›"
        wanted = self.fontMetrics().horizontalAdvance(title) * 1.2
        statistics = f"{item.badge} · {item.statistics}" if item.badge else item.statistics
        room = min(wanted, line.width() * 0.55)
        draw_text(
            painter, line.adjusted(0, 0, room - line.width(), 0), title, colours().text, bold=True
        )
        ink = colours().accent if item.badge else colours().muted
        draw_text(painter, line.adjusted(room + 6, 0, 0, 0), statistics, ink, right=True)

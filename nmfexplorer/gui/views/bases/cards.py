"""A card for each basis: its name and statistics, its best segments, and names on offer."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Segment
from nmfexplorer.gui.kit.chips import Chip, chip_height, draw_chip, place_chips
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
    suggested: bool  # whether the title holds a suggested name
    offers: Sequence[Chip]  # names that one click accepts
    badge: str  # what became of it in the last refit
    statistics: str
    segments: Sequence[Segment]
    photos: Sequence[int]  # shown whole, where there are no segments


class Cards(Grid[Card]):
    segment_picked = Signal(object, object)  # a card, and one of its segments
    name_picked = Signal(object, str)  # a card, and one of the names that it offers

    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        self._photos = photos
        self.faded = False
        self._offering = False
        super().__init__(pictures, cell_width=340)
        self.setAccessibleName("Bases")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_cards(self, cards: Sequence[Card], offering: bool) -> None:
        """With `offering`, every card has a line for names below its montage."""
        self.set_items(cards)
        if offering != self._offering:
            self._offering = offering
            self.fit_cells()

    def cell_height(self, width: int) -> int:
        side = (width - 2 * _PADDING + _GAP) / COLUMNS
        footer = chip_height(self.fontMetrics()) + _GAP if self._offering else 0
        return int(ROWS * side) + self._header + footer + _PADDING - _GAP

    def describe(self, item: Card) -> str:
        offer = "\nClick a word below them to make it the name." if item.offers else ""
        return f"{item.title}: {item.statistics}\nClick the title to open it, or a segment.{offer}"

    def offer_areas(self, area: QRectF, item: Card) -> list[tuple[Chip, QRectF]]:
        """As many of the names on offer as fit on their line."""
        line = area.adjusted(_PADDING, 0, -_PADDING, 0)
        line.setTop(area.bottom() - chip_height(self.fontMetrics()) - _GAP)
        places = place_chips(item.offers, self.fontMetrics(), line)
        return list(zip(item.offers, places, strict=False))

    def tile_area(self, area: QRectF, number: int) -> QRectF:
        pitch = (area.width() - 2 * _PADDING + _GAP) / COLUMNS
        row, column = divmod(number, COLUMNS)
        x, y = area.x() + _PADDING + column * pitch, area.y() + self._header + row * pitch
        return QRectF(round(x), round(y), int(pitch - _GAP), int(pitch - _GAP))

    def paint_cell(self, painter: QPainter, area: QRectF, item: Card, selected: bool) -> None:
        draw_card(painter, area, selected)
        self._paint_header(painter, area, item)
        for chip, place in self.offer_areas(area, item):
            draw_chip(painter, chip, place)
        painter.setOpacity(0.6 if self.faded else 1)
        for number, segment in enumerate(item.segments[: COLUMNS * ROWS]):
            picture = segment_picture(self.pictures, self._photos, segment, _TILE_PIXELS)
            draw_picture(painter, self.tile_area(area, number), picture)
        for number, photo in enumerate(item.photos):
            picture = self.pictures.thumbnail(self._photos[photo])
            draw_picture(painter, self.tile_area(area, number), picture)

    def click(self, item: Card, area: QRectF, point: QPointF) -> None:
        for chip, place in self.offer_areas(area, item):
            if place.contains(point):
                self.name_picked.emit(item, chip.word)
                return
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
        wanted = self.fontMetrics().horizontalAdvance(title) * (1.05 if item.suggested else 1.2)
        statistics = f"{item.badge} · {item.statistics}" if item.badge else item.statistics
        room = min(wanted, line.width() * 0.62)
        place = line.adjusted(0, 0, room - line.width(), 0)
        draw_text(
            painter, place, title, colours().text, bold=not item.suggested, italic=item.suggested
        )
        ink = colours().accent if item.badge else colours().muted
        draw_text(painter, line.adjusted(room + 6, 0, 0, 0), statistics, ink, right=True)

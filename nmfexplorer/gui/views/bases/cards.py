"""A card for each basis: its name and statistics, its segments, and names on offer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from PySide6.QtCore import QItemSelectionModel, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPainter

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.members import Members
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.chips import Chip, chip_height, draw_chip, place_chips
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import PixmapCache, draw_tile, segment_picture
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.views.bases.grids import draw_basis_picture, draw_tag
from nmfexplorer.runtime.arrays import Array

MOST_TILES = 8
_GAP = 3
_TILE_PIXELS = 112
_LEAST_WIDTH = 56
_WIDEST_OVERVIEW = 260
_SELECTING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class CardSize(NamedTuple):
    title: str
    width: int | None  # the least; None for the largest at which all cards fit
    columns: int
    rows: int
    detailed: bool  # with statistics, tagged segments and names on offer

    @property
    def padding(self) -> int:
        return 8 if self.detailed else 4


SIZES = {
    "large": CardSize("Large", 340, 4, 2, True),
    "medium": CardSize("Medium", 245, 3, 2, True),
    "small": CardSize("Small", 155, 2, 2, False),
    "overview": CardSize("Overview", None, 1, 1, False),
}


@dataclass(frozen=True)
class Card:
    identity: int
    colour: int  # of `series_colour`
    title: str
    suggested: bool  # whether the title holds a suggested name
    offers: Sequence[Chip]  # names that one click accepts
    badge: str  # how it was steered, or what became of it in the last refit
    statistics: str
    segments: Sequence[RankedSegment]
    photos: Sequence[int]  # shown whole, where there are no segments
    members: Members | None = None  # once the settled bases have been surveyed
    picture: Array | None = field(default=None, compare=False)  # of a basis of pixels


class Cards(Grid[Card]):
    segment_picked = Signal(object, object)  # a card, and one of its segments
    name_picked = Signal(object, str)  # a card, and one of the names that it offers

    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        self._photos = photos
        self.faded = False
        self.card_size = SIZES["overview"]
        self._offering = False
        super().__init__(pictures, cell_width=_LEAST_WIDTH)
        self.setAccessibleName("Bases")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)

    def show_cards(self, cards: Sequence[Card]) -> None:
        """Show these cards. The selection stays on its bases, wherever they go."""
        moved = [card.identity for card in cards] != [card.identity for card in self.items]
        selected = self.selected_identities()
        self.set_items(cards)
        self._offering = self.card_size.detailed and any(card.offers for card in cards)
        self.fit_cells()
        if moved:
            self.select_identities(selected)

    def selected_identities(self) -> list[int]:
        return [card.identity for card in self.selected_items()]

    def select_identities(self, identities: Collection[int], *, scroll: bool = False) -> None:
        rows = [row for row, card in enumerate(self.items) if card.identity in identities]
        selection, flags = self.selectionModel(), QItemSelectionModel.SelectionFlag
        selection.clearSelection()
        for row in rows:
            selection.select(self.model().index(row, 0), flags.Select)
        if rows and scroll:
            selection.setCurrentIndex(self.model().index(rows[0], 0), flags.NoUpdate)
            self.scrollTo(self.currentIndex())

    def fit_cells(self) -> None:
        self._least_width = self.card_size.width or self._width_to_fit_all()
        super().fit_cells()

    def cell_height(self, width: int) -> int:
        size = self.card_size
        side = (width - 2 * size.padding + _GAP) / size.columns
        footer = chip_height(self.fontMetrics()) + _GAP if self._offering else 0
        return int(size.rows * side) + self._header + footer + size.padding - _GAP

    def describe(self, item: Card) -> str:
        facts = " · ".join(filter(None, (item.badge, _mixture(item), item.statistics)))
        offer = " Click a word to make it the name." * bool(item.offers and self._offering)
        return (
            f"{item.title}: {facts}\nClick the title to open it, or a segment.{offer} "
            "Right-click to merge, split or pin it."
        )

    def offer_areas(self, area: QRectF, item: Card) -> list[tuple[Chip, QRectF]]:
        """Return as many of the names on offer as fit on their line, with their places."""
        if not self._offering:
            return []
        line = area.adjusted(self.card_size.padding, 0, -self.card_size.padding, 0)
        line.setTop(area.bottom() - chip_height(self.fontMetrics()) - _GAP)
        places = place_chips(item.offers, self.fontMetrics(), line)
        return list(zip(item.offers, places, strict=False))

    def tiles(self, item: Card) -> list[tuple[RankedSegment, str]]:
        """Return the segments that a card shows, each with its tag.

        The first row holds the best. The second holds typical ones and then weak ones.
        """
        size, members = self.card_size, item.members
        others: list[tuple[RankedSegment, str]] = []
        if members and size.rows > 1:
            weak = [(each, "weak") for each in members.weak[: size.columns // 2]]
            typical = members.typical[: size.columns - len(weak)]
            others = [(each, "typical") for each in typical] + weak
        room = self._tiles - len(others) - _first_tile(item)
        best = (members.best if members else item.segments)[:room]
        tags = ["best" if size.detailed and not place else "" for place in range(len(best))]
        return [*zip(best, tags, strict=True), *others]

    def tile_area(self, area: QRectF, number: int) -> QRectF:
        size = self.card_size
        pitch = (area.width() - 2 * size.padding + _GAP) / size.columns
        row, column = divmod(number, size.columns)
        x, y = area.x() + size.padding + column * pitch, area.y() + self._header + row * pitch
        return QRectF(round(x), round(y), int(pitch - _GAP), int(pitch - _GAP))

    def paint_cell(self, painter: QPainter, area: QRectF, item: Card, selected: bool) -> None:
        draw_card(painter, area, selected)
        self._paint_header(painter, area, item)
        for chip, place in self.offer_areas(area, item):
            draw_chip(painter, chip, place)
        painter.setOpacity(0.6 if self.faded else 1)
        if item.picture is not None:
            draw_basis_picture(painter, self.tile_area(area, 0), item.picture)
        for number, (segment, tag) in enumerate(self.tiles(item), _first_tile(item)):
            picture = segment_picture(self.pictures, self._photos, segment, _TILE_PIXELS)
            draw_tile(painter, tile := self.tile_area(area, number), picture)
            if tag:
                draw_tag(painter, tile, tag)
        for number, photo in enumerate(() if item.members else item.photos[: self._tiles]):
            picture = self.pictures.thumbnail(self._photos[photo])
            draw_tile(painter, self.tile_area(area, number), picture)
        if (remark := item.badge or _mixture(item)) and not self.card_size.detailed:
            draw_tag(painter, self.tile_area(area, 0), remark)

    def click(self, item: Card, area: QRectF, point: QPointF) -> None:
        if QGuiApplication.keyboardModifiers() & _SELECTING:
            return
        for chip, place in self.offer_areas(area, item):
            if place.contains(point):
                self.name_picked.emit(item, chip.word)
                return
        for number, (segment, _) in enumerate(self.tiles(item), _first_tile(item)):
            if self.tile_area(area, number).contains(point):
                self.segment_picked.emit(item, segment)
                return
        self.opened.emit(item)

    @property
    def _tiles(self) -> int:
        return self.card_size.columns * self.card_size.rows

    @property
    def _header(self) -> int:
        line = self.fontMetrics().height()
        return 2 * line + 10 if self.card_size.detailed else line + 6

    def _width_to_fit_all(self) -> int:
        room, margins = self.viewport().size(), 8
        for columns in range(1, room.width() // _LEAST_WIDTH + 1):
            width, rows = (room.width() - 2) // columns, -(-len(self.items) // columns)
            height = rows * (self.cell_height(width - margins) + margins)
            if width <= _WIDEST_OVERVIEW and height <= room.height():
                return width
        return _LEAST_WIDTH

    def _paint_header(self, painter: QPainter, area: QRectF, item: Card) -> None:
        size, metrics = self.card_size, self.fontMetrics()
        painter.save()
        if not size.width:  # room for a few more letters
            font = painter.font()
            font.setPointSizeF(font.pointSizeF() * 0.85)
            painter.setFont(font)
        line = area.adjusted(size.padding, size.padding / 2 + 1, -size.padding, 0)
        line.setHeight(metrics.height())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(series_colour(item.colour))
        painter.drawEllipse(QPointF(line.x() + 5, line.center().y()), 5, 5)
        title = f"{item.title}  ›" if size.detailed else item.title.removeprefix("Basis ")
        place, ink = line.adjusted(14, 0, 0, 0), colours().text
        bold = size.detailed and not item.suggested
        if size.detailed and (remark := " · ".join(filter(None, (item.badge, _mixture(item))))):
            draw_text(painter, line, remark, colours().accent, right=True)
            place.adjust(0, 0, -metrics.horizontalAdvance(remark) - 6, 0)
        draw_text(painter, place, title, ink, bold=bold, italic=item.suggested)
        if size.detailed:
            draw_text(painter, line.translated(0, line.height()), item.statistics, colours().muted)
        painter.restore()


def _first_tile(card: Card) -> int:
    """Return the place of the first segment, which follows any picture of the basis itself."""
    return 0 if card.picture is None else 1


def _mixture(card: Card) -> str:
    return "mixture" if card.members and card.members.is_mixture else ""

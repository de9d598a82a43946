"""The bases laid out so that those alike lie together, each joined to the one most like it."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QItemSelection, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen

from nmfexplorer.discovery.interpretation.likeness import Likeness
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.views.bases.cards import Card, Cards
from nmfexplorer.runtime.arrays import Array

_GAP = Card(-1, 0, "", False, (), "", "", (), ())
_FAINTEST_LINK = 0.1  # cosine
_THICKEST_LINK = 12
_INSET = 4  # leaves room for the links
_NEAREST_NAMED = 3


class LikenessMap(Cards):
    """A grid of cards with gaps, so it is selected and walked as they are."""

    _cards: Mapping[int, Card] = {}  # by basis
    _cells: Array | None = None
    _alike: Likeness | None = None
    _rows_of: Mapping[int, int] = {}  # basis → its row of the model

    def show_map(self, cards: Mapping[int, Card], cells: Array, alike: Likeness) -> None:
        self._cards, self._cells, self._alike = cards, cells, alike
        self.fit_cells()

    def selected_identities(self) -> list[int]:
        return [card.identity for card in self.selected_items() if card is not _GAP]

    def fit_cells(self) -> None:
        if self._cells is None:
            return
        room, (columns, rows) = self.viewport().size(), (self._cells.max(axis=0) + 1).tolist()
        width = max((room.width() - 2) // columns, 1)
        stride = (room.width() - 2) // width  # at which the view wraps
        self._rows_of = {b: int(self._cells[b] @ (1, stride)) for b in self._cards}
        placed = {row: self._cards[basis] for basis, row in self._rows_of.items()}
        cards, selected = (
            [placed.get(n, _GAP) for n in range(stride * rows)],
            self.selected_identities(),
        )
        moved = [card.identity for card in cards] != [card.identity for card in self.items]
        self.set_items(cards)
        self.setGridSize(QSize(width, max(room.height() // rows, self._header + 32)))
        if moved:
            self.select_identities(selected)

    def cell_area(self, row: int) -> QRectF:
        return super().cell_area(row).adjusted(_INSET, _INSET, -_INSET, -_INSET)

    def tile_area(self, area: QRectF, number: int) -> QRectF:
        return area.adjusted(3, self._header, -3, -3)

    def describe(self, item: Card) -> str:
        basis = next((b for b, card in self._cards.items() if card is item), None)
        if basis is None or self._alike is None:
            return ""
        nearest = [b for b in self._alike.nearest(basis, len(self._cards)) if b in self._cards]
        lines = [
            f"{self._alike.cosines[basis, other]:.2f} with {self._cards[other].title}"
            for other in nearest[:_NEAREST_NAMED]
        ]
        return "\n".join([f"{item.title}. Its cosine is", *lines]) if lines else item.title

    def paint_cell(self, painter: QPainter, area: QRectF, item: Card, selected: bool) -> None:
        if item is not _GAP:
            super().paint_cell(painter, area, item, selected)

    def click(self, item: Card, area: QRectF, point: QPointF) -> None:
        if item is not _GAP:
            super().click(item, area, point)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the links under the cards, but those of a selected basis over them."""
        selected = self.selected_identities()
        with QPainter(self.viewport()) as painter:
            self._paint_links(painter, self._cards, 1)
        super().paintEvent(event)
        chosen = [basis for basis, card in self._cards.items() if card.identity in selected]
        with QPainter(self.viewport()) as painter:
            self._paint_links(painter, chosen, _NEAREST_NAMED)

    def figure(self, caption: str) -> Figure:
        whole = QRectF()
        for row in self._rows_of.values():
            whole |= self.cell_area(row)

        def paint(painter: QPainter, area: QRectF) -> None:
            painter.translate(area.topLeft() - whole.topLeft())
            self._paint_links(painter, self._cards, 1)
            for basis, row in self._rows_of.items():
                self.paint_cell(painter, self.cell_area(row), self._cards[basis], selected=False)

        legend = "A line joins each basis to the one most like it."
        return Figure("map of the bases", f"{legend} {caption}", whole.size(), paint)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.repaint_cells()

    def _paint_links(self, painter: QPainter, bases: Iterable[int], count: int) -> None:
        if self._alike is None:
            return
        centres = {basis: self.cell_area(row).center() for basis, row in self._rows_of.items()}
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for basis in bases:
            for other in self._alike.nearest(basis, count):
                cosine = self._alike.cosines[basis, other]
                if other in centres and cosine >= _FAINTEST_LINK:
                    pen = QPen(QColor(colours().accent), _THICKEST_LINK * cosine)
                    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                    painter.setPen(pen)
                    painter.drawLine(centres[basis], centres[other])

"""The photos that were found, each with why it was, over its keywords or set of duplicates."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nmfexplorer.gui.kit.grid import PhotoGrid, draw_text
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.searching import SearchResult
from nmfexplorer.session.values import Match

_BADGES = {
    Match.KEYWORD: "✓ keyword",
    Match.PATH: "✓ file name",
    Match.BASIS: "◆ basis",
    Match.LOOK: "≈ look-alike",
    Match.WEAK: "weaker",
}
_WEAK_OPACITY = 0.6


class Thumbnails(PhotoGrid):
    def __init__(self, session: QtSession) -> None:
        self._session = session
        self._found: SearchResult | None = None
        super().__init__(session.pictures, session.photos, self._words_under, cell_width=155)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setAccessibleName("Photos")

    def show_found(self, found: SearchResult) -> None:
        before, self._found = self._found, found
        if (photos := found.photos + found.weaker) != self.items:
            self.clearSelection()
            if before and before.asked.query != found.asked.query:
                self.scrollToTop()
            self.set_items(photos)
        self.repaint_cells()

    def selectAll(self) -> None:
        """The good matches alone, so that tagging them all leaves out the rest."""
        if self._found and self._found.photos:
            ends = (self.model().index(row, 0) for row in (0, len(self._found.photos) - 1))
            flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.selectionModel().select(QItemSelection(*ends), flag)

    def badge(self, photo: int) -> str:
        """Why the photo was found. Empty in a search that only keywords and paths answer."""
        found = self._found
        if not found or not found.matches.graded:
            return ""
        if found.weaker[:1] == [photo]:
            return "Good matches end" if found.photos else "No good match"
        return _BADGES.get(Match(found.matches.kinds[photo]), "")

    def describe(self, item: int) -> str:
        return f"{super().describe(item)}\n{self.badge(item)}".strip()

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        kind = Match(self._found.matches.kinds[item]) if self._found else Match.KEYWORD
        badge = self.badge(item)
        painter.setOpacity(_WEAK_OPACITY if badge and kind is Match.WEAK and not selected else 1)
        super().paint_cell(painter, area, item, selected)
        painter.setOpacity(1)
        if badge:
            _draw_badge(painter, area, badge, kind)
        if self._found and (group := self._found.groups.get(item)):
            painter.fillRect(
                QRectF(area.x() - 4, area.y() - 2, area.width() + 8, 5), series_colour(group)
            )

    def _words_under(self, position: int) -> str:
        session, photo = self._session, self._session.photos[position]
        name = photo.path.rpartition("/")[2]
        if self._found and (group := self._found.groups.get(position)):
            return f"Set {group} · {name} · {photo.width} × {photo.height}"
        if keywords := session.keywords(position):
            return ", ".join(keywords)
        suggested = session.suggested(position, session.suggestions.result)
        return " ".join(f"?{word}" for word, _ in suggested) or name


def _draw_badge(painter: QPainter, area: QRectF, text: str, kind: Match) -> None:
    """Filled for what is written down, outlined for a guess, and barred where good matches end."""
    palette, metrics = colours(), painter.fontMetrics()
    width = min(metrics.horizontalAdvance(text) + 14, area.width() - 8)
    place = QRectF(area.x() + 4, area.y() + 4, width, metrics.height() + 2)
    fill, ink, line = palette.panel, palette.muted, Qt.PenStyle.NoPen
    if kind is Match.LOOK:
        ink, line = palette.accent, Qt.PenStyle.DashLine
    elif kind is not Match.WEAK:
        fill, ink = palette.accent, palette.on_accent
    elif text != _BADGES[kind]:
        fill, ink = palette.text, palette.panel
        painter.fillRect(QRectF(area.x() - 4, area.y(), 5, area.height()), QColor(fill))
    painter.setBrush(QColor(fill))
    painter.setPen(QPen(QColor(ink), 1, line))
    painter.drawRoundedRect(place, 6, 6)
    draw_text(painter, place.adjusted(6, 0, -4, 0), text, ink)

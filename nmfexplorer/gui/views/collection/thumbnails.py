"""The photos that were found, each over its keywords or its group of duplicates."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.theme import series_colour
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.searching import SearchResult


class Thumbnails(PhotoGrid):
    def __init__(self, session: QtSession) -> None:
        self._session = session
        self._found: SearchResult | None = None
        super().__init__(session.pictures, session.photos, self._words_under, cell_width=155)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setAccessibleName("Photos")

    def show_found(self, found: SearchResult) -> None:
        before, self._found = self._found, found
        if before is None or before.photos != found.photos:
            self.clearSelection()
            if before and before.asked.query != found.asked.query:
                self.scrollToTop()
            self.set_items(found.photos)
        self.repaint_cells()

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        super().paint_cell(painter, area, item, selected)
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

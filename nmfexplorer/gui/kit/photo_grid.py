"""Thumbnails of photos, which are given by their positions in the collection."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from nmfexplorer.collection.model import Photo
from nmfexplorer.gui.kit.grid import Grid, draw_text
from nmfexplorer.gui.kit.pictures import Pictures, draw_picture
from nmfexplorer.gui.kit.theme import colours

_ASPECT = 0.72


class PhotoGrid(Grid[int]):
    def __init__(
        self,
        pictures: Pictures,
        photos: Sequence[Photo],
        caption: Callable[[int], str] | None = None,
        cell_width: int = 170,
    ) -> None:
        self._photos = photos
        self._caption = caption
        super().__init__(pictures, cell_width)

    def cell_height(self, width: int) -> int:
        return int(width * _ASPECT) + (self.fontMetrics().height() + 4 if self._caption else 0)

    def describe(self, item: int) -> str:
        return f"{self._photos[item].path}\n{self._caption(item) if self._caption else ''}".strip()

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        if selected:
            painter.setPen(QPen(QColor(colours().accent), 2))
            painter.setBrush(QColor(colours().selection))
            painter.drawRoundedRect(area.adjusted(-2.5, -2.5, 2.5, 2.5), 6, 6)
            painter.setBrush(Qt.BrushStyle.NoBrush)
        picture = QRectF(area.x(), area.y(), area.width(), int(area.width() * _ASPECT))
        draw_picture(painter, picture, self.pictures.thumbnail(self._photos[item]))
        if self._caption:
            below = area.adjusted(2, picture.height() + 2, -2, 0)
            draw_text(painter, below, self._caption(item), colours().muted)

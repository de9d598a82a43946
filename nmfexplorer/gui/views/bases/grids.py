"""The grids of an opened basis: its segments, and its visual terms as patches."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap, QResizeEvent

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.members import Members
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import (
    PixmapCache,
    draw_picture,
    draw_tile,
    patch_picture,
    segment_picture,
    to_image,
)
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.bases.discovery import BasisTerm

_TILE_PIXELS = 160
_PATCHES = 6
_PADDING = 8


def draw_tag(painter: QPainter, picture: QRectF, text: str) -> None:
    """Draw a few characters in the top left corner of a picture, legibly on any background."""
    painter.save()
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * 0.8)
    painter.setFont(font)
    metrics = painter.fontMetrics()
    tag = QRectF(picture.x(), picture.y(), metrics.horizontalAdvance(text) + 7, metrics.height())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 160))
    painter.drawRoundedRect(tag, 4, 4)
    painter.setPen(QColor("white"))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def draw_basis_picture(painter: QPainter, area: QRectF, picture: Array) -> None:
    """Draw the whole of a basis of pixels."""
    draw_picture(painter, area, QPixmap.fromImage(to_image(picture)), crop=False)


class SegmentGrid(Grid[RankedSegment]):
    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        self._photos = photos
        self._best: Sequence[RankedSegment] = ()
        self._members: Members | None = None
        self._tags: dict[RankedSegment, str] = {}
        super().__init__(pictures, cell_width=130)

    def show_segments(self, best: Sequence[RankedSegment], members: Members | None) -> None:
        """Show a row of the best segments, a row each of typical and weak ones, and the rest."""
        self._best, self._members = best, members
        across = max(self.viewport().width() // max(self.gridSize().width(), 1), 1)
        typical, weak = (members.typical[:across], members.weak[:across]) if members else ((), ())
        self._tags = {segment: f"best {number}" for number, segment in enumerate(best, 1)}
        self._tags |= dict.fromkeys(typical, "typical") | dict.fromkeys(weak, "weak")
        self.set_items([*best[:across], *typical, *weak, *best[across:]])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.show_segments(self._best, self._members)

    def cell_height(self, width: int) -> int:
        return width

    def describe(self, item: RankedSegment) -> str:
        path, tag = self._photos[item.photo].path, self._tags.get(item, "")
        if tag in ("typical", "weak"):
            return f"{path}\nA {tag} member. The basis accounts for {item.score:.0%} of it."
        return f"{path}\nNumber {tag.removeprefix('best ')}, with a score of {item.score:.2f}"

    def paint_cell(
        self, painter: QPainter, area: QRectF, item: RankedSegment, selected: bool
    ) -> None:
        if selected:
            draw_card(painter, area.adjusted(-3, -3, 3, 3), selected)
        draw_tile(painter, area, segment_picture(self.pictures, self._photos, item, _TILE_PIXELS))
        if item in self._tags:  # a figure's may have been replaced
            draw_tag(painter, area, self._tags[item])


class TermGrid(Grid[BasisTerm]):
    photo_picked = Signal(int)

    def __init__(self, pictures: PixmapCache, photos: Sequence[Photo]) -> None:
        self._photos = photos
        super().__init__(pictures, cell_width=340)

    def cell_height(self, width: int) -> int:
        return (width - 2 * _PADDING) // _PATCHES + self.fontMetrics().height() + 2 * _PADDING

    def describe(self, item: BasisTerm) -> str:
        return f"Visual term {item.number + 1}: patches of different photos that count as the same"

    def paint_cell(self, painter: QPainter, area: QRectF, item: BasisTerm, selected: bool) -> None:
        draw_card(painter, area, selected)
        line = area.adjusted(_PADDING, 4, -_PADDING, 0)
        line.setHeight(self.fontMetrics().height() + 2)
        draw_text(painter, line, f"Term {item.number + 1}", colours().text)
        draw_text(painter, line, f"{item.share:.1%} of the basis", colours().muted, right=True)
        for number, (photo, *place) in enumerate(item.examples):
            picture = patch_picture(self.pictures, self._photos[photo], *place)
            draw_picture(painter, self._patch_area(area, number), picture)

    def click(self, item: BasisTerm, area: QRectF, point: QPointF) -> None:
        for number, (photo, *_) in enumerate(item.examples):
            if self._patch_area(area, number).contains(point):
                self.photo_picked.emit(photo)

    def _patch_area(self, area: QRectF, number: int) -> QRectF:
        pitch = (area.width() - 2 * _PADDING + 3) // _PATCHES
        top = area.bottom() - _PADDING - pitch + 3
        return QRectF(area.x() + _PADDING + number * pitch, top, pitch - 3, pitch - 3)

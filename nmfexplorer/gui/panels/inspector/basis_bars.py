"""The bases in a photo, and what they leave unexplained, each with a bar for its share."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from nmfexplorer.discovery.members import PhotoShares
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.grid import Grid, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture, segment_picture
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.state.session import QtSession

_BASES_LISTED = 6
_LEAST_SHARE = 0.03


@dataclass(frozen=True)
class Bar:
    identity: int | None  # None for what no basis explains
    colour: int
    title: str
    suggested: bool  # whether the title holds a suggested name
    share: float
    example: RankedSegment | None


class BasisBars(Grid[Bar]):
    def __init__(self, session: QtSession) -> None:
        self._session = session
        super().__init__(session.pictures, cell_width=10_000)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_shares(self, shares: PhotoShares | None) -> None:
        """Show the largest shares, which are of the bases on screen."""
        tracker = self._session.bases.tracker
        listed = list(enumerate(shares.bases.tolist())) if shares else []
        listed = sorted(listed, key=lambda each: -each[1])[:_BASES_LISTED]
        bars = [
            Bar(
                tracker.identities[basis],
                tracker.colours[basis],
                self._session.basis_title(basis),
                self._session.name_is_suggested(basis),
                share,
                next(iter(tracker.discovery.ranking[basis]), None),
            )
            for basis, share in listed
            if tracker and share >= _LEAST_SHARE
        ]
        if shares and shares.unexplained >= _LEAST_SHARE:
            bars.append(Bar(None, 0, "Unexplained", False, shares.unexplained, None))
            bars.sort(key=lambda bar: -bar.share)
        self.set_items(bars)
        self.clearSelection()
        self.fit_cells()
        self.setFixedHeight(len(bars) * self.gridSize().height() + 2)

    def cell_height(self, width: int) -> int:
        return self.fontMetrics().height() + 12

    def describe(self, item: Bar) -> str:
        if item.identity is None:
            return f"{item.share:.0%} of the photo is like none of the bases. Click to see where."
        return f"{item.title}: {item.share:.0%}. Click to open it and see where it is."

    def paint_cell(self, painter: QPainter, area: QRectF, item: Bar, selected: bool) -> None:
        side = area.height()
        if item.example:
            picture = segment_picture(self.pictures, self._session.photos, item.example, 64)
            draw_picture(painter, QRectF(area.x(), area.y(), side, side), picture)
        elif item.identity is None:
            painter.setPen(QColor(colours().muted))
            painter.drawText(
                QRectF(area.x(), area.y(), side, side), Qt.AlignmentFlag.AlignCenter, "?"
            )
        text = area.adjusted(side + 8, 0, 0, -10)
        ink = colours().accent if selected else colours().text
        draw_text(painter, text.adjusted(0, 0, -40, 0), item.title, ink, italic=item.suggested)
        draw_text(painter, text, f"{item.share:.0%}", colours().muted, right=True)
        painter.setPen(Qt.PenStyle.NoPen)
        fill = colours().muted if item.identity is None else series_colour(item.colour)
        for colour, share in ((colours().raised, 1), (fill, item.share)):
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(
                QRectF(text.x(), area.bottom() - 7, text.width() * share, 5), 2, 2
            )

"""The doubtful labels, each with a button to mend it and one to keep it."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from nmfexplorer.audits.model import Doubt
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.panels.photo_menu import view_photo
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.session.keywords import keyword_edits

_CELL_WIDTH, _ASPECT, _PADDING = 250, 0.62, 8
_KEEP = "Keep"


class DoubtGrid(Grid[Doubt]):
    """Once one is answered the cards stay in place, so that a second click cannot hit another."""

    def __init__(self, session: QtSession) -> None:
        self._session = session
        self.can_mend = False  # not if the labels are the names of folders
        self.answered = False
        super().__init__(session.pictures, _CELL_WIDTH)
        self.setAccessibleName("Doubtful labels, the likeliest first")
        self.opened.connect(lambda doubt: view_photo(session, doubt.photo))

    def cell_height(self, width: int) -> int:
        return int(width * _ASPECT) + 3 * self._line + 3 * _PADDING

    def describe(self, item: Doubt) -> str:
        keys = "\nM mends it, and K keeps it." if self.can_mend else ""
        return f"{self._session.photos[item.photo].path}\n{item.describe()}.{keys}"

    def buttons(self, area: QRectF) -> tuple[QRectF, QRectF]:
        """Return where a card's buttons to mend and to keep lie."""
        height = self._line + _PADDING
        strip = area.adjusted(_PADDING, area.height() - height - _PADDING, -_PADDING, -_PADDING)
        keep = self.fontMetrics().horizontalAdvance(_KEEP) + 2 * _PADDING + 2
        return strip.adjusted(0, 0, -keep - 4, 0), strip.adjusted(strip.width() - keep, 0, 0, 0)

    def paint_cell(self, painter: QPainter, area: QRectF, item: Doubt, selected: bool) -> None:
        palette, photo, caption = colours(), self._session.photos[item.photo], self._session.caption
        draw_card(painter, area, selected)
        picture = QRectF(area.x() + 4, area.y() + 4, area.width() - 8, area.width() * _ASPECT)
        draw_picture(painter, picture, self.pictures.thumbnail(photo), crop=False)
        line = QRectF(
            area.x() + _PADDING, picture.bottom(), area.width() - 2 * _PADDING, self._line
        )
        draw_text(painter, line, photo.path, palette.muted, elide=Qt.TextElideMode.ElideMiddle)
        line.translate(0, self._line)
        if outcome := self._outcome(item):
            draw_text(painter, line, outcome, palette.text)
            return
        draw_text(painter, line, f"? {caption(item.keyword)}", palette.missed, bold=True)
        if self.can_mend:
            mend = f"Change to {caption(item.instead)}" if item.instead else "Remove"
            for place, text in zip(self.buttons(area), (mend, _KEEP), strict=True):
                draw_card(painter, place, selected=False)
                draw_text(painter, place.adjusted(_PADDING, 0, -4, 0), text, palette.accent)
        elif item.instead:
            line.translate(0, self._line)
            draw_text(painter, line, f"Looks more like {item.instead}", palette.text)

    def click(self, item: Doubt, area: QRectF, point: QPointF) -> None:
        for place, is_right in zip(self.buttons(area), (False, True), strict=True):
            if place.contains(point):
                self._answer(item, is_right)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_M, Qt.Key.Key_K):
            for item in self.selected_items():
                self._answer(item, is_right=event.key() == Qt.Key.Key_K)
        else:
            super().keyPressEvent(event)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 2

    def _outcome(self, doubt: Doubt) -> str:
        """Return what has become of a doubt, or "" if it is open."""
        session, word = self._session, fold(doubt.keyword)
        if not self.can_mend:
            return ""
        if (session.photos[doubt.photo].digest, word) in session.edits.checked:
            return f"Kept as {session.caption(doubt.keyword)}"
        keywords = session.keywords(doubt.photo)
        if word in map(fold, keywords):
            return ""
        return f"Now: {', '.join(map(session.caption, keywords)) or 'no keyword'}"

    def _answer(self, doubt: Doubt, is_right: bool) -> None:
        if not self.can_mend or self._outcome(doubt):
            return
        self.answered = True
        name = self._session.photos[doubt.photo].path
        if is_right:
            kept = [(doubt.photo, doubt.keyword, True)]
            keyword_edits.review(self._session, f"Keep “{doubt.keyword}” on {name}", kept, True)
        else:
            instead = [doubt.instead] if doubt.instead else []
            self._session.tag([doubt.photo], add=instead, remove=[doubt.keyword])
        self.repaint_cells()

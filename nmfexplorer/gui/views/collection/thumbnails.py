"""The photos that were found, each with why it was, over its keywords or set of duplicates."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QPointF,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QDrag,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
)

from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.collection.model import Photo
from nmfexplorer.gui.kit.boxes import Boxes, draw_box
from nmfexplorer.gui.kit.chips import Chip, draw_chip, place_chips
from nmfexplorer.gui.kit.grid import PhotoGrid, draw_text
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.panels.keyword_chips import answer_chip, tag_and_say
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.collection.keyword_tree import KeywordTreeView
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.matching import Match
from nmfexplorer.session.bases.word_regions import Box
from nmfexplorer.session.search.photo_search import SearchResult

_BADGES = {
    Match.KEYWORD: "✓ keyword",
    Match.DATE: "✓ date",
    Match.PATH: "✓ file name",
    Match.BASIS: "◆ basis",
    Match.LOOK: "≈ look-alike",
    Match.WEAK: "weaker",
}
_UNEXPLAINED = "unexplained"
_WEAK_OPACITY = 0.6
_DRAGGED_WIDTH = 64
_LEAST_FOR_GUESSES = 24  # pixels


class Thumbnails(PhotoGrid):
    """The grid of photos.

    Under the pointer, a photo's best suggestions get buttons. Photos and keywords can be dragged
    between here and the keyword tree.
    """

    typing_wanted = Signal()

    def __init__(self, session: QtSession) -> None:
        self._session = session
        self._found: SearchResult | None = None
        #: For each photo, while they are sorted by it.
        self.unexplained: Array | None = None
        self._hovered: int | None = None
        self._answering = False  # from a press on a button to its release
        super().__init__(session.pictures, session.photos, self._name, cell_width=155)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setAccessibleName("Photos")
        self.boxes: Boxes[int] = Boxes(session.task(self), self)
        self.boxes.arrived.connect(self.repaint_cells)
        self.setMouseTracking(True)
        self.setDragDropMode(self.DragDropMode.DragDrop)

    def show_found(self, found: SearchResult) -> None:
        before, self._found = self._found, found
        if found is not before:
            photos_box = partial(_box, found, self._session.photos)
            self.boxes.use(photos_box if found.descriptions else None)
        if (photos := found.photos + found.weaker) != self.items:
            self.clearSelection()
            if before and _question(before) != _question(found):
                self.scrollToTop()
            self.set_items(photos)
        self.repaint_cells()

    @property
    def suggestions(self) -> Suggestions | None:
        """The suggestions of a `?word` search, which may hold a new word, or else the latest."""
        searched = self._found.catalogue.suggestions if self._found else None
        return searched or self._session.suggestions.result

    def selectAll(self) -> None:
        """Select only the good matches, so that tagging them all leaves out the rest."""
        if self._found and self._found.photos:
            ends = (self.model().index(row, 0) for row in (0, len(self._found.photos) - 1))
            flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.selectionModel().select(QItemSelection(*ends), flag)

    def badge(self, photo: int) -> str:
        """Return why the photo was found, or "" in a search that only keywords and paths answer."""
        found = self._found
        if self.unexplained is not None and not (found and photo in found.weaker[:1]):
            return f"{self.unexplained[photo]:.0%} {_UNEXPLAINED}"
        if not found or not found.matches.graded:
            return ""
        if found.weaker[:1] == [photo]:
            return "Good matches end" if found.photos else "No good match"
        return _BADGES.get(Match(found.matches.kinds[photo]), "")

    def describe(self, item: int) -> str:
        words = [*self._session.keywords(item), *(f"?{c.word}" for c in self._suggested(item))]
        lines = self._session.photos[item].path, ", ".join(words), self.badge(item)
        return "\n".join(filter(None, lines))

    def chips(self, item: int, area: QRectF) -> list[tuple[Chip, QRectF]]:
        """Return the suggestions that take the place of a caption at `area`, with their places."""
        chips = self._suggested(item)
        return list(zip(chips, place_chips(chips, self.fontMetrics(), area), strict=False))

    def cell_height(self, width: int) -> int:
        return super().cell_height(width) + self.fontMetrics().height()

    def paint_photo(self, painter: QPainter, area: QRectF, item: int) -> QRectF:
        placed = super().paint_photo(painter, area, item)
        kind = Match(self._found.matches.kinds[item]) if self._found else Match.KEYWORD
        painter.save()
        painter.setOpacity(1)
        if badge := self.badge(item):
            _draw_badge(painter, area, badge, kind)
        if kind < Match.WEAK:  # over the badge, which must not hide a small match
            draw_box(painter, placed, self.boxes.of(item))
        painter.restore()
        return placed

    def caption_area(self, area: QRectF) -> QRectF:
        """Return the line of keywords, which lies above that of the file's name."""
        return super().caption_area(area).adjusted(0, 0, 0, -self.fontMetrics().height())

    def paint_caption(self, painter: QPainter, area: QRectF, item: int) -> None:
        """Draw keywords plainly, guesses in italics after a question mark, and then the name."""
        palette, line = colours(), area.adjusted(2, 0, -2, 0)
        below = QRectF(line.x(), line.bottom() - 2, line.width(), self.fontMetrics().height())
        draw_text(
            painter, below, self._name(item), palette.muted, elide=Qt.TextElideMode.ElideMiddle
        )
        if item == self._hovered and (chips := self.chips(item, area)):
            for chip, place in chips:
                draw_chip(painter, chip, place)
            return
        if keywords := self.keywords_line(item):
            draw_text(painter, line, keywords, palette.text)
            line.setLeft(line.left() + self.fontMetrics().horizontalAdvance(f"{keywords} "))
        if line.width() > _LEAST_FOR_GUESSES:
            guesses = " ".join(f"?{chip.caption}" for chip in self._suggested(item))
            draw_text(painter, line, guesses, palette.accent, italic=True)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(None)
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._photo_at(event.position()))
        if not self._answering:
            super().mouseMoveEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        self._answering = plain and self._answer_at(event.position()) is not None
        if not self._answering:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._answer_at(event.position()) is None:
            super().mouseDoubleClickEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        answering, self._answering = self._answering, False
        if not answering:
            super().mouseReleaseEvent(event)
        elif answer := self._answer_at(event.position()):
            answer_chip(self._session, *answer)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.typing_wanted.emit()
        elif event.key() == Qt.Key.Key_Space and not event.modifiers():
            if self.currentIndex().isValid():
                self.opened.emit(self.items[self.currentIndex().row()])
        else:
            super().keyPressEvent(event)

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag = QDrag(self)
        drag.setMimeData(data := QMimeData())
        data.setData("application/x-nmfexplorer-selection", b"")  # the tree asks for it
        current = self.viewport().grab(self.visualRect(self.currentIndex()))
        drag.setPixmap(current.scaledToWidth(_DRAGGED_WIDTH))
        drag.exec(Qt.DropAction.CopyAction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(isinstance(event.source(), KeywordTreeView))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(self._photo_at(event.position()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        """Tag the photo under the pointer, and the whole selection if it is part of that."""
        tree, photo = event.source(), self._photo_at(event.position())
        if isinstance(tree, KeywordTreeView) and photo is not None:
            selected = self.selected_items()
            event.accept()
            tag_and_say(
                self._session, selected if photo in selected else [photo], [tree.word], True
            )

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        kind = Match(self._found.matches.kinds[item]) if self._found else Match.KEYWORD
        badge = self.badge(item)
        painter.setOpacity(_WEAK_OPACITY if badge and kind is Match.WEAK and not selected else 1)
        super().paint_cell(painter, area, item, selected)
        painter.setOpacity(1)
        if self._found and (group := self._found.groups.get(item)):
            painter.fillRect(
                QRectF(area.x() - 4, area.y() - 2, area.width() + 8, 5), series_colour(group)
            )

    def keywords_line(self, photo: int) -> str:
        return ", ".join(map(self._session.caption, self._session.keywords(photo)))

    def _name(self, position: int) -> str:
        photo = self._session.photos[position]
        name = photo.path.rpartition("/")[2]
        if self._found and (group := self._found.groups.get(position)):
            return f"Set {group} · {name} · {photo.width} × {photo.height}"
        return name

    def _suggested(self, photo: int) -> list[Chip]:
        """Return a photo's suggestions, first those that the search asks about."""
        session, text = self._session, fold(self._found.asked.query.text if self._found else "")
        words = [word for word, _ in session.suggested(photo, self.suggestions, steady=True)]
        words.sort(key=lambda word: f"?{word.leaf.key}" not in text and word.key not in text)
        return [Chip(w, "suggested", caption=session.caption(w), photos=(photo,)) for w in words]

    def _hover(self, photo: int | None) -> None:
        if photo != self._hovered:
            self._hovered = photo
            self.repaint_cells()

    def _photo_at(self, point: QPointF) -> int | None:
        row = self.indexAt(point.toPoint()).row()
        return self.items[row] if row >= 0 else None

    def _answer_at(self, point: QPointF) -> tuple[Chip, bool] | None:
        if (photo := self._photo_at(point)) is None or photo != self._hovered:
            return None
        area = self.caption_area(self.cell_area(self.indexAt(point.toPoint()).row()))
        answers = ((chip, chip.answer_at(place, point)) for chip, place in self.chips(photo, area))
        return next(((chip, fits) for chip, fits in answers if fits is not None), None)


def _box(
    found: SearchResult, photos: Sequence[Photo], position: int, progress: Progress
) -> Box | None:
    return found.boxes((photos[position],), progress)[0]


def _question(found: SearchResult) -> object:
    asked = found.asked
    return asked.query, asked.order, asked.example, asked.box


def _draw_badge(painter: QPainter, area: QRectF, text: str, kind: Match) -> None:
    """Filled for what is written down, outlined for a guess, and barred where good matches end."""
    palette, metrics = colours(), painter.fontMetrics()
    width = min(metrics.horizontalAdvance(text) + 14, area.width() - 8)
    place = QRectF(area.x() + 4, area.y() + 4, width, metrics.height() + 2)
    fill, ink, line = palette.panel, palette.muted, Qt.PenStyle.NoPen
    if text.endswith(_UNEXPLAINED):
        ink = palette.text
    elif kind is Match.LOOK:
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

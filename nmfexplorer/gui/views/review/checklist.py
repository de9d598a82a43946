"""One photo's keywords, each ticked or crossed from the keyboard."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import PixmapCache
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.keywords.keyword import fold

_ONE_COLUMN = 10_000
_DIGITS = "123456789"


@dataclass(frozen=True)
class Line:
    word: str
    ticked: bool
    note: str
    answered: bool = False  # before this review


def verdict_mark(ticked: bool, answered: bool) -> tuple[str, str]:
    """Return a mark and its colour. An open question gets an empty box, and only a "no" a cross."""
    if ticked:
        return "✓", colours().right
    return ("✗", colours().wrong) if answered else ("☐", colours().muted)


class Checklist(Grid[Line]):
    confirmed = Signal()
    skipped = Signal()
    went_back = Signal()
    typed = Signal(str)
    pointed = Signal(str)  # at a word, by the pointer or the keys

    def __init__(self, pictures: PixmapCache, caption: Callable[[str], str]) -> None:
        super().__init__(pictures, _ONE_COLUMN)
        self._caption = caption
        self.setAccessibleName("Keywords for this photo")
        self.setFlow(self.Flow.TopToBottom)
        self.setWrapping(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.touched = False
        self.setMouseTracking(True)
        self.entered.connect(lambda index: self.pointed.emit(self.items[index.row()].word))

    def start(self, lines: list[Line]) -> None:
        self.set_items(lines)
        self.clearSelection()
        self.scrollToTop()
        self.touched = False

    def words(self, ticked: bool) -> list[str]:
        return [line.word for line in self.items if line.ticked == ticked]

    def add(self, words: Iterable[str]) -> None:
        lines = {fold(line.word): line for line in self.items}
        for word in words:
            lines[fold(word)] = replace(
                lines.get(fold(word), Line(word, True, "typed")), ticked=True
            )
        self._change(list(lines.values()))

    def cell_height(self, width: int) -> int:
        return self.fontMetrics().height() + 10

    def describe(self, item: Line) -> str:
        return f"{item.word}: {'keep' if item.ticked else 'reject'}"

    def paint_cell(self, painter: QPainter, area: QRectF, item: Line, selected: bool) -> None:
        palette, area = colours(), area.adjusted(-2, -2, 2, 2)
        draw_card(painter, area, selected)
        number = self.items.index(item)
        draw_text(painter, area.adjusted(10, 0, 0, 0), _DIGITS[number : number + 1], palette.muted)
        mark, ink = verdict_mark(item.ticked, item.answered)
        draw_text(painter, area.adjusted(28, 0, 0, 0), mark, ink, bold=True)
        ink = palette.text if item.ticked else palette.muted
        caption = self._caption(item.word)
        draw_text(painter, area.adjusted(50, 0, -70, 0), caption, ink, bold=item.ticked)
        draw_text(painter, area.adjusted(0, 0, -10, 0), item.note, palette.muted, right=True)

    def click(self, item: Line, area: QRectF, point: QPointF) -> None:
        self._toggle(self.items.index(item))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        text = event.text()
        match event.key():
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                if not event.isAutoRepeat():  # a held key must not answer photos unseen
                    self.confirmed.emit()
            case Qt.Key.Key_Right:
                self.skipped.emit()
            case Qt.Key.Key_Left:
                self.went_back.emit()
            case Qt.Key.Key_Space:
                self._toggle(self.currentIndex().row())
            case Qt.Key.Key_0:
                self._toggle_all()
            case _ if text and text in _DIGITS:
                self._toggle(_DIGITS.index(text))
            case _ if text and text.isprintable():
                self.typed.emit(text)
            case _:
                super().keyPressEvent(event)

    def _toggle(self, row: int) -> None:
        if 0 <= row < len(self.items):
            self.pointed.emit(self.items[row].word)
        lines = enumerate(self.items)
        self._change([replace(line, ticked=line.ticked != (n == row)) for n, line in lines])

    def _toggle_all(self) -> None:
        """The open questions alone, so that crossing them does not remove the photo's place."""
        ticked = not any(line.ticked for line in self.items if not line.answered)
        self._change(
            [each if each.answered else replace(each, ticked=ticked) for each in self.items]
        )

    def _change(self, lines: list[Line]) -> None:
        self.touched = True
        self.set_items(lines)

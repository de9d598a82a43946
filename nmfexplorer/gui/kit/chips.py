"""Keywords as chips. Their kinds differ by symbol as well as by colour."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import tooltip

SYMBOLS = {"plain": "", "suggested": "? ", "right": "✓ ", "wrong": "✗ ", "missed": "○ "}
_PADDING = 7
_GAP = 4


@dataclass(frozen=True)
class Chip:
    word: str
    kind: str = "plain"  # a key of SYMBOLS
    note: str = ""  # after the word: a confidence, say
    tip: str = ""

    @property
    def text(self) -> str:
        return f"{SYMBOLS[self.kind]}{self.word} {self.note}".rstrip()


def chip_height(metrics: QFontMetrics) -> int:
    return metrics.height() + 4 + _GAP


def place_chips(chips: Sequence[Chip], metrics: QFontMetrics, area: QRectF) -> list[QRectF]:
    """Where each chip goes, line by line, for as many as fit in `area`."""
    places, x, y = [], area.left(), area.top()
    for chip in chips:
        width = min(metrics.horizontalAdvance(chip.text) + 2 * _PADDING + 2, area.width())
        if x + width > area.right() + 0.5:
            x, y = area.left(), y + chip_height(metrics)
        if y + chip_height(metrics) - _GAP > area.bottom():
            break
        places.append(QRectF(x, y, width, chip_height(metrics) - _GAP))
        x += width + _GAP
    return places


def draw_chip(painter: QPainter, chip: Chip, place: QRectF, *, focused: bool = False) -> None:
    palette = colours()
    inks = {"right": palette.right, "wrong": palette.wrong, "missed": palette.missed}
    ink = QColor((inks | {"suggested": palette.accent}).get(chip.kind, palette.text))
    fill = QColor(ink)
    fill.setAlpha(28)
    outlined = chip.kind in ("suggested", "missed")
    painter.setBrush(Qt.BrushStyle.NoBrush if outlined else fill)
    if focused:
        painter.setPen(QPen(ink, 1.5))
    else:
        painter.setPen(QPen(ink, 1, Qt.PenStyle.DashLine if outlined else Qt.PenStyle.NoPen))
    painter.drawRoundedRect(place.adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
    draw_text(painter, place.adjusted(_PADDING, 0, 1 - _PADDING, 0), chip.text, ink)


class Chips(QWidget):
    """A wrapping line of chips; click one, or use the arrow keys and Enter."""

    clicked = Signal(object)  # the Chip

    def __init__(self) -> None:
        super().__init__()
        self.chips: Sequence[Chip] = ()
        self._current = 0
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_chips(self, chips: Sequence[Chip]) -> None:
        self.chips, self._current = chips, 0
        self.setAccessibleName(", ".join(chip.text for chip in chips))
        self.updateGeometry()
        self.update()

    def places(self, width: int | None = None) -> list[QRectF]:
        return place_chips(self.chips, self.fontMetrics(), QRectF(0, 0, width or self.width(), 1e6))

    def heightForWidth(self, width: int) -> int:
        return int(self.places(width)[-1].bottom()) + 1 if self.chips else 0

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(200))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, (chip, place) in enumerate(zip(self.chips, self.places(), strict=True)):
                draw_chip(painter, chip, place, focused=self.hasFocus() and number == self._current)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (chip := self._chip_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tooltip(chip.tip or chip.text), self)
            return True
        return super().event(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if chip := self._chip_at(event.position()):
            self.clicked.emit(chip)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.chips and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self._current = (self._current + step) % len(self.chips)
            self.update()
        elif self.chips and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self.clicked.emit(self.chips[self._current])
        else:
            super().keyPressEvent(event)

    def _chip_at(self, point: QPointF) -> Chip | None:
        pairs = zip(self.chips, self.places(), strict=True)
        return next((chip for chip, place in pairs if place.contains(point)), None)

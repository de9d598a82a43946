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
_BUTTON = 19  # the width of a suggestion's ✓, and of its ✗
_ANSWER_KEYS = {Qt.Key.Key_Plus: True, Qt.Key.Key_Minus: False, Qt.Key.Key_Delete: False}


@dataclass(frozen=True)
class Chip:
    word: str
    kind: str = "plain"  # a key of SYMBOLS
    note: str = ""  # after the word: a confidence, say
    tip: str = ""
    caption: str = ""  # shown in place of the word: see `QtSession.caption`
    photos: tuple[int, ...] = ()  # those for which it can be accepted, rejected or removed

    @property
    def has_buttons(self) -> bool:
        """Whether it ends in ✓ and ✗."""
        return self.kind == "suggested" and bool(self.photos)

    def answer_at(self, place: QRectF, point: QPointF) -> bool | None:
        """Return True if `point` is on the ✓ of a chip at `place`, False on its ✗, or else None."""
        if not (self.has_buttons and place.contains(point)):
            return None
        return {0: False, 1: True}.get(int((place.right() - point.x()) // _BUTTON))

    @property
    def text(self) -> str:
        return f"{SYMBOLS[self.kind]}{self.caption or self.word} {self.note}".rstrip()


def chip_height(metrics: QFontMetrics) -> int:
    return metrics.height() + 4 + _GAP


def place_chips(chips: Sequence[Chip], metrics: QFontMetrics, area: QRectF) -> list[QRectF]:
    """Return where each chip goes, line by line, for as many as fit in `area`."""
    places, x, y = [], area.left(), area.top()
    for chip in chips:
        margins = _PADDING + (2 * _BUTTON if chip.has_buttons else _PADDING) + 2
        width = min(metrics.horizontalAdvance(chip.text) + margins, area.width())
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
    end = 2 * _BUTTON if chip.has_buttons else _PADDING - 1
    draw_text(painter, place.adjusted(_PADDING, 0, -end, 0), chip.text, ink)
    if chip.has_buttons:
        painter.setPen(QColor(palette.muted))  # in red and green they would look like a verdict
        for number, mark in enumerate("✗✓", 1):
            area = QRectF(place.right() - number * _BUTTON, place.y(), _BUTTON, place.height())
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, mark)


class Chips(QWidget):
    """A wrapping line of chips; click one, or use the arrow keys and Enter.

    On a chip with photos, + accepts, and − or Delete rejects.
    """

    clicked = Signal(object)  # the Chip
    answered = Signal(object, bool)  # the Chip, and whether it was accepted

    def __init__(self) -> None:
        super().__init__()
        self.chips: Sequence[Chip] = ()
        self._current = 0
        self._pressed: Chip | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def current(self) -> Chip | None:
        """The one that the keys act on."""
        return self.chips[self._current] if self.chips else None

    def set_chips(self, chips: Sequence[Chip]) -> None:
        self.chips, self._current = chips, max(min(self._current, len(chips) - 1), 0)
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
        if isinstance(event, QHelpEvent) and (chip := self.chip_at(QPointF(event.pos()))):
            tips = {True: "Accept (+)", False: "Reject (−)", None: chip.tip}
            tip = tips[self._answer_at(QPointF(event.pos()))]
            QToolTip.showText(event.globalPos(), tooltip(f"{chip.word}\n{tip}".strip()), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        self._pressed = self.chip_at(event.position()) if left else None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignore the second click, since another chip may by then lie under the pointer."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        chip = self.chip_at(event.position())
        if not (chip and pressed and chip.word == pressed.word):
            return
        if (fits := self._answer_at(event.position())) is None:
            self.clicked.emit(chip)
        else:
            self.answered.emit(chip, fits)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.chips and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self._current = (self._current + step) % len(self.chips)
            self.update()
        elif self.chips and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Space):
            self.clicked.emit(self.current)
        elif self.current and self.current.photos and event.key() in _ANSWER_KEYS:
            if not event.isAutoRepeat():
                self.answered.emit(self.current, _ANSWER_KEYS[Qt.Key(event.key())])
        else:
            super().keyPressEvent(event)

    def chip_at(self, point: QPointF) -> Chip | None:
        pairs = zip(self.chips, self.places(), strict=True)
        return next((chip for chip, place in pairs if place.contains(point)), None)

    def _answer_at(self, point: QPointF) -> bool | None:
        pairs = zip(self.chips, self.places(), strict=True)
        answers = (chip.answer_at(place, point) for chip, place in pairs)
        return next((each for each in answers if each is not None), None)

"""A slider with its number box and, for an optional value, a tick box."""

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSlider, QWidget

from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import STRETCH, column, label, row, tooltip

_HANDLE = 14  # its width in the style sheet


class _Mark(QWidget):
    """A labelled pointer below a slider."""

    def __init__(self) -> None:
        super().__init__()
        self.fraction: float | None = None
        self.text = ""
        self.setFixedHeight(self.fontMetrics().height() + 3)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.fraction is None:
            return
        x = _HANDLE / 2 + self.fraction * (self.width() - _HANDLE)
        on_left = self.fraction > 0.5
        left, right = (0, x - _HANDLE / 2) if on_left else (x + _HANDLE / 2, self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours().text))
            painter.drawPolygon([QPointF(x, 0), QPointF(x - 4, 9), QPointF(x + 4, 9)])
            area = QRectF(left, 0, right - left, self.fontMetrics().height())
            draw_text(painter, area, self.text, colours().muted, right=on_left)


class SliderBox(QWidget):
    """A slider with a number box.

    `edited` fires only for the user's own changes, with None when the value is switched off.
    """

    edited = Signal(object)

    def __init__(
        self,
        title: str,
        tip: str,
        limits: tuple[float, float],
        start: float,
        *,
        step: float = 1,
        optional: bool = False,
    ) -> None:
        super().__init__()
        self._step = step
        self.tick = QCheckBox(title) if optional else None
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(title)
        self.box = QDoubleSpinBox(singleStep=step)
        self.box.setAccessibleName(title)
        self.box.setKeyboardTracking(False)
        self.box.setDecimals(0 if step == 1 else 2)
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000") + 32)
        self.setToolTip(tooltip(tip))
        top = row(self.tick or label(title), STRETCH, self.box)
        self.mark = _Mark()
        self._column = column(top, self.slider, self.mark, spacing=2)
        self.setLayout(self._column)
        self.set_limits(*limits)
        self.set_value(start)
        self.slider.valueChanged.connect(self._slid)
        self.box.valueChanged.connect(self._edit)
        if self.tick:
            self.tick.clicked.connect(self._ticked)

    @property
    def value(self) -> float | None:
        if self.tick and not self.tick.isChecked():
            return None
        return round(self.box.value()) if self._step == 1 else round(self.box.value(), 2)

    def add_caption(self, text: str) -> None:
        self._column.addWidget(label(text, "muted", wrap=True))

    def set_mark(self, value: float | None, text: str = "", tip: str = "") -> None:
        """Point at a value on the slider. With None the mark is blank, but keeps its room."""
        low, high = self.slider.minimum(), self.slider.maximum()
        self.mark.fraction = None if value is None else (value / self._step - low) / (high - low)
        self.mark.text = text
        self.mark.setAccessibleName(text)
        self.mark.setToolTip(tooltip(tip))
        self.mark.show()
        self.mark.update()

    def set_limits(self, low: float, high: float, typed_high: float | None = None) -> None:
        """Set the slider's ends. The number box may go on past them to `typed_high`."""
        with QSignalBlocker(self.slider), QSignalBlocker(self.box):
            self.slider.setRange(round(low / self._step), round(high / self._step))
            self.slider.setPageStep(max(self.slider.maximum() // 20, 1))
            self.box.setRange(low, typed_high or high)

    def set_value(self, value: float | None) -> None:
        if value is not None:
            with QSignalBlocker(self.slider), QSignalBlocker(self.box):
                self.slider.setValue(round(value / self._step))
                self.box.setValue(value)
        if self.tick:
            self.tick.setChecked(value is not None)
        if bool(self.slider.property("off")) != (value is None):
            for part in (self.slider, self.box):
                part.setProperty("off", value is None)
                part.style().polish(part)

    def _slid(self, position: int) -> None:
        self._edit(position * self._step)

    def _ticked(self, on: bool) -> None:
        self._edit(self.box.value() if on else None)

    def _edit(self, value: float | None) -> None:
        self.set_value(value)
        self.edited.emit(self.value)

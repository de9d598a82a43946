"""A slider with its number box and, for an optional value, a tick box."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QSlider, QWidget

from nmfexplorer.gui.kit.widgets import STRETCH, column, label, row, tooltip


class SliderBox(QWidget):
    """`edited` fires only for the user's own changes, with None when the value is switched off."""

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
        self._column = column(top, self.slider, spacing=2)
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

    def set_limits(self, low: float, high: float, typed_high: float | None = None) -> None:
        """The number box may go on to `typed_high`, past the slider's end."""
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

"""The key to a heat map: its colours, with the values at both ends."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.pictures import to_image
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import tooltip
from nmfexplorer.runtime.arrays import Array

_BAR_HEIGHT = 8
_GAP = 8
_HOTTEST = 230  # of inferno's 255 steps; the last are nearly white


def heat_colours(strength: Array) -> Array:
    """RGB bytes for a 2-D array of values from 0 to 1. Any thread may call this."""
    steps = (np.clip(strength, 0, 1) * _HOTTEST).astype(np.uint8)
    return np.ascontiguousarray(cv2.applyColorMap(steps, cv2.COLORMAP_INFERNO)[..., ::-1])


def draw_colour_bar(
    painter: QPainter, area: QRectF, low: str, high: str, title: str, ramp: Array | None = None
) -> None:
    """Draw in a figure what a `ColourBar` shows on screen."""
    strip = heat_colours(np.linspace(0, 1, 256)[None]) if ramp is None else ramp[None]
    painter.drawImage(QRectF(area.x(), area.y(), area.width(), _BAR_HEIGHT), to_image(strip))
    measure, ink = painter.fontMetrics().horizontalAdvance, colours().muted
    line = area.adjusted(0, _BAR_HEIGHT + 2, 0, 0)
    between = line.adjusted(measure(low) + _GAP, 0, -measure(high) - _GAP, 0)
    between.adjust(max((between.width() - measure(title)) / 2 - 1, 0), 0, 0, 0)
    draw_text(painter, line, low, ink)
    draw_text(painter, between, title, ink)
    draw_text(painter, line, high, ink, right=True)


class ColourBar(QWidget):
    """A strip of colours, above its lowest value, what it measures and its highest value."""

    def __init__(self) -> None:
        super().__init__()
        self.low = self.title = self.high = ""
        self._ramp: Array | None = None
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def set_scale(self, low: str, high: str, title: str = "", ramp: Array | None = None) -> None:
        """Set the labels and the `ramp`: n × 3 RGB bytes from low to high.

        By default it is `heat_colours`.
        """
        self.low, self.high, self.title, self._ramp = low, high, title, ramp
        description = f"{title or 'Colour scale'}: from {low} to {high}"
        self.setAccessibleName(description)
        self.setToolTip(tooltip(description))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(200, _BAR_HEIGHT + self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_colour_bar(
                painter, QRectF(self.rect()), self.low, self.high, self.title, self._ramp
            )

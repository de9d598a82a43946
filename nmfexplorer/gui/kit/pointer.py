"""Whether the user is about to click on something, so that it should not change just now."""

import time

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

_MILLISECONDS_BETWEEN_LOOKS = 100
_SECONDS_AT_REST = 2.0
_STEADY = "steady"


def keep_steady(*widgets: QWidget) -> None:
    """Hold back unrequested results while the pointer moves over these or their children.

    For a line edit, they wait while it holds text that has not been entered.
    """
    for widget in widgets:
        widget.setProperty(_STEADY, True)


class Pointer(QObject):
    """A watch on whether the pointer is moving.

    It looks now and then, since a filter on every event would slow the whole window.
    """

    rested = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._where, self._moved = QPoint(), -_SECONDS_AT_REST
        self._wanted = self._was_busy = False
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self._look)

    def watch(self, wanted: bool) -> None:
        """Start watching, or stop once the pointer has rested. It is never busy unless watched."""
        self._wanted = wanted
        if wanted and not self._timer.isActive():
            self._where = QCursor.pos()
            self._timer.start()

    @property
    def busy(self) -> bool:
        if not self._timer.isActive():
            return False
        if (where := QCursor.pos()) != self._where:
            self._where, self._moved = where, time.monotonic()
        typing = QApplication.focusWidget()
        busy = isinstance(typing, QLineEdit) and typing.isModified() and typing.property(_STEADY)
        busy = busy or QApplication.activePopupWidget() is not None
        pressed = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        if not busy and (pressed or time.monotonic() - self._moved < _SECONDS_AT_REST):
            busy = _is_steady(QApplication.widgetAt(where))
        self._was_busy |= busy
        return busy

    def _look(self) -> None:
        if self.busy:
            return
        if not self._wanted:
            self._timer.stop()
        if self._was_busy:
            self._was_busy = False
            self.rested.emit()


def _is_steady(widget: QWidget | None) -> bool:
    while widget is not None and not widget.property(_STEADY):
        widget = widget.parentWidget()
    return widget is not None

"""Boxes round where words lie in photos, found off the GUI thread for the photos that are drawn."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.word_regions import Box
from nmfexplorer.session.stages import Request

Item = TypeVar("Item", bound=Hashable)

_LINES = (QColor(0, 0, 0, 150), 4), (QColor(255, 214, 64), 2)  # so it shows on any photo


class Boxes(QObject, Generic[Item]):
    """Remembers a box for each item that has been asked about. Repaint on `arrived`."""

    arrived = Signal()

    def __init__(self, task: Task[dict[Item, Box | None]], parent: QObject) -> None:
        super().__init__(parent)
        self._task = task
        self._find: Callable[[Item, Progress], Box | None] | None = None
        self._known: dict[Item, Box | None] = {}
        self._wanted: dict[Item, None] = {}
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._ask)
        task.finished.connect(self._take)

    def use(self, find: Callable[[Item, Progress], Box | None] | None) -> None:
        """Forget all boxes, and find them with this function from now on."""
        self._find, self._known, self._wanted = find, {}, {}
        self._task.clear()

    def of(self, item: Item) -> Box | None:
        """Return the item's box, or None if it has none or it is still being found."""
        if self._find and item not in self._known:
            self._wanted[item] = None
            self._timer.start()
        return self._known.get(item)

    def _ask(self) -> None:
        wanted, self._wanted = tuple(self._wanted), {}
        if self._find and wanted and not self._task.running:  # a repaint asks again for the rest
            self._task.request(Request(_find_all, self._find, wanted).quiet())

    def _take(self, boxes: dict[Item, Box | None]) -> None:
        self._known |= boxes
        self.arrived.emit()


def draw_box(painter: QPainter, picture: QRectF, box: Box | None) -> None:
    """Outline a box, given as fractions, on a photo that has been drawn at `picture`."""
    if box is None:
        return
    left, top, right, bottom = box
    width, height = picture.width(), picture.height()
    place = QRectF(left * width, top * height, (right - left) * width, (bottom - top) * height)
    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for colour, thickness in _LINES:
        painter.setPen(QPen(colour, thickness))
        painter.drawRoundedRect(place.translated(picture.topLeft()).adjusted(1, 1, -1, -1), 3, 3)
    painter.restore()


def _find_all(
    find: Callable[[Item, Progress], Box | None], items: tuple[Item, ...], progress: Progress
) -> dict[Item, Box | None]:
    return {item: find(item, progress) for item in items}

"""Reading the photos behind all other work, and how far that has got."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.gui.kit.pages import NextStep
from nmfexplorer.gui.kit.pointer import Pointer
from nmfexplorer.gui.kit.tasks import State, Task, Workers
from nmfexplorer.session.reading.portions import Portions, SoFar
from nmfexplorer.session.reading.read_ahead import read_ahead
from nmfexplorer.session.results import Results

_MILLISECONDS_BETWEEN_LOOKS = 100
_NEEDS_ALL = "This needs every photo, so it follows when they have all been read."


class LiveReading(QObject):
    changed = Signal()

    def __init__(self, workers: Workers, results: Callable[[], Results], parent: QObject) -> None:
        super().__init__(parent)
        self._results = results
        self.pointer = Pointer(self)
        self.portions = Portions(results().workspace, results().settings.features)
        #: What has been read. None before there is enough to work on, and when all has been.
        self.so_far: SoFar | None = None
        self.task: Task[None] = Task(workers, self)
        self.task.changed.connect(self._look)
        self.task.changed.connect(self.changed)
        # Any job may be the one that reads, so this looks for itself.
        self._looking = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._looking.timeout.connect(self._look)

    def update(self) -> None:
        """Start, or follow a change of features."""
        results = self._results()
        workspace, features = results.workspace, results.settings.features
        if workspace.stream(features) is not self.portions.stream:
            self.portions = Portions(workspace, features)
        self._looking.start()
        self.task.request(read_ahead(results))
        self._look()

    def stop(self) -> None:
        self._looking.stop()
        self.pointer.blockSignals(True)

    def remark(self, photos: int) -> tuple[str, NextStep | None]:
        """Return what to say of a result from so many `photos`, and what to offer."""
        text = f"from {photos:,} of {len(self._results().workspace.digests):,} photos"
        if self.portions.stream.finished:
            return f"{text}. All are read now, and the final result follows…", None
        if self.task.state is State.CANCELLED:
            return f"{text}. Reading was cancelled.", ("Resume", self.task.retry)
        return f"{text}, while the rest are read…", None

    def delay(self, otherwise: str = "") -> str:
        """Return why a result that needs every photo is not there yet."""
        return otherwise if self.portions.stream.finished else _NEEDS_ALL

    def _look(self) -> None:
        if (so_far := self.portions.latest()) is not self.so_far:
            self.so_far = so_far
            self.changed.emit()
        if self.portions.stream.finished and not self.so_far:
            self._looking.stop()

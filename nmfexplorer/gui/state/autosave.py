"""Saving soon after every change, off the GUI thread and out of reach of Cancel."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.project.model import Project
from nmfexplorer.session.saving import Saver

_MILLISECONDS_TO_GATHER = 700
_MILLISECONDS_TO_RETRY = 20_000
_SECONDS_TO_FINISH = 600


class Autosave(QObject):
    failed = Signal(str)
    moved = Signal(str)  # to a copy, to spare another window's work

    def __init__(self, saver: Saver, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.saver = saver
        self._latest = project
        self._known_path = self.path
        self._workers = Workers(self)
        self._task: Task[None] = Task(self._workers, self)
        self._task.finished.connect(self._note_saved)
        self._task.failed.connect(self._try_later)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._save_in_background)

    @property
    def path(self) -> Path:
        return self.saver.file.path

    @property
    def pending(self) -> bool:
        return self.saver.is_behind(self._latest)

    def offer(self, project: Project) -> None:
        self._latest = project
        if self.pending and not self._timer.isActive():
            self._timer.start(_MILLISECONDS_TO_GATHER)

    def save_now(self, path: Path | None = None) -> None:
        """Also under another name. Raises `InputError`."""
        self._timer.start(_MILLISECONDS_TO_RETRY)  # in case this fails
        self._workers.wait(_SECONDS_TO_FINISH)
        self.saver.save(self._latest, path)
        if path:
            self._known_path = self.path
        self._timer.stop()
        self._note_saved()

    def stop(self) -> None:
        self._timer.blockSignals(True)
        self._workers.wait(_SECONDS_TO_FINISH)

    def _save_in_background(self) -> None:
        saver, project = self.saver, self._latest
        if self.pending:
            self._task.request(lambda _: saver.save(project), queue=True)

    def _note_saved(self) -> None:
        if self.path != self._known_path:
            self.moved.emit(
                f"Another window has {self._known_path.name}, so your work is saved in a copy: "
                f"{self.path}"
            )
            self._known_path = self.path

    def _try_later(self, message: str) -> None:
        self._timer.start(_MILLISECONDS_TO_RETRY)
        self.failed.emit(message)

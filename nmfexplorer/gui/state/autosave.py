"""Saving soon after every change, off the GUI thread and out of reach of Cancel."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.project.file import ProjectFile
from nmfexplorer.project.model import Project
from nmfexplorer.project.recent import remember

_MILLISECONDS_TO_GATHER = 700
_MILLISECONDS_TO_RETRY = 20_000
_SECONDS_TO_FINISH = 600


class Autosave(QObject):
    failed = Signal(str)
    moved = Signal(str)  # to a copy, to spare another window's work

    def __init__(self, file: ProjectFile, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.file = file
        self._latest = project
        self._saved: Project | None = None
        self._work_as_opened = _work_in(project)
        self._known_path = file.path
        self._workers = Workers(self)
        self._task: Task[Project] = Task(self._workers, self)
        self._task.finished.connect(self._note_saved)
        self._task.failed.connect(self._try_later)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._save_in_background)

    @property
    def pending(self) -> bool:
        # A second window that only looks must not leave copies behind.
        only_looking = self.file.held_elsewhere and _work_in(self._latest) == self._work_as_opened
        return self._saved is not self._latest and not only_looking

    def offer(self, project: Project) -> None:
        self._latest = project
        if self.pending and not self._timer.isActive():
            self._timer.start(_MILLISECONDS_TO_GATHER)

    def save_now(self, path: Path | None = None) -> None:
        """Also under another name. Raises `InputError`."""
        self._timer.start(_MILLISECONDS_TO_RETRY)  # in case this fails
        self._workers.wait(_SECONDS_TO_FINISH)
        if path:
            self.file.save_as(self._latest, path)
            self._known_path = self.file.path
            remember(self.file.path, self._latest.folder)
        elif self.pending:
            _save(self.file, self._latest)
        self._timer.stop()
        self._note_saved(self._latest)

    def stop(self) -> None:
        self._timer.blockSignals(True)
        self._workers.wait(_SECONDS_TO_FINISH)

    def _save_in_background(self) -> None:
        file, project = self.file, self._latest
        if self.pending:
            self._task.request(lambda _: _save(file, project), patient=True)

    def _note_saved(self, project: Project) -> None:
        self._saved = project
        if self.file.path != self._known_path:
            self.moved.emit(
                f"Another window has {self._known_path.name}, so your work is saved in a copy: "
                f"{self.file.path}"
            )
            self._known_path = self.file.path

    def _try_later(self, message: str) -> None:
        self._timer.start(_MILLISECONDS_TO_RETRY)
        self.failed.emit(message)


def _work_in(project: Project) -> object:
    return project.edits, len(project.cells)


def _save(file: ProjectFile, project: Project) -> Project:
    file.save(project)
    remember(file.path, project.folder)
    return project

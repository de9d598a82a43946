"""Saving soon after every change, off the GUI thread and out of reach of Cancel."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.project.file import ProjectFile, SavedElsewhere
from nmfexplorer.project.model import Project
from nmfexplorer.project.recent import add_recent
from nmfexplorer.runtime.errors import InputError

_MILLISECONDS_TO_GATHER = 700
_MILLISECONDS_TO_RETRY = 20_000
_SECONDS_TO_FINISH = 600


class Autosave(QObject):
    """Keeps a project's file up to date.

    Parameters
    ----------
    save_through
        The session's method that takes in others' work and then calls a function that saves.
    """

    failed = Signal(str)
    moved = Signal(str)  # to a copy, to spare a file that has taken the project's place

    def __init__(
        self,
        file: ProjectFile,
        project: Project,
        save_through: Callable[[Callable[[], None]], None],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._file, self._save_through = file, save_through
        self._latest = project
        self._saved: Project | None = None
        self._known_path = self.path
        self._workers = Workers(self)
        self._task: Task[None] = Task(self._workers, self)
        self._task.finished.connect(self._note_saved)
        self._task.failed.connect(self._try_again)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._save_in_background)

    @property
    def path(self) -> Path:
        return self._file.path

    @property
    def pending(self) -> bool:
        return self._saved is not self._latest

    def offer(self, project: Project) -> None:
        self._latest = project
        if self.pending and not self._timer.isActive():
            self._timer.start(_MILLISECONDS_TO_GATHER)

    def save_now(self, path: Path | None = None) -> None:
        """Save, and with a `path` under that name from now on. Raises `InputError`."""
        self._timer.start(_MILLISECONDS_TO_RETRY)  # in case this fails
        self._task.clear()
        self._workers.wait(_SECONDS_TO_FINISH)
        if path or self.pending:
            self._save_through(lambda: self._save(self._latest, path))
        if path:
            self._known_path = self.path
        self._timer.stop()
        self._note_saved()

    def stop(self) -> None:
        self._timer.blockSignals(True)
        self._task.clear()
        self._workers.wait(_SECONDS_TO_FINISH)

    def _save(self, project: Project, path: Path | None = None) -> None:
        if path:
            self._file.save_as(project, path)
        else:
            self._file.save(project)
        self._saved = project
        add_recent(self.path, project.folder)

    def _save_in_background(self) -> None:
        project = self._latest
        if self.pending:
            self._task.request(lambda _: self._save(project), queue=True)

    def _note_saved(self) -> None:
        if self.path != self._known_path:
            self.moved.emit(
                f"{self._known_path.name} has been replaced by another project, so your work is "
                f"saved in a copy: {self.path}"
            )
            self._known_path = self.path

    def _try_again(self, message: str) -> None:
        if isinstance(self._task.error, SavedElsewhere):
            try:
                self.save_now()
                return
            except InputError as error:
                message = str(error)
        self._timer.start(_MILLISECONDS_TO_RETRY)
        self.failed.emit(message)

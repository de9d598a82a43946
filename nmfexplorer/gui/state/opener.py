"""Opening, rereading and closing collections. Heavy imports happen behind the window."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.gui.state.models import with_wanted_models
from nmfexplorer.project.recent import SUFFIX
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.samples.demo import make_demo

if TYPE_CHECKING:
    from nmfexplorer.gui.state.session import QtSession
    from nmfexplorer.project.file import ProjectFile
    from nmfexplorer.project.model import Project
    from nmfexplorer.session.bases.borrowed_bases import Borrowed
    from nmfexplorer.session.files.loader import Stored
    from nmfexplorer.session.files.reread import Reread
    from nmfexplorer.session.workspace import Workspace


class _Loaded(NamedTuple):
    workspace: "Workspace"
    project: "Project"
    stored: "Stored"


class Opener(QObject):
    """Owns the open session, if there is one. It asks and tells the user only by signals."""

    session_changed = Signal()
    leaving = Signal()  # the last moment at which a widget can hand its text over
    file_changed = Signal()
    message_posted = Signal(str)
    failed = Signal(str)
    photos_missing = Signal(Path, str, object)  # of that project; the Path where they may be
    may_have_moved = Signal(object)  # the Recent project that the new folder may belong to
    found_no_photos = Signal(object)  # a Collection
    save_failed = Signal(str)
    saved_as_copy = Signal(str)

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self.workers = workers
        self.session: QtSession | None = None
        #: Whether the open collection had no project before it was opened.
        self.is_new = False
        #: Asked, with the reason, whether a collection that cannot be saved may be closed.
        self.may_discard: Callable[[str], bool] = lambda _: False
        self._path: Path | None = None
        self._file: ProjectFile  # of the open session
        self._opening: Task[_Loaded] = Task(workers, self)
        self._opening.finished.connect(self._take_opened)
        self._opening.failed.connect(self._explain_failure)
        self._rereading: Task[Reread] = Task(workers, self)
        self._rereading.finished.connect(self._take_reread)
        self._rereading.failed.connect(self.failed)

    def open(self, path: Path, photos: Path | None = None) -> None:
        """Open a folder or a project. `photos` says where a project's folder has gone."""
        session = self.session
        if (
            session
            and not photos
            and path.resolve() in (session.project.folder, session.autosave.path)
        ):
            session.read_again()
        else:
            self._path = path
            self._rereading.clear()
            self._opening.request(partial(_load, path, photos))

    def open_demo(self) -> None:
        if self.session and self.session.collection.synthetic:
            self.session.read_again()
        else:
            self._path = None
            self._rereading.clear()
            self._opening.request(partial(_load_demo))

    def save(self, path: Path | None = None) -> None:
        """Now, and with a `path` under that name from now on."""
        if not self.session:
            return
        if path and path.suffix.lower() != SUFFIX:
            path = path.with_name(path.name + SUFFIX)
        try:
            self.session.collect()
            self.session.autosave.save_now(path)
        except InputError as error:
            self.save_failed.emit(str(error))
        else:
            saved = self.session.autosave.path
            self.message_posted.emit(
                f"Saved as {saved}" if path else f"Saved, as every change is, in {saved}"
            )
        self.file_changed.emit()

    def close(self) -> bool:
        """Save and close. False if the user would rather stay."""
        self._finish_up()
        if session := self.session:
            try:
                session.autosave.save_now()
            except InputError as error:
                if not self.may_discard(str(error)):
                    return False
            session.close()
            self._file.close()
            self.session = None
            self.session_changed.emit()
        return True

    def use_borrowed(self, borrowed: "Borrowed") -> None:
        """Go on with another project's bases, which have been applied to the open collection."""
        old = self.session
        if old and old.collection is borrowed.workspace.collection:
            self._finish_up()
            old.catch_up()
            project = borrowed.session_from(old).project
            old.close()
            self.is_new = False
            self._start(borrowed.workspace, project, "bases", [])

    def _finish_up(self) -> None:
        """Bring into the project any name that is being typed, and a sweep's latest cells."""
        self.leaving.emit()
        self.workers.cancel_all()
        if self.session:
            self.session.collect()

    def _reread(self, request: "Callable[[Progress], Reread]") -> None:
        self._opening.clear()
        self._rereading.clear()
        self._rereading.request(request)

    def _take_opened(self, loaded: _Loaded) -> None:
        self._opening.result = None  # the session alone keeps the collection alive
        if not loaded.workspace.collection.photos:
            self.found_no_photos.emit(loaded.workspace.collection)
        elif self.close():
            self.is_new, self._file = loaded.stored.as_saved is None, loaded.stored.file()
            self._start(loaded.workspace, loaded.project, "bases", self._opening.warnings)
            if loaded.stored.maybe_moved:
                self.may_have_moved.emit(loaded.stored.maybe_moved)

    def _take_reread(self, reread: "Reread") -> None:
        warnings = self._rereading.warnings
        self._rereading.clear()
        if not reread.workspace.collection.photos:
            self.found_no_photos.emit(reread.workspace.collection)
        elif old := self.session:
            self._finish_up()
            workspace, project = old.carried_over(reread)
            old.close()
            self.is_new = False
            self._start(workspace, project, old.place.view, warnings)

    def _start(
        self,
        workspace: "Workspace",
        project: "Project",
        view: str,
        warnings: list[str],
    ) -> None:
        from nmfexplorer.gui.state.session import QtSession

        session = self.session = QtSession(workspace, project, self._file, self.workers, view)
        known = session.collection.warnings
        session.opening_notices += [each for each in warnings if each not in known]
        session.message_posted.connect(self.message_posted)
        session.reread_wanted.connect(self._reread)
        session.autosave.failed.connect(self.save_failed)
        session.autosave.moved.connect(self.saved_as_copy)
        session.autosave.moved.connect(self.file_changed)
        self.session_changed.emit()
        if session.notices:
            self.message_posted.emit(" ".join(session.notices))
        session.autosave.offer(session.project)
        session.bases.update()

    def _explain_failure(self, message: str) -> None:
        from nmfexplorer.session.files.loader import PhotosMissing

        error = self._opening.error
        if isinstance(error, PhotosMissing) and self._path:
            self.photos_missing.emit(self._path, error.problem, error.likely)
        elif isinstance(error, InputError):
            self.failed.emit(message)


def _load(path: Path, photos: Path | None, progress: Progress) -> _Loaded:
    progress.begin(f"Opening {path.name}")
    from nmfexplorer.session.files import loader

    if loader.is_project(path):
        stored = loader.load_project(path, photos)
    else:
        stored = loader.project_for_folder(path, progress)
    if stored.project.outdated:
        progress.warn(
            f"{stored.path.name} was saved by an earlier version, which cannot read it once it is "
            "saved again. A copy of the old file is kept beside it."
        )
    workspace, project = loader.open_workspace(stored.project, progress, despite_labels=True)
    if stored.as_saved is None:
        project = with_wanted_models(project, workspace.collection)
    if stored.project.outdated and project.settings.splits.split == "random":
        # That was the default then, and lets copies flatter the scores.
        project = replace(project, settings=project.settings.with_options({"split": "grouped"}))
    project.settings.available()  # imports the parts here, and not on the GUI thread
    # Its modules import each other, which fails if two threads start on different ones at once.
    importlib.import_module("scipy.spatial")
    importlib.import_module("nmfexplorer.gui.explorer")
    importlib.import_module("nmfexplorer.gui.views.bases.view")
    return _Loaded(workspace, project, stored)


def _load_demo(progress: Progress) -> _Loaded:
    progress.begin("Opening the demo")
    return _load(make_demo(progress), None, progress)

"""The main window: it opens, swaps and closes collections."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget

from nmfexplorer.gui import loading
from nmfexplorer.gui.actions import Menus
from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.gui.kit.widgets import tell
from nmfexplorer.gui.panels.status import StatusBar
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.prompts import Prompts
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.gui.views.welcome import Welcome
from nmfexplorer.project.recent import SUFFIX, Recent
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.paths import bundled

if TYPE_CHECKING:
    from nmfexplorer.gui.explorer import Explorer
    from nmfexplorer.gui.state.session import Session
    from nmfexplorer.project.model import Project

_SECONDS_TO_STOP = 3


class Window(QMainWindow):
    session_changed = Signal()
    collection_closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.explorer: Explorer | None = None
        self.workers = Workers(self)
        self.prompts = Prompts(self)
        self.status = StatusBar(self.workers)
        self.welcome = Welcome(self)
        self.opening: Task[loading.Loaded] = Task(self.workers, self)
        self._opening_path: Path | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.menus = Menus(self)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(bundled("resources") / "icon.svg")))
        self.opening.finished.connect(self._show_loaded)
        self.opening.failed.connect(self._explain_failure)
        self.workers.crashed.connect(self.prompts.report_crash)
        self.status.problems_wanted.connect(self.menus.actions["problems"].trigger)
        self._retitle()
        if not self.restoreGeometry(preferences().value("geometry", b"")):  # type: ignore[arg-type]
            self.resize(self.screen().availableSize().boundedTo(QSize(1500, 940)))

    @property
    def session(self) -> "Session | None":
        return self.explorer.session if self.explorer else None

    def open(self, path: Path, photos: Path | None = None) -> None:
        """A folder or a project. `photos` says where a project's folder has gone."""
        session = self.session
        if session and path.resolve() in (session.project.folder, session.autosave.file.path):
            session.reread()
        else:
            self._opening_path = path
            self.opening.request(partial(loading.load, path, photos))

    def open_demo(self) -> None:
        if self.session and self.session.collection.synthetic:
            self.session.reread()
        else:
            self._opening_path = None
            self.opening.request(loading.load_demo)

    def close_collection(self) -> bool:
        if not self._save_before_leaving():
            return False
        self._drop_explorer(release=True)
        self._retitle()
        return True

    def save_as(self, path: Path) -> None:
        if self.session:
            path = path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)
            try:
                self.session.autosave.save_now(path)
                self.status.say(f"Saved as {path}")
            except InputError as error:
                tell(self, "Not saved", str(error))
            self._retitle()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.close_collection():
            event.ignore()
            return
        preferences().setValue("geometry", self.saveGeometry())
        self.hide()
        self.workers.wait(_SECONDS_TO_STOP)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        if path.is_dir() or path.suffix.lower() == SUFFIX:
            self.open(path)
        elif self.session:
            self.show_photo(path)
        else:
            self.open(path.parent)

    def show_photo(self, file: Path) -> None:
        """The keywords and bases of a photo from outside the collection."""
        if session := self.session:
            view = session.place.view
            session.navigation.go(view=view if TABS[view].inspects else "bases", dropped=file)

    def _save_before_leaving(self) -> bool:
        self._finish_up()
        if not self.session:
            return True
        try:
            self.session.autosave.save_now()
        except InputError as error:
            return self.prompts.ask_about_unsaved(str(error))
        return True

    def _finish_up(self) -> None:
        """A name being typed and a sweep's latest cells reach the project only now."""
        if typing := self.focusWidget():
            typing.clearFocus()
        self.workers.cancel_all()

    def _reload(self, project: "Project", refit: bool) -> None:
        self._opening_path = None
        self.opening.request(partial(loading.reload, project, refit))

    def _show_loaded(self, loaded: loading.Loaded) -> None:
        from nmfexplorer.gui.explorer import Explorer
        from nmfexplorer.gui.state.session import Session
        from nmfexplorer.project.file import ProjectFile

        self.opening.result = None  # the session alone keeps the collection alive
        old, project, view = self.session, loaded.project, "bases"
        if not loaded.workspace.collection.photos:
            self.prompts.explain_no_photos(loaded.workspace.collection)
            return
        if loaded.stored:
            if not self._save_before_leaving():
                return
            self._drop_explorer(release=True)
            file = ProjectFile(loaded.stored.path, loaded.stored.revision)
        elif old:
            self._finish_up()
            file, view = old.autosave.file, old.place.view
            # The user may have gone on working while the folder was being read.
            project = replace(
                old.project,
                landmarks=project.landmarks,
                reading=project.reading,
                outgrown=project.outgrown,
                training=None,
            )
            self._drop_explorer(release=False)
        else:
            return
        session = Session(loaded.workspace, project, file, self.workers, view)
        session.said.connect(self.status.say)
        session.reopen_wanted.connect(self._reload)
        session.autosave.failed.connect(self.prompts.report_save_failure)
        session.autosave.moved.connect(self._announce_copy)
        self.explorer = Explorer(session)
        self._pages.setCurrentIndex(self._pages.addWidget(self.explorer))
        self._retitle()
        if file.held_elsewhere:
            self.status.say("Another window has this project open, so any edits will go to a copy.")
        session.keep()
        session.bases.update()

    def _drop_explorer(self, *, release: bool) -> None:
        explorer, self.explorer = self.explorer, None
        if explorer:
            explorer.remember_layout()
            explorer.session.close()
            if release:
                explorer.session.autosave.file.close()
            self._pages.removeWidget(explorer)
            explorer.hide()
            explorer.deleteLater()
            self.collection_closed.emit()

    def _explain_failure(self, message: str) -> None:
        from nmfexplorer.session.opening import PhotosMissing

        if isinstance(self.opening.error, PhotosMissing) and self._opening_path:
            self.prompts.locate_photos(self._opening_path, message)
        elif isinstance(self.opening.error, InputError):
            tell(self, "Cannot open", message).setIcon(QMessageBox.Icon.Warning)

    def _announce_copy(self, message: str) -> None:
        self._retitle()
        tell(self, "Saved as a copy", message)

    def _retitle(self) -> None:
        session = self.session
        title = session and Recent(session.autosave.file.path, session.project.folder).title
        self.setWindowTitle(f"{title} – NMF Explorer" if title else "NMF Explorer")
        self.status.show_problems(session.collection if session else None)
        self.session_changed.emit()

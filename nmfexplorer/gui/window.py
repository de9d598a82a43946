"""The main window: it puts the menus, the status bar and the open collection together."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from nmfexplorer.gui.actions import Menus
from nmfexplorer.gui.garbage import GarbageCollector
from nmfexplorer.gui.kit.tasks import Workers
from nmfexplorer.gui.kit.widgets import column, frame
from nmfexplorer.gui.panels.colour_offer import ColourOffer
from nmfexplorer.gui.panels.model_offer import ModelOffer
from nmfexplorer.gui.panels.status import StatusBar
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.prompts import Prompts
from nmfexplorer.gui.state.opener import Opener
from nmfexplorer.gui.welcome import Welcome
from nmfexplorer.project.recent import SUFFIX, Recent
from nmfexplorer.runtime.paths import bundled

if TYPE_CHECKING:
    from nmfexplorer.gui.explorer import Explorer

_SECONDS_TO_STOP = 3
_FIRST_SIZE, _FRAME = QSize(1500, 940), QSize(16, 48)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.explorer: Explorer | None = None
        self._collector = GarbageCollector(self)
        self.workers = Workers(self)
        self.opener = Opener(self.workers, self)
        self.prompts = Prompts(self.opener, self)
        self.status = StatusBar(self.workers)
        self.offer = ModelOffer(self.opener)
        self.colour_offer = ColourOffer(self.opener)
        self.welcome = Welcome(self.opener, self.prompts)
        self.menus = Menus(self.menuBar(), self.opener, self.prompts, lambda: self.explorer)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)

        content = column(self.offer, self.colour_offer, self._pages, spacing=0)
        content.setStretchFactor(self._pages, 1)
        self.setCentralWidget(frame(content))
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(bundled("resources") / "icon.svg")))
        self.opener.session_changed.connect(self._show_session)
        self.opener.file_changed.connect(self._retitle)
        self.opener.leaving.connect(self._stop_typing)
        self.opener.message_posted.connect(self.status.say)
        self.status.problems_wanted.connect(self.menus.actions["problems"].trigger)
        self._retitle()
        if not self.restoreGeometry(preferences().value("geometry", b"")):  # type: ignore[arg-type]
            # The frame's size is unknown until the window is shown, so room is left for it.
            self.resize((self.screen().availableSize() - _FRAME).boundedTo(_FIRST_SIZE))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.opener.close():
            event.ignore()
            return
        preferences().setValue("geometry", self.saveGeometry())
        self.hide()
        for workers in (self.offer.fetcher.workers, self.workers):
            workers.wait(_SECONDS_TO_STOP)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        if path.is_dir() or path.suffix.lower() == SUFFIX:
            self.opener.open(path)
        elif session := self.opener.session:
            session.show_outside_photo(path)
        else:
            self.opener.open(path.parent)

    def _stop_typing(self) -> None:
        if typing := self.focusWidget():
            typing.clearFocus()

    def _show_session(self) -> None:
        old, self.explorer = self.explorer, None
        if old:
            old.remember_layout()
            self._pages.removeWidget(old)
            old.hide()
            old.deleteLater()
            self._collector.collect_all_soon()
        if session := self.opener.session:
            from nmfexplorer.gui.explorer import Explorer

            self.explorer = Explorer(session)
            # Only an edit can change the orphans, and none can make the first of them.
            if session.orphans():
                session.edits_changed.connect(self._count_problems)
            if session.notices:  # an export settles some
                session.project_changed.connect(self._count_problems)
            self._pages.setCurrentIndex(self._pages.addWidget(self.explorer))
        self._count_problems()
        self._retitle()

    def _count_problems(self) -> None:
        self.status.show_problems(self.opener.session)

    def _retitle(self) -> None:
        session = self.opener.session
        title = session and Recent(session.autosave.path, session.project.folder).title
        self.setWindowTitle(f"{title} – NMF Explorer" if title else "NMF Explorer")

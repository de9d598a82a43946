"""Applying another project's bases to the open collection."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nmfexplorer.gui.dialogs.model_download import ModelDownload
from nmfexplorer.gui.kit.files import PROJECTS, choose_file
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import confirm, show_message
from nmfexplorer.gui.panels.grid_file import GRID_FILES
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.bases.borrowed_bases import Borrowed, Lender

_REPLACES = (
    "You have named, hidden, opened or steered some of this collection's own bases. The other "
    "project's bases and names take their place. Undo brings yours back, and your keywords stay."
)


class BasisBorrowing(QObject):
    """Asks for the project, and for whatever else applying its bases needs."""

    applied = Signal(object)  # the Borrowed bases

    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(session)  # so that it ends with the collection
        self._session, self._parent = session, parent
        self._download = ModelDownload(session, parent)
        self._download.setParent(self)
        self._reading: Task[Lender] = session.task(self)
        self._applying: Task[Borrowed] = session.task(self)
        self._reading.finished.connect(self._confirm)
        self._applying.finished.connect(self.applied)
        for task in (self._reading, self._applying):
            task.failed.connect(partial(show_message, parent, "Cannot use these bases"))

    def start(self) -> None:
        if file := choose_file(self._parent, "Use the bases of a project", PROJECTS):
            self._reading.request(partial(Lender.of_project, file))

    def _confirm(self, lender: Lender) -> None:
        features, apply = lender.top.features, partial(self._apply, lender)
        proceed = partial(self._download.then, features, apply, lambda: None)
        if self._session.edits.marked or self._session.edits.levels:
            confirm(self._parent, "Replace your bases?", _REPLACES, "Replace Them", proceed)
        else:
            proceed()

    def _apply(self, lender: Lender) -> None:
        collection, grids = self._session.collection, None
        if lender.needs_grids(collection):
            title = "These bases need the same kind of features for these photos"
            if not (grids := choose_file(self._parent, title, GRID_FILES)):
                return
        self._applying.request(partial(lender.applied, collection, grids))

"""Asking before the one download that DINOv2 needs."""

import os
from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from nmfexplorer.gui.kit.files import choose_folder
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import tell
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.session import Session
from nmfexplorer.models.dinov2 import DINOV2

_QUESTION = (
    "DINOv2 finds better bases and keywords than the other features. It needs one download of "
    f"{DINOV2.megabytes} MB from huggingface.co (facebook/dinov2-small, Apache licence "
    "2.0).\n\nYour photos stay on this computer. Describing them takes up to half a second each, "
    "once."
)


class ModelDownload(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent = parent
        self._ready: Callable[[], object] = lambda: None
        self._declined: Callable[[], object] = lambda: None
        self._looking: Task[bool] = session.task(self)
        self._looking.finished.connect(self._ask_unless)
        self._fetching: Task[None] = session.task(self)
        self._fetching.changed.connect(self._follow_download)
        if folder := preferences().value("dinov2_folder"):
            os.environ.setdefault(DINOV2.folder_variable, str(folder))

    def then(self, ready: Callable[[], object], declined: Callable[[], object]) -> None:
        """Call one of the two, once the model is here or the user has done without."""
        self._ready, self._declined = ready, declined
        self._looking.request(lambda _: DINOV2.is_available())

    def _ask_unless(self, available: bool) -> None:
        if available:
            self._ready()
            return
        self._declined()
        box = tell(self._parent, "Download DINOv2?", _QUESTION)
        box.addButton("Download", QMessageBox.ButtonRole.AcceptRole).clicked.connect(self._fetch)
        local = box.addButton("Use a Local Folder…", QMessageBox.ButtonRole.ActionRole)
        local.clicked.connect(self._use_local_folder)
        box.setStandardButtons(QMessageBox.StandardButton.Cancel)

    def _fetch(self) -> None:
        os.environ.pop(DINOV2.folder_variable, None)
        preferences().remove("dinov2_folder")
        self._fetching.request(DINOV2.download)

    def _use_local_folder(self) -> None:
        if folder := choose_folder(self._parent, "The folder that holds model.safetensors"):
            os.environ[DINOV2.folder_variable] = str(folder)
            preferences().setValue("dinov2_folder", str(folder))
            self._fetching.request(DINOV2.download)  # only checks the folder

    def _follow_download(self) -> None:
        if self._fetching.state is State.DONE:
            self._ready()
        elif self._fetching.state is State.FAILED:
            tell(self._parent, "DINOv2 is not available", self._fetching.message)

"""Asking before a network is downloaded."""

import os
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.gui.kit.files import choose_folder
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import show_message
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.models import restore_local_folders
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.models.weights import Network
from nmfexplorer.session.reading.networks import missing_networks


class ModelDownload(QObject):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent = parent
        self._features = FeatureSettings()
        self._ready: Callable[[], object] = lambda: None
        self._declined: Callable[[], object] = lambda: None
        self._looking: Task[list[Network]] = session.task(self)
        self._looking.finished.connect(self._ask_about)
        self._fetching: Task[None] = session.task(self)
        self._fetching.changed.connect(self._follow_download)
        restore_local_folders()

    def then(
        self, features: FeatureSettings, ready: Callable[[], object], declined: Callable[[], object]
    ) -> None:
        """Call one of the two, once the features' networks are here or the user does without."""
        self._features, self._ready, self._declined = features, ready, declined
        self._looking.request(lambda _: missing_networks(features))

    def _ask_about(self, missing: list[Network]) -> None:
        if not missing:
            self._ready()
            return
        self._declined()
        network = missing[0]
        box = show_message(
            self._parent,
            f"Download {network.title}?",
            f"These features need one download of {network.megabytes:,} MB from huggingface.co "
            f"({network.repository}; licence: {network.licence}).\n\n"
            "Your photos stay on this computer. Describing them takes up to half a second each, "
            "once.",
        )
        fetch = box.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
        fetch.clicked.connect(lambda: self._fetch(network))
        local = box.addButton("Use a Local Folder…", QMessageBox.ButtonRole.ActionRole)
        local.clicked.connect(lambda: self._use_local_folder(network))
        box.setStandardButtons(QMessageBox.StandardButton.Cancel)

    def _fetch(self, network: Network) -> None:
        os.environ.pop(network.folder_variable, None)
        preferences().remove(f"{network.name}_folder")
        self._fetching.request(partial(network.download))

    def _use_local_folder(self, network: Network) -> None:
        if folder := choose_folder(
            self._parent, f"The folder that holds {', '.join(network.files)}"
        ):
            os.environ[network.folder_variable] = str(folder)
            preferences().setValue(f"{network.name}_folder", str(folder))
            self._fetching.request(partial(network.download))  # only checks the folder

    def _follow_download(self) -> None:
        if self._fetching.state is State.DONE:
            self.then(self._features, self._ready, self._declined)
        elif self._fetching.state is State.FAILED:
            show_message(self._parent, "The model is not available", self._fetching.message)

"""Choosing a file of patch features, and showing which one is in use."""

from functools import partial

from PySide6.QtWidgets import QWidget

from nmfexplorer.features.own.choosing import from_file
from nmfexplorer.features.own.grid_file import SUFFIX
from nmfexplorer.features.own.reference import OWN
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.gui.kit.files import choose_file
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, label, row, show_message
from nmfexplorer.gui.state.session import QtSession

GRID_FILES = f"A grid of features for each photo (*{SUFFIX})"


class GridFileChoice(QWidget):
    """The file's name and a button to change it, which show only while the features are its."""

    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._reading: Task[FeatureSettings] = session.task(parent)
        self._reading.finished.connect(self._use)
        self._reading.failed.connect(partial(show_message, parent, "Cannot use these features"))
        self.name = ElidedLabel("muted")
        tip = "Choose another file, or this one again if it has changed or moved."
        layout = row(self.name, button("Change…", tip, self.choose, "flat"))
        layout.setStretch(0, 1)
        self.problem = label(role="error", wrap=True)
        self.setLayout(column(layout, self.problem, spacing=2))
        self._checking: Task[None] = session.task(self)
        self._checking.changed.connect(self._show_problem)
        session.settings_changed.connect(self._show_file)
        self._show_file()

    def choose(self) -> None:
        session = self._session
        if file := choose_file(self.window(), "Choose a file of patch features", GRID_FILES):
            features = session.project.settings.features
            self._reading.request(partial(from_file, file, session.collection, features))

    def _use(self, features: FeatureSettings) -> None:
        self._session.set_settings(self._session.project.settings.using(features=features))
        if self._reading.warnings:
            self._session.message_posted.emit(" ".join(self._reading.warnings))

    def _show_file(self) -> None:
        features = self._session.settings.features
        self.setVisible(OWN in features.names)
        self.name.setText(features.title)
        if OWN in features.names:  # saved bases show without the file, and would hide its loss
            self._checking.request(lambda _: features.check_stores())

    def _show_problem(self) -> None:
        self.problem.setText(self._checking.message)
        self.problem.setVisible(self._checking.state is State.FAILED)

"""The base class of views, which refresh themselves and compute only while they are visible."""

from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.experiments.command_line import Command


class View(QWidget):
    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self.session = session
        self._own_tasks: list[Task[Any]] = []
        self._due = QTimer(self, singleShot=True, interval=0)
        self._due.timeout.connect(self._refresh_if_seen)
        for signal in (
            session.settings_changed,
            session.edits_changed,
            session.tree_changed,
            session.bases.changed,
            session.names.changed,
            session.reading.changed,
            session.navigation.moved,
        ):
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        """Request what is needed, and show what there is. Called often: be quick."""
        raise NotImplementedError

    def command(self) -> Command | None:
        """Return the command that gives what this view shows, for Copy as Command."""
        return None

    def task(self) -> Task[Any]:
        """Return a task that refreshes this view at every change, and pauses while it is hidden."""
        task = self.session.task(self)
        task.changed.connect(self.invalidate)
        self.pause_when_hidden(task)
        return task

    def pause_when_hidden(self, *tasks: Task[Any]) -> None:
        self._own_tasks += tasks

    @property
    def refresh_due(self) -> bool:
        return self._due.isActive()

    def invalidate(self) -> None:
        self._due.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.invalidate()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():  # whoever minimises the window expects work to go on
            for task in self._own_tasks:
                task.set_paused(True)

    def _refresh_if_seen(self) -> None:
        if self.isVisible():
            self.refresh()
            for task in self._own_tasks:  # only now, since what they were asked may be outdated
                task.set_paused(False)

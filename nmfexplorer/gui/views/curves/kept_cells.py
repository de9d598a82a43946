"""A store of sweep cells whose new entries find their way into the project."""

from PySide6.QtCore import QObject, QTimer

from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.state.session import Session

_MILLISECONDS_BETWEEN_SAVES = 3000


class KeptCells(QObject):
    """`task` fills `store` on its thread. It is saved now and then, and when the task stops."""

    def __init__(self, session: Session, task: Task) -> None:
        super().__init__(task)
        self.store = dict(session.project.cells)
        self._session, self._task = session, task
        self._saved = len(self.store)
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_SAVES)
        self._timer.timeout.connect(self._save)
        task.changed.connect(self._follow_task)

    def _follow_task(self) -> None:
        if not self._task.running:
            self._timer.stop()
            self._save()
        elif not self._timer.isActive():
            self._timer.start()

    def _save(self) -> None:
        cells = self.store.copy()  # in one step, as the task may be adding to it
        if len(cells) != self._saved:
            self._saved = len(cells)
            self._session.keep(cells={**self._session.project.cells, **cells})

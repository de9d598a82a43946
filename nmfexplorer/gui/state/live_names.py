"""The names suggested for the bases on screen, as bases and keywords change."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal

from nmfexplorer.discovery.model import SuggestedName
from nmfexplorer.discovery.tree import level_of
from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.gui.state.live_bases import LiveBases
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.results import Results
from nmfexplorer.session.stages import Request

Names = dict[int, SuggestedName]  # by identity


class LiveNames(QObject):
    """A basis keeps its last suggestion until the next arrives, so that cards do not blink."""

    changed = Signal()

    def __init__(
        self, workers: Workers, results: Callable[[], Results], bases: LiveBases, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._results, self._bases = results, bases
        self.task: Task[Names] = Task(workers, self)
        self._known: Names = {}  # of every level that has been on screen
        self.task.changed.connect(self._take)
        bases.changed.connect(self.update)

    def of(self, identity: int) -> SuggestedName:
        return self._known.get(identity, SuggestedName())

    def remember(self, identities: Sequence[int], names: Sequence[SuggestedName]) -> None:
        """Take the names of a whole level in place of its earlier ones."""
        level = level_of(identities[0])
        others = {i: name for i, name in self._known.items() if level_of(i) != level}
        self._known = others | dict(zip(identities, names, strict=True))

    def update(self) -> None:
        if tracker := self._bases.tracker:
            names = self._results().bases.suggested_names(tracker.discovery)
            # Queued, or no names would arrive while a slider is dragged.
            self.task.request(Request(_by_identity, names, tracker.identities), queue=True)

    def _take(self) -> None:
        if names := self.task.result:
            self.remember(list(names), list(names.values()))
        self.changed.emit()


def _by_identity(
    names: Request[list[SuggestedName]], identities: tuple[int, ...], progress: Progress
) -> Names:
    return dict(zip(identities, names(progress), strict=True))

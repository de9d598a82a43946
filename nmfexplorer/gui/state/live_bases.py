"""The bases on screen as the settings change: a quick answer first, then the settled one."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.factorisation.model import Pass
from nmfexplorer.gui.kit.tasks import State, Task, Workers
from nmfexplorer.project.model import Project
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.settings import Settings
from nmfexplorer.project.tracking import Roster, follow
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import discovering
from nmfexplorer.session.workspace import Workspace

_MILLISECONDS_AT_REST = 350  # before a slider counts as let go


class LiveBases(QObject):
    changed = Signal()
    settled = Signal(object)  # a Roster
    passed = Signal(object)  # each Pass of the fit that is settling

    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        project: Callable[[], Project],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._project = project
        self._wanted: object = None
        self._prepared: object = None  # what has been fitted before, so that a refit is quick
        self._quick: Task[Roster] = Task(workers, self)
        self._quick.finished.connect(self._show)
        self._quick.changed.connect(self._settle_when_at_rest)
        #: The settled fit: its state says why `roster` is missing or out of date.
        self.task: Task[Roster] = Task(workers, self)
        self.task.partial.connect(self._take_partial)
        self.task.finished.connect(self._take_settled)
        self.task.changed.connect(self.changed)
        self._rest = QTimer(self, singleShot=True, interval=_MILLISECONDS_AT_REST)
        self._rest.timeout.connect(self._settle)
        #: What is on screen, which may be stale.
        self.roster: Roster | None = None

    @property
    def discovery(self) -> Discovery | None:
        return self.roster.discovery if self.roster else None

    @property
    def current(self) -> bool:
        """Whether `roster` is the settled result of the present settings."""
        return self.task.state is State.DONE

    @property
    def busy(self) -> bool:
        return self.task.running or self._quick.running or self._rest.isActive()

    def basis_of(self, identity: int | None) -> int | None:
        identities = self.roster.identities if self.roster else ()
        return identities.index(identity) if identity in identities else None

    def update(self) -> None:
        """Call when the settings may have changed."""
        project = self._project()
        wanted = discovering.inputs(project.settings)
        if wanted == self._wanted:
            return
        self._wanted = wanted
        start = self.discovery
        if start is None or self._prepared != _preparation(project.settings):
            self._quick.clear()
            self._settle()
            return
        workspace = self._workspace

        def answer(progress: Progress) -> Roster:
            found = discovering.quick_discovery(workspace, project.settings, start, progress)
            return follow(project.roster, found, project.edits.cherished)

        self._rest.stop()
        self.task.clear()
        self._quick.request(answer, patient=True)
        self.changed.emit()

    def stop(self) -> None:
        self._rest.stop()

    def _settle_when_at_rest(self) -> None:
        if self._quick.state in (State.DONE, State.FAILED):
            self._rest.start()
        elif self._quick.state is State.CANCELLED:
            self._settle()
            self.task.cancel()  # so that the view says so, and offers to resume

    def _settle(self) -> None:
        workspace, project, nothing_shown = self._workspace, self._project(), self.roster is None
        self._rest.stop()

        def settle(progress: Progress) -> Roster:
            cherished = project.edits.cherished
            if nothing_shown and (early := _early(workspace, project, progress)):
                progress.publish(follow(project.roster, early, cherished))
            found = discovering.discover(workspace, project.settings, progress)
            return follow(project.roster, found, cherished)

        self.task.request(settle)

    def _take_partial(self, partial: object) -> None:
        if isinstance(partial, Roster):
            self._show(partial)
        elif isinstance(partial, Pass):
            self.passed.emit(partial)

    def _take_settled(self, roster: Roster) -> None:
        self.roster = roster
        self._prepared = _preparation(self._project().settings)
        self.settled.emit(roster)

    def _show(self, roster: Roster) -> None:
        self.roster = roster
        self.changed.emit()


def _preparation(settings: Settings) -> object:
    """A quick answer needs all this unchanged, and a solver that starts from the last fit."""
    family = settings.discovery.removesuffix("sc")
    return settings.for_features(), family, settings.segmentations, settings.weighting


def _early(workspace: Workspace, project: Project, progress: Progress) -> Discovery | None:
    if project.roster:
        return project.roster.discovery.over(workspace.digests)
    return discovering.provisional_discovery(workspace, project.settings, progress)

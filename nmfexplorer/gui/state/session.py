"""One open collection. Views read it, change it through its methods and follow its signals."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from nmfexplorer.annotation.suggestions import Suggestions
from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.gui.kit.pictures import Pictures
from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.gui.state.autosave import Autosave
from nmfexplorer.gui.state.live_bases import LiveBases
from nmfexplorer.gui.state.navigation import Navigation, Place
from nmfexplorer.project.edits import Edits, Labelling
from nmfexplorer.project.file import ProjectFile
from nmfexplorer.project.model import Project
from nmfexplorer.project.results import TrainingSet
from nmfexplorer.project.settings import Settings
from nmfexplorer.project.tracking import Roster
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating, discovering
from nmfexplorer.session.opening import with_reading
from nmfexplorer.session.workspace import Workspace

_UNDO_STEPS = 500


class _Edit(QUndoCommand):
    def __init__(self, apply: Callable[[Edits], None], before: Edits, after: Edits) -> None:
        super().__init__()
        self._apply, self._before, self._after = apply, before, after

    def undo(self) -> None:
        self._apply(self._before)

    def redo(self) -> None:
        self._apply(self._after)


class Session(QObject):
    """For the GUI thread. Work takes `workspace` and the frozen values that it needs."""

    settings_changed = Signal()
    edits_changed = Signal()
    project_changed = Signal()  # in any way
    said = Signal(str)  # for the status bar
    reopen_wanted = Signal(object, bool)  # a project, and whether to refit it

    def __init__(
        self,
        workspace: Workspace,
        project: Project,
        file: ProjectFile,
        workers: Workers,
        view: str,
    ) -> None:
        super().__init__()
        self.workspace = workspace
        self.collection = workspace.collection
        self.photos = workspace.collection.photos  # as read: see `keywords`
        self.project = project
        self.workers = workers
        self.pictures = Pictures(self)
        self.navigation = Navigation(self, Place(view))
        self.undo_stack = QUndoStack(self, undoLimit=_UNDO_STEPS)
        self.autosave = Autosave(file, project, self)
        self.bases = LiveBases(workspace, workers, lambda: self.project, self)
        self.bases.settled.connect(self._keep_bases)
        self.settings_changed.connect(self.bases.update)
        self.suggestions: Task[Suggestions] = self.task(self)
        self.suggestions.finished.connect(self._gather_training_set)
        self._training: Task[TrainingSet | None] = self.task(self)
        self._training.finished.connect(self._keep_training_set)
        self._scoring: Task[tuple[Settings, dict[str, float]]] = self.task(self)
        self._scoring.finished.connect(self._record_scores)
        self._any_keywords = any(photo.keywords for photo in self.photos)

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def edits(self) -> Edits:
        return self.project.edits

    @property
    def labelling(self) -> Labelling:
        return self.project.edits.labelling

    @property
    def place(self) -> Place:
        return self.navigation.place

    @property
    def has_keywords(self) -> bool:
        return self._any_keywords or bool(len(self.labelling.tags))

    def keywords(self, photo: int) -> tuple[str, ...]:
        """As they now stand: from the files, with the user's changes."""
        return self.labelling.keywords(self.photos[photo])

    def basis_title(self, basis: int) -> str:
        """Its number and any name, for a basis on screen."""
        roster = self.bases.roster
        name = self.edits.names.get(roster.identities[basis]) if roster else None
        return f"{basis + 1}  {name}" if name else f"Basis {basis + 1}"

    def task(self, parent: QObject) -> Task[Any]:
        return Task(self.workers, parent)

    def change(self, **changes: Any) -> None:
        try:
            self.set_settings(self.settings.changed(**changes))
        except InputError as error:
            self.said.emit(str(error))
            self.settings_changed.emit()  # so that the control goes back

    def set_settings(self, settings: Settings) -> None:
        if settings != self.settings:
            if discovering.inputs(settings) != discovering.inputs(self.settings):
                self._scoring.clear()
            if settings.min_count != self.settings.min_count:
                self._training.clear()
                self.keep(training=None)
            self.keep(settings=settings)
            self.settings_changed.emit()

    def edit(self, description: str, edits: Edits) -> None:
        """One step for Undo."""
        if edits != self.edits:
            step = _Edit(self._set_edits, self.edits, edits)
            step.setText(description.replace("&", "&&").replace("\n", " "))
            self.undo_stack.push(step)

    def keep(self, **parts: Any) -> None:
        """Replace fields of the project, which is then saved."""
        self.project = replace(self.project, **parts)
        self.autosave.offer(self.project)
        self.project_changed.emit()

    def record(self, settings: Settings, scores: Mapping[str, float]) -> None:
        """Add to the history of runs."""
        runs = self.project.recording(settings, scores).runs
        if runs != self.project.runs:
            self.keep(runs=runs)

    def want_suggestions(self) -> None:
        """Bring `suggestions` up to date. Costs nothing if they are."""
        workspace, settings, labelling = self.workspace, self.settings, self.labelling
        self.suggestions.request(
            lambda progress: annotating.suggestions(workspace, settings, labelling, progress),
            key=(annotating.inputs(settings, labelling), settings.decision()),
            patient=True,  # during quick reviewing, each answer would cancel the last one's work
        )

    def reread(self, reading: ReadOptions | None = None) -> None:
        """Look at the folder again. A new session, with new views, takes this one's place."""
        project = with_reading(self.project, reading) if reading else self.project
        self.reopen_wanted.emit(project, False)

    def refit(self) -> None:
        self.reopen_wanted.emit(self.project, True)

    def close(self) -> None:
        self.autosave.stop()
        self.bases.stop()
        self.pictures.close()
        self.undo_stack.clear()

    def _set_edits(self, edits: Edits) -> None:
        same_keywords = edits.labelling is self.labelling
        if not same_keywords:
            self._training.clear()
        self.keep(edits=edits, training=self.project.training if same_keywords else None)
        self.edits_changed.emit()

    def _keep_bases(self, roster: Roster) -> None:
        self.keep(roster=roster)
        workspace, settings = self.workspace, self.settings
        self._scoring.request(
            lambda progress: (settings, discovering.scores(workspace, roster.discovery, progress))
        )

    def _record_scores(self, scored: tuple[Settings, dict[str, float]]) -> None:
        self.record(*scored)

    def _gather_training_set(self) -> None:
        workspace, settings, labelling = self.workspace, self.settings, self.labelling

        def gather(progress: Progress) -> TrainingSet | None:
            return annotating.training_set_to_save(workspace, settings, labelling, progress.quiet())

        self._training.request(gather)

    def _keep_training_set(self, training: TrainingSet | None) -> None:
        self.keep(training=training)

"""What is measured about the settled bases after their montages are up."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from nmfexplorer.curation.bases import suggest_names
from nmfexplorer.discovery.scores import Overlaps
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.state.session import Session
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.workspace import discovering
from nmfexplorer.workspace.advising import stability
from nmfexplorer.workspace.results import Discovery

_NOTABLE_OVERLAP = 0.25


class Facts(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._names: Task[list[list[tuple[str, float]]]] = session.task(self)
        self._overlaps: Task[Overlaps] = session.task(self)
        self._stability: Task[Array] = session.task(self)
        self._tasks: tuple[Task, ...] = (self._names, self._overlaps, self._stability)
        for task in self._tasks:
            task.finished.connect(self.changed)
        session.bases.changed.connect(self._forget_if_stale)

    def update(self) -> None:
        session = self._session
        workspace, settings, labelling = session.workspace, session.settings, session.labelling
        found = session.bases.discovery
        if found is None or not session.bases.current:
            return

        def names(progress: Progress) -> list[list[tuple[str, float]]]:
            return suggest_names(found.bases.H, workspace.keywords(labelling, 1, progress))

        self._names.request(names, key=(found, labelling))
        self._overlaps.request(lambda p: discovering.overlaps(workspace, found, p.quiet()), found)
        self._stability.request(lambda p: stability(workspace, settings, found, p.quiet()), found)

    def keywords(self, basis: int) -> list[str]:
        return [word for word, _ in self._names.result[basis]] if self._names.result else []

    def in_brief(self, found: Discovery, basis: int) -> str:
        parts = [f"{found.prevalence[basis]:.0%} of photos"]
        if self._stability.result is not None:
            parts.append(f"{self._stability.result[basis]:.0%} stable")
        return " · ".join(parts)

    def in_full(self, found: Discovery, basis: int) -> str:
        parts = [f"Shown by {found.prevalence[basis]:.0%} of the photos."]
        if self._stability.result is not None:
            agreement = self._stability.result[basis]
            parts.append(
                f"Stability {agreement:.0%}: how closely other random starts find it again."
            )
        overlaps = self._overlaps.result
        if overlaps and overlaps.classes:
            rho = overlaps.rho[:, basis]
            first, *rest = np.argsort(-rho)[:3].tolist()
            best = [first, *(each for each in rest if rho[each] >= _NOTABLE_OVERLAP)]
            listed = ", ".join(f"{overlaps.classes[each]} {rho[each]:.2f}" for each in best)
            parts.append(f"Overlap ρ of its top 20 with the true outlines: {listed}.")
        return " ".join(parts)

    def _forget_if_stale(self) -> None:
        if not self._session.bases.current:
            for task in self._tasks:
                task.clear()

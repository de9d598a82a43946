"""What is measured about the settled bases after their montages are up."""

from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.discovery.prevalence import suggest_names
from nmfexplorer.discovery.scores import Overlaps
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.state.session import Session
from nmfexplorer.project.results import Discovery
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import discovering
from nmfexplorer.session.advising import stability

_NOTABLE_OVERLAP = 0.25
_MILLISECONDS_BEFORE_MEASURING = 1000


class Facts(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._names: Task[list[list[tuple[str, float]]]] = session.task(self)
        self._overlaps: Task[Overlaps] = session.task(self)
        self._stability: Task[dict[str, Any]] = session.task(self)
        self._tasks: tuple[Task, ...] = (self._names, self._overlaps, self._stability)
        for task in self._tasks:
            task.finished.connect(self.changed)
        self._stability.finished.connect(self._keep_stability)
        # These take seconds of both cores, so they wait for the tiles and for the next slider move.
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_MEASURING)
        self._pause.timeout.connect(self._measure)
        session.bases.changed.connect(self._forget_if_stale)

    def update(self) -> None:
        session = self._session
        workspace, labelling = session.workspace, session.labelling
        found = session.bases.discovery
        if found is None or not session.bases.current:
            return

        def names(progress: Progress) -> list[list[tuple[str, float]]]:
            return suggest_names(found.bases.H, workspace.keywords(labelling, 1, progress))

        self._names.request(names, key=(found, labelling))
        if self._stability.state is State.IDLE and not self._pause.isActive():
            self._pause.start()

    def _measure(self) -> None:
        session = self._session
        workspace, settings, found = session.workspace, session.settings, session.bases.discovery
        if found is None or not session.bases.current:
            return
        self._overlaps.request(lambda p: discovering.overlaps(workspace, found, p.quiet()), found)
        kept = session.project.findings.get("stability", {})

        def stable(progress: Progress) -> dict[str, Any]:
            bases = fingerprint(found.bases.W)
            if kept.get("bases") == bases:
                return kept
            return {
                "bases": bases,
                "values": stability(workspace, settings, found, progress).tolist(),
            }

        self._stability.request(stable, found)

    def keywords(self, basis: int) -> list[str]:
        return [word for word, _ in self._names.result[basis]] if self._names.result else []

    def in_brief(self, found: Discovery, basis: int) -> str:
        parts = [f"{found.prevalence[basis]:.0%} of photos"]
        if self._stability.result is not None:
            parts.append(f"{self._stability.result['values'][basis]:.0%} stable")
        return " · ".join(parts)

    def in_full(self, found: Discovery, basis: int) -> str:
        parts = [f"Shown by {found.prevalence[basis]:.0%} of the photos."]
        if self._stability.result is not None:
            agreement = self._stability.result["values"][basis]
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

    def _keep_stability(self, measured: dict[str, Any]) -> None:
        self._session.keep(findings={**self._session.project.findings, "stability": measured})

    def _forget_if_stale(self) -> None:
        if not self._session.bases.current:
            self._pause.stop()
            for task in self._tasks:
                task.clear()

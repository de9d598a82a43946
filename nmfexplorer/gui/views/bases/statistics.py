"""Stability, overlap and keywords of the settled bases, computed in the background."""

from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.scores import Overlaps
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View

_NOTABLE_OVERLAP = 0.25
_MILLISECONDS_BEFORE_MEASURING = 1000


def _percent(fraction: float) -> str:
    """Format a percentage, but never as "0%", which a montage below it would contradict."""
    return f"{fraction:.0%}" if fraction >= 0.01 else "under 1%"


class BasisStatistics(QObject):
    changed = Signal()

    def __init__(self, session: QtSession, parent: View) -> None:
        super().__init__(parent)
        self._session = session
        self._names: Task[list[list[str]]] = session.task(self)
        self._overlaps: Task[Overlaps] = session.task(self)
        self._stability: Task[list[float]] = session.task(self)
        self._tasks: tuple[Task[Any], ...] = (self._names, self._overlaps, self._stability)
        parent.pause_when_hidden(*self._tasks)
        for task in self._tasks:
            task.finished.connect(self.changed)
        # These take seconds of both cores, so they wait for the tiles and for the next slider move.
        self._pause = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_MEASURING)
        self._pause.timeout.connect(self._measure)
        session.bases.changed.connect(self._forget_if_stale)

    def update(self) -> None:
        session = self._session
        found = session.bases.discovery
        if found is None or not session.bases.current:
            return

        self._names.request(session.results.bases.basis_keywords(found))
        if self._stability.state is State.IDLE and not self._pause.isActive():
            self._pause.start()

    def suspend(self) -> None:
        """Stop measuring until the next `update`, so that other work has the cores."""
        self._pause.stop()
        if self._stability.running:
            self._stability.clear()

    def _measure(self) -> None:
        session = self._session
        found = session.bases.discovery
        if found is None or not session.bases.current:
            return
        self._overlaps.request(session.results.bases.overlaps(found).quiet().in_background())
        self._stability.request(session.results.bases.stability(found).in_background())

    @property
    def stability(self) -> list[float] | None:
        return self._stability.result

    def keywords(self, basis: int) -> list[str]:
        return self._names.result[basis] if self._names.result else []

    def in_brief(self, found: Discovery, basis: int) -> str:
        parts = [f"{_percent(found.prevalence[basis])} of photos"]
        if self._stability.result is not None:
            parts.append(f"{self._stability.result[basis]:.0%} stable")
        return " · ".join(parts)

    def in_full(self, found: Discovery, basis: int) -> str:
        parts = [
            f"In {_percent(found.prevalence[basis])} of the photos, it makes up at least a tenth."
        ]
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
            self._pause.stop()
            for task in self._tasks:
                task.clear()

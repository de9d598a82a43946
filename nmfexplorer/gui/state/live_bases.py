"""The bases on screen as the settings change: a quick answer first, then the settled one."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.tree import TOP
from nmfexplorer.factorisation.model import Pass
from nmfexplorer.gui.kit.tasks import State, Task, Workers
from nmfexplorer.gui.state.live_reading import LiveReading
from nmfexplorer.project.edits import Edits
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.levels import LevelInputs
from nmfexplorer.session.reading.read_ahead import last_bases, streamed_bases
from nmfexplorer.session.results import Results

_MILLISECONDS_AT_REST = 350  # before a slider counts as let go


class LiveBases(QObject):
    changed = Signal()
    settled = Signal(object)  # a BasisTracker
    passed = Signal(object)  # each Pass of the fit that is settling

    def __init__(
        self,
        workers: Workers,
        results: Callable[[], Results],
        reading: LiveReading,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._results, self._reading = results, reading
        reading.pointer.rested.connect(self._release_if_free)
        reading.task.changed.connect(self._resume_with_reading)
        self._held: BasisTracker | None = None  # newer than `tracker`, which is in use
        self._opened: int | None = None
        self._wanted: LevelInputs | None = None
        self._fitted: LevelInputs | None = None  # of the last settled bases
        self._edits = Edits()  # as at the last update
        self._quick: Task[BasisTracker] = Task(workers, self)
        self._quick.finished.connect(self._show)
        self._quick.changed.connect(self._settle_when_at_rest)
        #: The settled fit: its state says why `tracker` is missing or out of date.
        self.task: Task[BasisTracker] = Task(workers, self)
        self.task.partial.connect(self._take_partial)
        self.task.finished.connect(self._offer)
        self.task.changed.connect(self._resume_reading)
        self.task.changed.connect(self.changed)
        self._rest = QTimer(self, singleShot=True, interval=_MILLISECONDS_AT_REST)
        self._rest.timeout.connect(self._settle)
        #: What is on screen, which may be stale.
        self.tracker: BasisTracker | None = None

    @property
    def discovery(self) -> Discovery | None:
        return self.tracker.discovery if self.tracker else None

    @property
    def current(self) -> bool:
        """Whether `tracker` is the settled result of the present settings."""
        return self.task.state is State.DONE and self._held is None

    @property
    def provisional(self) -> bool:
        """Whether `tracker` is from only some of the photos."""
        return self.tracker is not None and self.tracker.discovery.stage == "provisional"

    @property
    def can_be_named(self) -> bool:
        """A slider's quick answer is gone too soon to attach anything to."""
        return self.current or self.provisional

    @property
    def held_back(self) -> bool:
        """Whether newer bases are waiting for the pointer to rest, or for a basis to be closed."""
        return self._held is not None

    @property
    def busy(self) -> bool:
        due = self.held_back and self.basis_of(self._opened) is None
        return self.task.running or self._quick.running or self._rest.isActive() or due

    def basis_of(self, identity: int | None) -> int | None:
        identities = self.tracker.identities if self.tracker else ()
        return identities.index(identity) if identity in identities else None

    def update(self) -> bool:
        """Follow a change of the settings or edits, and return whether the bases will change."""
        self._reading.update()
        results, before = self._results(), self._edits
        self._edits = results.project.edits.at(results.level)
        wanted = results.bases.level_inputs
        if wanted == self._wanted:
            stopped = self.provisional and self.task.state is State.CANCELLED and not self._held
            if not stopped and not self._holds_new_anchors(before):
                self._quick.clear()
                self._settle()
            return False
        if self._wanted and wanted.key != self._wanted.key:
            self.tracker, self._fitted = last_bases(results), None
            self.task.clear()
        self._wanted, start = wanted, self.discovery
        self._opened = None  # the user has asked for other bases
        slid = self._edits.steering == before.steering
        if slid and start and self._fitted and wanted.can_start_from(self._fitted):
            self._rest.stop()
            self.task.clear()
            self._quick.request(results.bases.tracked(start, self.tracker), queue=True)
            self.changed.emit()
        else:
            self._quick.clear()
            self._settle()
        return True

    def keep_open(self, identity: int | None) -> None:
        """Note which basis is open.

        If it is provisional, bases from more photos wait for `release`.
        """
        closed, self._opened = self._opened is not None and identity is None, identity
        if closed:
            self.release()

    def release(self) -> None:
        """Show the bases that were held back."""
        tracker, self._held = self._held, None
        if tracker and self.current:
            self.tracker, self._fitted = tracker, self._wanted
            self.settled.emit(tracker)
            self.changed.emit()
        elif tracker:
            self._show(tracker)

    def stop(self) -> None:
        self._rest.stop()

    def _holds_new_anchors(self, before: Edits) -> bool:
        """Return False if Undo or Redo has brought back a name that was given in another fit."""
        found = self.discovery if self.current else None
        for identity, anchor in self._edits.anchors.items():
            if anchor is not before.anchors.get(identity):
                basis = self.basis_of(identity)
                if not found or basis is None:
                    return False
                if not np.array_equal(anchor.column, found.bases.W[:, basis]):
                    return False
        return True

    def _settle_when_at_rest(self) -> None:
        if self._quick.state in (State.DONE, State.FAILED):
            self._rest.start()
        elif self._quick.state is State.CANCELLED:
            self._settle()
            self.task.cancel()  # so that the view says so, and offers to resume
            self._reading.task.cancel()

    def _settle(self) -> None:
        results, portions = self._results(), self._reading.portions
        self._rest.stop()
        self._held = None

        def settle(progress: Progress) -> BasisTracker:
            # These two are looked up only now, since this runs again after Cancel and Resume.
            shown, edits = self._held or self.tracker, self._edits
            if results.level != TOP:
                return results.bases.tracked(shown=shown)(progress)
            previous, inputs = shown or results.project.earlier_bases, results.bases.inputs
            if shown is None and (last := last_bases(results)):
                progress.publish(last)
            return streamed_bases(results.workspace, portions, inputs, previous, edits, progress)

        self.task.request(settle)

    def _resume_reading(self) -> None:
        if self.task.running:
            self._reading.task.retry()

    def _resume_with_reading(self) -> None:
        if self._reading.task.running and self.task.state is State.CANCELLED:
            self.task.retry()

    def _take_partial(self, partial: object) -> None:
        if isinstance(partial, BasisTracker):
            self._offer(partial)
        elif isinstance(partial, Pass):
            self.passed.emit(partial)

    def _offer(self, tracker: BasisTracker) -> None:
        self._held = tracker
        self._release_if_free()

    def _release_if_free(self) -> None:
        """Show newer bases, unless the user has opened or is reaching for one on screen."""
        unasked = self._held and self.provisional and self.discovery is not self._held.discovery
        if unasked and (self.basis_of(self._opened) is not None or self._reading.pointer.busy):
            self.changed.emit()
        else:
            self.release()

    def _show(self, tracker: BasisTracker) -> None:
        self.tracker = tracker
        if self.provisional:
            self._fitted = None
        self.changed.emit()

"""Work off the GUI thread. The newest request wins, and each ends done, failed or cancelled.

Only the `work` functions run elsewhere; call everything here from the GUI thread.
"""

import enum
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Generic, TypeVar

import shiboken6
from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, Qt, Signal

from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.pool import large_stacks
from nmfexplorer.runtime.progress import Progress, Status

Result = TypeVar("Result")

_log = logging.getLogger(__name__)
_NICENESS = 10


def lower_priority() -> None:
    """Let the window go first for a core. On Linux this lowers one thread, and those it starts."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)


@cache
def _create_qt_types() -> None:
    """PySide creates each class on first use, and crashes if two threads do so at once.

    Jobs import views, and so name classes, while the GUI thread draws.
    """
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)


class State(enum.Enum):
    IDLE = enum.auto()
    RUNNING = enum.auto()
    DONE = enum.auto()
    FAILED = enum.auto()
    CANCELLED = enum.auto()


@dataclass(eq=False)
class _Job:
    work: Callable[[Progress], object]
    progress: Progress = field(default_factory=Progress)
    status: Status | None = None
    warnings: list[str] = field(default_factory=list)


class Workers(QObject):
    """Runs the jobs of every `Task`, so that one bar shows them and one button cancels them."""

    status_changed = Signal()
    warned = Signal(str)
    crashed = Signal(object)  # an exception that is our fault
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        _create_qt_types()
        self._running: dict[_Job, tuple[threading.Thread, Task[Any]]] = {}
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def status(self) -> Status | None:
        """The longest-running job that has something to report."""
        live = (job.status for job in self._running if not job.progress.cancelled)
        return next((status for status in live if status), None)

    def cancel_all(self) -> None:
        for job, (_, task) in list(self._running.items()):
            job.progress.cancel()  # its task may have gone with a dialog
            if shiboken6.isValid(task):
                task.cancel()

    def wait(self, seconds: float) -> bool:
        """Cancel everything and wait for it. False if some native call has not returned yet."""
        self.cancel_all()
        deadline = time.monotonic() + seconds
        for thread, _ in self._running.values():
            thread.join(max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread, _ in self._running.values())

    def _start(self, task: "Task[Any]", job: _Job) -> None:
        job.progress = Progress(
            on_status=lambda status: self._post(self._report, job, status),
            on_partial=lambda value: self._post(self._hand_over, job, value),
            on_warning=lambda text: self._post(self._warn, job, text),
            others_are_urgent=self._any_urgent,
        )
        thread = threading.Thread(target=self._run, args=[job], name="nmfexplorer-job", daemon=True)
        self._running[job] = (thread, task)
        with large_stacks():
            thread.start()
        self.status_changed.emit()

    def _any_urgent(self) -> bool:
        """Return whether any job is urgent. The jobs' threads call this."""
        return any(job.progress.urgent for job in self._running.copy())

    def _run(self, job: _Job) -> None:
        outcome: object
        lower_priority()
        try:
            state, outcome = State.DONE, job.work(job.progress)
        except Cancelled:
            state, outcome = State.CANCELLED, None
        except InputError as error:
            state, outcome = State.FAILED, error.with_traceback(None)
        except BaseException as error:
            _log.exception("A job failed")
            state, outcome = State.FAILED, error
        self._post(self._finish, job, state, outcome)

    def _post(self, call: Callable[..., object], *arguments: object) -> None:
        if shiboken6.isValid(self):
            self._posted.emit(partial(call, *arguments))

    def _deliver(self, call: Callable[[], object]) -> None:
        call()

    def _report(self, job: _Job, status: Status) -> None:
        job.status = status
        self.status_changed.emit()

    def _warn(self, job: _Job, text: str) -> None:
        job.warnings.append(text)
        self.warned.emit(text)

    def _hand_over(self, job: _Job, value: object) -> None:
        if job in self._running and not job.progress.cancelled:
            _, task = self._running[job]
            if shiboken6.isValid(task):
                task.partial.emit(value)

    def _finish(self, job: _Job, state: State, outcome: object) -> None:
        _, task = self._running.pop(job)
        if state is State.FAILED and not isinstance(outcome, InputError):
            self.crashed.emit(outcome)
        if shiboken6.isValid(task):
            task._finish(job, state, outcome)
        self.status_changed.emit()


class Task(QObject, Generic[Result]):
    """A background computation that can be requested again, with its latest result.

    `result` outlives a new request, so that a view can keep showing it, marked as stale.
    """

    changed = Signal()  # of state or result
    finished = Signal(object)  # a new result
    failed = Signal(str)
    partial = Signal(object)  # what the work passed to `Progress.publish`

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self._workers = workers
        self.state = State.IDLE
        self.result: Result | None = None
        self.error: BaseException | None = None
        self._wanted: _Job | None = None
        self._under_way: _Job | None = None
        self._paused = False
        #: A result for which this is true is not delivered until `release`.
        self.holds_back: Callable[[Any], bool] = lambda _: False
        self._held: tuple[_Job, State, object] | None = None

    @property
    def stale(self) -> bool:
        """Whether `result` answers anything but the latest request."""
        return self.state is not State.DONE

    @property
    def running(self) -> bool:
        return self.state is State.RUNNING

    @property
    def warnings(self) -> list[str]:
        """The warnings that the latest request has given so far."""
        return self._wanted.warnings if self._wanted else []

    def request(self, work: Callable[[Progress], Result], *, queue: bool = False) -> None:
        """Run `work` unless it equals the latest request. It must not touch widgets.

        It cancels the job under way; with `queue`, that job first finishes and delivers.
        """
        if self._wanted and self._wanted.work == work:
            return
        self._wanted = _Job(work)
        self.state, self.error = State.RUNNING, None
        if self._under_way is None:
            self._start_wanted()
        elif not queue:
            self._under_way.progress.cancel()
        self.changed.emit()

    def retry(self) -> None:
        if self._wanted and self.state in (State.CANCELLED, State.FAILED):
            job, self._wanted = self._wanted, None
            self.request(job.work)  # type: ignore[arg-type]

    def cancel(self) -> None:
        if self._under_way:
            self._under_way.progress.cancel()
        if self.running:
            self.state = State.CANCELLED
            self.changed.emit()

    def clear(self) -> None:
        """Stop, and forget the request and its result."""
        if self._under_way:
            self._under_way.progress.cancel()
        if self.state is not State.IDLE:
            self.state, self.result, self.error, self._wanted = State.IDLE, None, None, None
            self.changed.emit()

    def set_paused(self, paused: bool) -> None:
        """Pause or resume. A paused request stays `running`, and starts again afterwards."""
        self._paused = paused
        if paused and self._under_way:
            self._under_way.progress.cancel()
            self._wanted = self._wanted and _Job(self._wanted.work)
        elif self.running and self._under_way is None:
            self._start_wanted()

    def release(self) -> None:
        held, self._held = self._held, None
        if held:
            self._end(*held)

    def _start_wanted(self) -> None:
        if self._wanted and not self._paused:
            self._under_way = self._wanted
            self._workers._start(self, self._wanted)

    def _finish(self, job: _Job, state: State, outcome: object) -> None:
        if state is State.DONE and self.holds_back(outcome):
            self._held = job, state, outcome
        else:
            self._end(job, state, outcome)

    def _end(self, job: _Job, state: State, outcome: object) -> None:
        self._under_way = None
        latest, abandoned = job is self._wanted, job.progress.cancelled
        if self.running and not latest:
            self._start_wanted()
        if abandoned or (state is not State.DONE and not latest):
            return
        if latest:
            self.state = state
        if state is State.DONE:
            self.result = outcome  # type: ignore[assignment]
            self.finished.emit(outcome)
        elif isinstance(outcome, BaseException):
            self.error = outcome
            self.failed.emit(self.message)
        self.changed.emit()

    @property
    def message(self) -> str:
        """The reason why the latest request failed, in words for the user."""
        if self.error is None or isinstance(self.error, InputError):
            return str(self.error or "")
        return f"Something unexpected went wrong: {self.error!r}"

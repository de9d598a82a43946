"""The one object through which long work reports, hands over results and is cancelled."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nmfexplorer.runtime.errors import Cancelled

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_BEFORE_ESTIMATING = 1.0
_SECONDS_BETWEEN_LOOKS = 0.02
_SECONDS_OF_PRECEDENCE = 20  # so that a download or a long sweep does not hold up all else


@dataclass(frozen=True)
class Status:
    label: str
    done: int
    total: int | None
    seconds_left: float | None


@dataclass(eq=False)
class _Claim:
    """One job's claim to the cores. Each list has an item for each block that it is within."""

    others_are_urgent: Callable[[], bool]
    since: float = field(default_factory=time.monotonic)
    waiting: list[None] = field(default_factory=list)
    in_background: list[None] = field(default_factory=list)
    paused: float = 0.0  # seconds in all
    _counted_to: float = 0.0
    _counting: threading.Lock = field(default_factory=threading.Lock)

    def count_pause(self, began: float) -> None:
        """Count the time since `began` as a pause. Threads that pause together count once."""
        with self._counting:
            now = time.monotonic()
            self.paused += now - max(began, self._counted_to)
            self._counted_to = now


def _ignore(_: object) -> None:
    pass


class Progress:
    """The means by which long work reports its progress and learns that it is cancelled.

    Any thread may call any method. Listeners run on the caller's thread.

    `Progress()` is silent. `begin`, `advance` and `check` raise `Cancelled` after `cancel`.
    Work `in_background` pauses in them for as long as `others_are_urgent`.
    """

    def __init__(
        self,
        on_status: Callable[[Status], None] = _ignore,
        on_partial: Callable[[object], None] = _ignore,
        on_warning: Callable[[str], None] = _ignore,
        others_are_urgent: Callable[[], bool] = lambda: False,
    ) -> None:
        self._claim = _Claim(others_are_urgent)
        self._on_status = on_status
        self._on_partial = on_partial
        self._on_warning = on_warning
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._label = ""
        self._done = self._done_before = 0
        self._total: int | None = None
        self._began = self._reported = time.monotonic()  # the first leaves out pauses

    def begin(self, label: str, total: int | None = None, done: int = 0) -> None:
        """Start a stage of `total` steps, or of unknown length. Some may be `done` already."""
        self.check()
        with self._lock:
            self._label, self._done, self._total = label, done, total
            self._done_before = done
            self._reported = time.monotonic()
            self._began = self._reported - self._claim.paused
        self._on_status(Status(label, done, total, None))

    def advance(self, steps: int = 1) -> None:
        self.check()
        now = time.monotonic()
        with self._lock:
            self._done += steps
            if now - self._reported < _SECONDS_BETWEEN_REPORTS and self._done != self._total:
                return
            self._reported = now
            status = Status(self._label, self._done, self._total, self._seconds_left(now))
        self._on_status(status)

    def publish(self, partial: object) -> None:
        """Hand over a frozen partial result; listeners tell the kinds apart by type."""
        self._on_partial(partial)

    def warn(self, message: str) -> None:
        self._on_warning(message)

    def check(self) -> None:
        while self._claim.in_background and not self.cancelled and self._claim.others_are_urgent():
            began = time.monotonic()
            self._cancelled.wait(_SECONDS_BETWEEN_LOOKS)
            self._claim.count_pause(began)
        if self._cancelled.is_set():
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def urgent(self) -> bool:
        """Whether background work should pause for this."""
        claim = self._claim
        if claim.waiting or claim.in_background or self.cancelled:
            return False
        return time.monotonic() - claim.since < _SECONDS_OF_PRECEDENCE

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Mark the block as work that nobody has just asked for."""
        with self._within(self._claim.in_background):
            yield

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Mark the block as waiting for another job, which must then not pause for this one."""
        with self._within(self._claim.waiting):
            yield

    def quiet(self) -> "Progress":
        """Return a `Progress` that shares cancellation and warnings, but reports nothing."""
        inner = Progress(on_warning=self._on_warning)
        inner._cancelled, inner._claim = self._cancelled, self._claim
        return inner

    @contextmanager
    def _within(self, blocks: list[None]) -> Iterator[None]:
        blocks.append(None)
        try:
            yield
        finally:
            self._claim.since = time.monotonic()
            blocks.pop()

    def _seconds_left(self, now: float) -> float | None:
        elapsed, steps = now - self._claim.paused - self._began, self._done - self._done_before
        if not self._total or not steps or elapsed < _SECONDS_BEFORE_ESTIMATING:
            return None
        return elapsed * max(self._total - self._done, 0) / steps

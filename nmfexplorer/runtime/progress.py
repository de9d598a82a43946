"""The one object through which long work reports, hands over results and is cancelled."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from nmfexplorer.runtime.errors import Cancelled

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_BEFORE_ESTIMATING = 1.0


@dataclass(frozen=True)
class Status:
    label: str
    done: int
    total: int | None
    seconds_left: float | None


def _ignore(_: object) -> None:
    pass


class Progress:
    """Any thread may call any method; listeners run on the caller's thread.

    `Progress()` is silent. `begin`, `advance` and `check` raise `Cancelled` after `cancel`.
    """

    def __init__(
        self,
        on_status: Callable[[Status], None] = _ignore,
        on_partial: Callable[[object], None] = _ignore,
        on_warning: Callable[[str], None] = _ignore,
    ) -> None:
        self._on_status = on_status
        self._on_partial = on_partial
        self._on_warning = on_warning
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._label = ""
        self._done = 0
        self._total: int | None = None
        self._began = self._reported = time.monotonic()

    def begin(self, label: str, total: int | None = None) -> None:
        """Start a stage of `total` steps, or of unknown length."""
        self.check()
        with self._lock:
            self._label, self._done, self._total = label, 0, total
            self._began = self._reported = time.monotonic()
        self._on_status(Status(label, 0, total, None))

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
        if self._cancelled.is_set():
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def quiet(self) -> "Progress":
        """For one step of a stage: shares cancellation and warnings, and reports nothing."""
        inner = Progress(on_warning=self._on_warning)
        inner._cancelled = self._cancelled
        return inner

    def _seconds_left(self, now: float) -> float | None:
        elapsed = now - self._began
        if not self._total or not self._done or elapsed < _SECONDS_BEFORE_ESTIMATING:
            return None
        return elapsed * max(self._total - self._done, 0) / self._done

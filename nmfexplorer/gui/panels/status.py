"""The status bar: progress, messages, the device in use and the count of problems."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QStatusBar

from nmfexplorer.gui.kit.tasks import Workers
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    counted,
    frame,
    label,
    row,
    tooltip,
)
from nmfexplorer.runtime import device
from nmfexplorer.runtime.progress import Status

if TYPE_CHECKING:
    from nmfexplorer.session.session import Session

_MILLISECONDS_BETWEEN_UPDATES = 120  # so that work which ends at once never flashes a bar
_MILLISECONDS_FOR_MESSAGE = 12_000


def describe(status: Status) -> str:
    text = f"{status.label}: {status.done:,} of {status.total:,}" if status.total else status.label
    if status.seconds_left is None:
        return text
    seconds = round(status.seconds_left)
    return f"{text}, {f'{seconds} s' if seconds < 90 else f'{round(seconds / 60)} min'} left"


def count_problems(session: "Session") -> str:
    """Return the number of problems in words, or "" when there are none."""
    collection = session.collection
    kinds = (
        (collection.skipped, "skipped file"),
        (collection.unmatched, "unmatched label"),
        (session.orphans(), "missing tagged photo"),
        ([*collection.warnings, *session.notices], "warning"),
    )
    return ", ".join(counted(len(found), noun) for found, noun in kinds if found)


class StatusBar(QStatusBar):
    problems_wanted = Signal()

    def __init__(self, workers: Workers) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workers = workers
        self.stage = label()
        self.message = ElidedLabel("muted")
        self.cancel = button(
            "Cancel", "Stop; what is done so far is kept", workers.cancel_all, "flat"
        )
        self.problems = button(
            "", "What could not be read, and why", self.problems_wanted.emit, "flat"
        )
        self.device = label(role="muted")
        self._device_status = device.DeviceStatus()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(140)
        self._activity = frame(row(self._bar, self.cancel, self.stage))
        self._activity.hide()
        content = frame(
            row(self._activity, self.message, STRETCH, self.device, self.problems, spacing=16)
        )
        content.setContentsMargins(8, 0, 8, 0)
        content.setFixedHeight(self.cancel.sizeHint().height())
        self.addPermanentWidget(content, 1)
        self._due = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_UPDATES)
        self._due.timeout.connect(self._show_activity)
        self._expiry = QTimer(self, singleShot=True, interval=_MILLISECONDS_FOR_MESSAGE)
        self._expiry.timeout.connect(self.message.clear)
        workers.status_changed.connect(self._note_change)
        workers.warned.connect(self.say)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self._expiry.start()

    def show_problems(self, session: "Session | None") -> None:
        summary = count_problems(session) if session else ""
        self.problems.setText(f"⚠ {summary}")
        self.problems.setVisible(bool(summary))

    def _note_change(self) -> None:
        if not self._due.isActive():
            self._due.start()

    def _show_device(self, now: device.DeviceStatus) -> None:
        if now.failure != self._device_status.failure:
            self.say(now.failure)
        self._device_status = now
        where = "graphics card" if now.on_card else "processor"
        self.device.setText(f"Models on the {where}" if now.networks else "")
        meaning = f"Where the pretrained models read your photos. {device.VARIABLE} can choose."
        self.device.setToolTip(tooltip(now.failure or meaning))

    def _show_activity(self) -> None:
        # The networks run only within a job, so this follows every change of device.
        if (now := device.device_status()) != self._device_status:
            self._show_device(now)
        status = self._workers.status
        self._activity.setVisible(status is not None)
        if status:
            self.stage.setText(describe(status))
            self._bar.setRange(0, status.total or 0)
            self._bar.setValue(status.done)

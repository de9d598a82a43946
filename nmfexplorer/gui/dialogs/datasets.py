"""Downloading a public data set, or opening a copy of one."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFrame, QProgressBar, QPushButton, QWidget

from nmfexplorer.collection.datasets import Dataset, known_datasets
from nmfexplorer.gui.kit.files import choose_folder
from nmfexplorer.gui.kit.tasks import Task, Workers
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, label, row
from nmfexplorer.runtime.progress import Progress, Status
from nmfexplorer.samples.downloads import download_dataset
from nmfexplorer.samples.downloads import downloaded as downloaded_dataset


class DatasetsDialog(QDialog):
    chosen = Signal(Path)

    def __init__(self, workers: Workers, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Get a Data Set")
        self._task: Task[Path] = Task(workers, self)
        self._task.changed.connect(self._refresh)
        self._task.partial.connect(self._show_status)
        self._task.finished.connect(self._choose)
        self.finished.connect(self._task.cancel)
        self.buttons: dict[str, QPushButton] = {}
        cards = [self._card(dataset) for dataset in known_datasets()]
        self.status = label(role="muted")
        self.error = label(role="error", wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.stop = button("Cancel", "Stop; finished archives are kept", self._task.cancel)
        self._activity = frame(row(column(self.status, self.bar, spacing=4), self.stop))
        self.own_copy = button(
            "Open a Copy You Already Have…",
            "A copy on your disk is recognised, and gets the same keyword clean-up or legend",
            self._open_copy,
        )
        close = button("Close", "Close this window, and stop any download", self.reject)
        footer = row(self.own_copy, STRETCH, close)
        self.setLayout(
            column(*cards, self._activity, self.error, STRETCH, footer, margin=16, spacing=12)
        )
        self.resize(660, 420)
        self._refresh()

    def _card(self, dataset: Dataset) -> QFrame:
        here = downloaded_dataset(dataset.name)
        self.buttons[dataset.name] = button(
            "Open" if here else "Download",
            f"Open {here}" if here else f"Download it from {dataset.address} and open it",
            partial(self._get, dataset.name),
            "primary",
        )
        lines = column(
            row(label(dataset.title, "heading"), STRETCH, self.buttons[dataset.name]),
            label(dataset.summary, wrap=True),
            label(f"Credit: {dataset.credit}", "muted", wrap=True),
            label(f"Terms: {dataset.terms}", wrap=True),
            margin=14,
            spacing=4,
        )
        return frame(lines, "card")

    def _get(self, name: str) -> None:
        self._show_status(Status("Connecting", 0, None, None))
        self._task.request(partial(_download, name))

    def _refresh(self) -> None:
        for start in self.buttons.values():
            start.setEnabled(not self._task.running)
        self._activity.setVisible(self._task.running)
        self.error.setText(self._task.message)
        self.error.setVisible(bool(self._task.message))

    def _show_status(self, status: Status) -> None:
        self.status.setText(status.label)
        self.bar.setRange(0, status.total or 0)
        self.bar.setValue(status.done)

    def _open_copy(self) -> None:
        if folder := choose_folder(self, "Open a copy of a data set"):
            self._choose(folder)

    def _choose(self, folder: Path) -> None:
        self.accept()
        self.chosen.emit(folder)


def _download(name: str, outer: Progress) -> Path:
    """Download a data set, and report to the dialog, as the window's bar may show other work."""

    def report(status: Status) -> None:
        outer.check()
        outer.publish(status)

    return download_dataset(name, Progress(report))

"""Reproducing a paper on the open collection. The work itself runs behind the status bar."""

import os
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QMessageBox, QWidget

from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    button,
    column,
    label,
    row,
    show_message,
    tooltip,
)
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.papers.model import PAPERS, Protocol, Report

_TITLE = "Reproduce a Paper"
_ABOUT = (
    "Measures the paper's tables and figures on these photos, and writes a report that sets "
    "them beside the published ones. It takes minutes; you can keep working meanwhile."
)
_FULL_TIP = (
    "Ranks 2 to 200 in steps of 2, five sparseness values and 100 splits. This takes hours. "
    "The expected time is shown first, and a stopped run resumes in the same folder."
)


class _Reproduction(Task[tuple[Report, Path]]):
    """Runs a reproduction after the dialog has closed, and reports the outcome."""

    def __init__(
        self, session: QtSession, window: QWidget, paper: str, protocol: Protocol, folder: Path
    ) -> None:
        super().__init__(session.workers, session)
        self._session, self._window = session, window
        self.request(session.results.experiments.reproduce(paper, protocol, folder))
        self.changed.connect(self._report)

    def _report(self) -> None:
        if self.result:
            _, page = self.result
            box = show_message(
                self._window, _TITLE, f"The report, tables and charts are in {page.parent}"
            )
            box.setStandardButtons(QMessageBox.StandardButton.Close)
            opening = box.addButton("Open the Report", QMessageBox.ButtonRole.AcceptRole)
            opening.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(page)))
        elif self.state is State.FAILED:
            show_message(self._window, _TITLE, self.message)
        else:
            self._session.message_posted.emit("Stopped. Choose the same folder again to resume.")
        self.deleteLater()


class ReproduceDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_TITLE)
        self._session, self._window = session, parent
        self.paper = DropDown({name: paper.title for name, paper in PAPERS.items()}, "Which paper.")
        self.features = DropDown(
            {"paper": "SIFT and the fast solver", "chosen": "The features and solver now chosen"},
            "The papers use SIFT. The features now chosen are already computed, so start sooner.",
        )
        self.full = QCheckBox("The paper's whole grid (hours)")
        self.full.setToolTip(tooltip(_FULL_TIP))
        self.scheduler = QLineEdit(placeholderText="this machine")
        self.scheduler.setText(str(preferences().value("scheduler", "")))
        self.scheduler.setToolTip(tooltip("A Dask scheduler's address, to use a cluster."))
        self.folder = QLineEdit()
        self.folder.setToolTip(tooltip("Where the report, tables and charts go."))
        self.start = button("Start", "Run the paper's experiments.", self._start, "primary")
        self._contents = label(role="muted", wrap=True)
        self._contents.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._suggested = ""
        self._lay_out()
        self.paper.currentIndexChanged.connect(self._follow_paper)
        self.folder.textChanged.connect(self._check_folder)
        self._follow_paper()

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.addRow("Paper", self.paper)
        form.addRow("", self._contents)
        form.addRow("With", self.features)
        form.addRow("", self.full)
        form.addRow("Dask scheduler", self.scheduler)
        form.addRow("Folder", row(self.folder, button("Choose…", "Pick the folder.", self._browse)))
        self.folder.setAccessibleName("Folder")
        self.start.setDefault(True)
        buttons = row(STRETCH, button("Cancel", "Run nothing.", self.reject), self.start)
        about = label(_ABOUT, wrap=True)
        self.setLayout(column(about, form, STRETCH, buttons, margin=16, spacing=12))
        self.resize(620, 380)

    def _follow_paper(self) -> None:
        paper = str(self.paper.value)
        self._contents.setText(PAPERS[paper].contents)
        self.full.setEnabled(paper == "tang-lewis")
        if self.folder.text() == self._suggested:
            self._suggested = str(Path.home() / f"{self._session.collection.root.name}-{paper}")
            self.folder.setText(self._suggested)

    def _check_folder(self, text: str) -> None:
        self.start.setEnabled(bool(text.strip()))

    def _browse(self) -> None:
        if folder := files.choose_folder(self, "Where the report goes"):
            self.folder.setText(str(folder))

    def _start(self) -> None:
        settings = self._session.settings.options("annotation")
        chosen = ("features", "terms", "solver") if self.features.value == "chosen" else ()
        protocol = Protocol(
            full=self.full.isEnabled() and self.full.isChecked(),
            seed=settings["seed"],
            scheduler=self.scheduler.text().strip() or None,
            **{name: settings[name] for name in chosen},
        )
        folder = Path(os.path.expanduser(self.folder.text().strip()))  # noqa: PTH111  (never raises)
        _Reproduction(self._session, self._window, str(self.paper.value), protocol, folder)
        self.accept()

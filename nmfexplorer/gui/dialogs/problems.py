"""Warnings, skipped files, and labels or answers that fit no photo, with the reasons."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from nmfexplorer.formats.sheets import escape_formula
from nmfexplorer.gui.dialogs.orphans import OrphansDialog
from nmfexplorer.gui.kit.pages import Pages
from nmfexplorer.gui.kit.table import Column, Table
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    button,
    column,
    frame,
    label,
    row,
    tooltip,
)
from nmfexplorer.gui.panels.status import count_problems
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.project.orphans import Orphan

_COLUMNS = Column("Kind", 100), Column("File", 240), Column("Reason")
_ABOUT = (
    "Everything else was read, so you can carry on. A skipped file is left out of the collection. "
    "An unmatched label is left unused, because its name fits no photo, or more than one."
)


class ProblemsDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Problems")
        self._session, self._parent = session, parent
        collection, orphans = session.collection, session.orphans()
        self._rows = [
            *(("Warning", "", warning) for warning in [*session.notices, *collection.warnings]),
            *(("Missing", each.path, _orphan_text(each)) for each in orphans),
            *(("Skipped", problem.path, problem.reason) for problem in collection.skipped),
            *(("Unmatched", problem.path, problem.reason) for problem in collection.unmatched),
        ]
        self.search = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.search.setToolTip(tooltip("Show only the problems that mention this text"))
        self.search.setMaximumWidth(240)
        self.search.textChanged.connect(self._filter)
        self.table = Table(_COLUMNS, "Select one to read it all")
        self.table.selectionModel().selectionChanged.connect(self._show_details)
        self.details = label(wrap=True)
        self.details.setMinimumHeight(3 * self.fontMetrics().height())
        self.copy = button("Copy", "Copy the problems shown, for a spreadsheet", self._copy)
        self.copy.setVisible(bool(self._rows))
        self.again = button(
            "Read Again", "After mending files, read the folder again", self._reread
        )
        self.attach = button(
            "Keywords of Missing Photos…", "Attach them to other photos", self._show_orphans
        )
        self.attach.setVisible(bool(orphans))
        heading = row(label(count_problems(session), "heading"), STRETCH, self.search)
        about = label(_ABOUT, "muted", wrap=True)
        self.pages = Pages(frame(column(heading, about, self.table, self.details)))
        close = button("Close", "Close this list", self.reject, "primary")
        footer = row(self.copy, self.again, self.attach, STRETCH, close)
        self.setLayout(column(self.pages, footer, margin=16))
        self.resize(860, 440)
        self._filter("")
        if not self._rows:
            self.pages.explain(
                "No problems", "Every photo was read, and every label has its photo."
            )

    def _filter(self, text: str) -> None:
        text = text.strip().casefold()
        self.table.set_rows([r for r in self._rows if not text or text in " ".join(r).casefold()])
        self.table.selectRow(0)
        self._show_details()

    def _show_details(self) -> None:
        rows = self.table.selected_rows()
        self.details.setText(": ".join(filter(None, rows[0][1:])) if rows else "")

    def _copy(self) -> None:
        lines = (
            "\t".join(escape_formula(" ".join(cell.split())) for cell in r) for r in self.table.rows
        )
        QGuiApplication.clipboard().setText("\n".join(lines))

    def _reread(self) -> None:
        self.accept()
        self._session.read_again()

    def _show_orphans(self) -> None:
        self.accept()
        dialog = OrphansDialog(self._session, self._parent)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()


def _orphan_text(orphan: Orphan) -> str:
    words = [*orphan.answer.confirmed, *(f"not {word}" for word in orphan.answer.rejected)]
    return f"the photo is gone or is another picture now. Its keywords are kept: {', '.join(words)}"

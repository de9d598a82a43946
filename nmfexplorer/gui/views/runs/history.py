"""Every setting that has been tried, with its scores."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QSortFilterProxyModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QTableView

from nmfexplorer.gui.kit.grid import Index
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.runs.wording import setting_text, setting_title
from nmfexplorer.project.results import Run, RunScores
from nmfexplorer.project.settings import Settings
from nmfexplorer.session import comparing

_SCORES = {
    "error": ("Error", "What the bases leave unexplained. It always falls as r rises."),
    "overlap": ("Overlap ρ", "Mean overlap with the true outlines, each class by its best basis."),
    "e_ns": ("E_ns", "How well keywords are predicted, over all splits. 1 is perfect."),
    "e_ns_split": ("E_ns, one split", "The same on the split last seen in Annotations."),
}
_ALWAYS_SHOWN = ("discovery.rank", "discovery.sparseness")
_ROLE = Qt.ItemDataRole


class _RunTable(QAbstractTableModel):
    """Shows only the settings that differ between runs, and the scores that some run has."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runs: Sequence[Run] = ()
        self._current: Settings | None = None
        self._columns: list[str] = []

    def set_runs(self, runs: Sequence[Run], current: Settings) -> None:
        self._current = current
        if runs is self.runs:
            return
        varied = comparing.differing([run.settings for run in runs])
        scored = [name for name in _SCORES if any(name in run.scores for run in runs)]
        self.beginResetModel()
        self.runs = runs
        self._columns = ["run", *dict.fromkeys([*_ALWAYS_SHOWN, *varied]), *scored, "time"]
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.runs)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self._columns)

    def headerData(self, section: int, side: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if side != Qt.Orientation.Horizontal or section >= len(self._columns):
            return None
        name = self._columns[section]
        own = {"run": ("Run", ""), "time": ("Time", ""), **_SCORES}
        title, tip = own.get(name) or (setting_title(name), "")
        answers: dict[int, str] = {_ROLE.DisplayRole: title, _ROLE.ToolTipRole: tooltip(tip)}
        return answers.get(role)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role == _ROLE.FontRole and self.runs[index.row()].settings == self._current:
            font = QFont()
            font.setBold(True)
            return font
        if role in (_ROLE.DisplayRole, _ROLE.UserRole):
            text, order = self._cell(index.row(), self._columns[index.column()])
            return text if role == _ROLE.DisplayRole else order
        return None

    def _cell(self, number: int, name: str) -> tuple[str, float | str]:
        """Its text, and what it sorts by."""
        run = self.runs[number]
        if name == "run":
            return f"{number + 1}{'  (current)' * (run.settings == self._current)}", float(number)
        if name == "time":
            return f"{datetime.fromisoformat(run.time):%Y-%m-%d %H:%M}", run.time
        if name in _SCORES:
            score = run.scores.get(name)
            return ("", -1.0) if score is None else (f"{score:.3f}", float(score))
        value = run.settings.value(name)
        order = value if isinstance(value, str) else -1.0 if value is None else float(value)
        return setting_text(run.settings, name), order


class HistoryPage(View):
    compare_wanted = Signal(int, int)

    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self._model = _RunTable(self)
        self._sorted = QSortFilterProxyModel(self, sortRole=_ROLE.UserRole)
        self._sorted.setSourceModel(self._model)
        self.table = self._make_table()
        self.restore = button("Restore", "Go back to the selected run's settings", self._restore)
        self.compare = button(
            "Compare",
            "Compare the two selected runs, or the selected one with the current one",
            self._compare,
            "primary",
        )
        self.score = button("Measure E_ns", "Score every run that lacks E_ns", self._score)
        self.notice = Notice()
        self._scoring = self.task()
        self._scoring.partial.connect(self._record)
        buttons = row(self.compare, self.restore, self.score, STRETCH)
        self.pages = Pages(frame(column(buttons, self.notice, self.table, spacing=4)))
        self.setLayout(column(self.pages, margin=12))
        session.project_changed.connect(self.invalidate)

    def refresh(self) -> None:
        runs = self.session.project.runs
        if not runs:
            self.pages.explain("No runs yet", "Each setting that you try will be listed here.")
            return
        self.pages.show_content()
        self._show_runs(runs)
        self.restore.setEnabled(len(self._selected()) == 1)
        self.compare.setEnabled(len(self._pair()) == 2)
        self.score.setVisible(self.session.has_keywords)
        self.score.setEnabled(bool(self._unscored()) and not self._scoring.running)
        if self._scoring.state is State.FAILED:
            self.notice.say(f"⚠ {self._scoring.message}")
        else:
            self.notice.say(
                "Each setting that you try is added here. Select a run to restore it or to "
                "compare it with the current one; hold Ctrl to select two."
            )

    def _make_table(self) -> QTableView:
        table = QTableView(showGrid=False)
        table.setAccessibleName("Runs")
        table.setTabKeyNavigation(False)
        table.setStyleSheet("QTableView::item { padding: 0 5px; }")  # in line with the header
        table.setModel(self._sorted)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(96)
        header.setResizeContentsPrecision(20)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.setSortingEnabled(True)
        table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
        table.selectionModel().selectionChanged.connect(self.invalidate)
        table.activated.connect(self._restore)
        return table

    def _show_runs(self, runs: Sequence[Run]) -> None:
        selected, changed = self._selected(), runs is not self._model.runs
        self._model.set_runs(runs, self.session.settings)
        selection = self.table.selectionModel()
        for number in selected if changed else ():
            index = self._sorted.mapFromSource(self._model.index(number, 0))
            selection.select(index, selection.SelectionFlag.Select | selection.SelectionFlag.Rows)
        header = self.table.horizontalHeader()
        header.setStretchLastSection(False)  # or the last column keeps its fitted width
        self.table.resizeColumnsToContents()
        header.setStretchLastSection(True)
        self.table.viewport().update()

    def _selected(self) -> list[int]:
        rows = self.table.selectionModel().selectedRows()
        return sorted(self._sorted.mapToSource(index).row() for index in rows)

    def _pair(self) -> list[int]:
        selected = self._selected()
        if len(selected) != 1:
            return selected
        now = [n for n, run in enumerate(self._model.runs) if run.settings == self.session.settings]
        return list(dict.fromkeys(selected + now))

    def _unscored(self) -> list[Settings]:
        return [run.settings for run in self.session.project.runs if "e_ns" not in run.scores]

    def _restore(self) -> None:
        if len(selected := self._selected()) == 1:
            self.session.set_settings(self._model.runs[selected[0]].settings)

    def _compare(self) -> None:
        if len(pair := self._pair()) == 2:
            self.compare_wanted.emit(*pair)

    def _score(self) -> None:
        self._scoring.clear()
        self._scoring.request(self.session.results.score_runs(self._unscored()))

    def _record(self, scored: object) -> None:
        if isinstance(scored, RunScores):
            self.session.record(scored)

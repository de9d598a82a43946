"""Each keyword's scores over the test photos, sortable by any column."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from nmfexplorer.gui.kit.grid import Index
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.evaluating import SplitPredictions

_COLUMNS = {
    "Keyword": "Double-click one to see its photos",
    "True": "Test photos that have it",
    "Predicted": "Test photos that were given it",
    "Precision": "The share of those given it that have it",
    "Recall": "The share of those that have it that were given it",
    "F1": "The harmonic mean of precision and recall",
    "Avg. precision": "How near the top the right photos come when all are ranked for it",
}
Role = Qt.ItemDataRole


class _Scores(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._columns: list[Array] = [np.zeros(0)] * len(_COLUMNS)
        self._order = np.zeros(0, int)
        self._sorting = 1, Qt.SortOrder.DescendingOrder

    def fill(self, predictions: SplitPredictions) -> None:
        s = predictions.by_keyword
        words = np.array(predictions.words, object)
        columns = [words, s.true, s.predicted, s.precision, s.recall, s.f1, s.average_precision]
        self.beginResetModel()
        self._columns = [column[(s.true > 0) | (s.predicted > 0)] for column in columns]
        self._arrange()
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sorting = column, order
        self._arrange()
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self._order)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        name, tip = list(_COLUMNS.items())[section]
        answers: dict[int, object] = {Role.DisplayRole: name, Role.ToolTipRole: tip}
        return (answers | {Role.TextAlignmentRole: _alignment(section)}).get(role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            value = self._columns[index.column()][self._order[index.row()]]
            return f"{value:.2f}" if index.column() > 2 else str(value)
        return _alignment(index.column()) if role == Role.TextAlignmentRole else None

    def _arrange(self) -> None:
        column, order = self._sorting
        ascending = np.argsort(self._columns[column], kind="stable")
        self._order = ascending if order is Qt.SortOrder.AscendingOrder else ascending[::-1]


class KeywordScoresTable(QTableView):
    word_picked = Signal(str)

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName("Scores of each keyword")
        self._scores = _Scores(self)
        self._shown: SplitPredictions | None = None
        self.setModel(self._scores)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        self.setColumnWidth(0, self.fontMetrics().averageCharWidth() * 22)
        self.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
        self.setSortingEnabled(True)
        self.activated.connect(self._pick)

    def show_scores(self, predictions: SplitPredictions) -> None:
        if predictions is not self._shown:
            self._shown = predictions
            self._scores.fill(predictions)

    def _pick(self, index: QModelIndex) -> None:
        self.word_picked.emit(index.siblingAtColumn(0).data())


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter

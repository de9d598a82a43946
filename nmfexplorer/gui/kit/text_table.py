"""A sortable table of words and numbers that stays quick with very many rows."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

from nmfexplorer.gui.kit.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
TextRow = tuple[Any, ...]

_ROOT = QModelIndex()


class _Rows(QAbstractTableModel):
    def __init__(self, headings: Sequence[str], parent: QObject) -> None:
        super().__init__(parent)
        self.headings = headings
        self.rows: list[TextRow] = []

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        value = self.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            return f"{value:,}" if isinstance(value, int) else value
        return tooltip(value) if role == Role.ToolTipRole and isinstance(value, str) else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        shown = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.headings[section] if shown else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.show(self.rows, column, order)

    def show(self, rows: list[TextRow], column: int, order: Qt.SortOrder) -> None:
        if rows and column >= 0:
            textual = isinstance(rows[0][column], str)
            key = (lambda row: row[column].casefold()) if textual else itemgetter(column)
            rows = sorted(rows, key=key, reverse=order == Qt.SortOrder.DescendingOrder)
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()


class TextTable(QTableView):
    """`columns` maps headings to widths; the last column takes the rest."""

    def __init__(self, columns: dict[str, int], tip: str) -> None:
        super().__init__()
        self._model = _Rows(list(columns), self)
        self.setModel(self._model)
        self.setAccessibleDescription(tip)
        self.setToolTip(tooltip(tip))
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        for column, width in enumerate(columns.values()):
            self.setColumnWidth(column, width)

    @property
    def rows(self) -> list[TextRow]:
        return self._model.rows

    def set_rows(self, rows: list[TextRow]) -> None:
        header = self.horizontalHeader()
        self._model.show(rows, header.sortIndicatorSection(), header.sortIndicatorOrder())

    def selected_rows(self) -> list[TextRow]:
        spans = self.selectionModel().selection().toList()
        positions = {at for span in spans for at in range(span.top(), span.bottom() + 1)}
        return [self.rows[at] for at in sorted(positions)]

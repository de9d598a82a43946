"""A sortable table of text and numbers that stays quick with very many rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QModelIndex, QObject, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QTableView

from nmfexplorer.gui.kit.grid import Index
from nmfexplorer.gui.kit.widgets import tooltip

Role = Qt.ItemDataRole
TableRow = tuple[Any, ...]

_ROOT = QModelIndex()


def _plain(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


class Column(NamedTuple):
    """Rows are sorted by their values, and `text` says how a value is shown."""

    title: str
    width: int = 0
    tip: str = ""
    text: Callable[[Any], str] = _plain
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft


class _Model(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows: list[TableRow] = []
        self.bold: TableRow | None = None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], self.columns[index.column()]
        value = row[index.column()]
        if role == Role.DisplayRole:
            return column.text(value)
        if role == Role.ToolTipRole and isinstance(value, str):
            return tooltip(column.text(value))
        if role == Role.FontRole and row is self.bold:
            font = QFont()
            font.setBold(True)
            return font
        return _alignment(column) if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if side != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        answers: dict[int, object] = {
            Role.DisplayRole: column.title,
            Role.ToolTipRole: tooltip(column.tip),
            Role.TextAlignmentRole: _alignment(column),
        }
        return answers.get(role)


class Table(QTableView):
    """Whole rows are selected. The last column takes the spare width."""

    def __init__(self, columns: Sequence[Column], tip: str) -> None:
        super().__init__(showGrid=False)
        self._model = _Model(self)
        self._model.columns = columns
        self.setModel(self._model)
        self.setAccessibleDescription(tip)
        self.setToolTip(tooltip(tip))
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort)
        for number, column in enumerate(columns):
            self.setColumnWidth(number, column.width)

    @property
    def rows(self) -> list[TableRow]:
        """The rows in the order shown."""
        return self._model.rows

    def set_rows(
        self, rows: list[TableRow], columns: Sequence[Column] = (), bold: TableRow | None = None
    ) -> None:
        """Replace the rows, and the columns if any are given. This clears the selection."""
        header, model = self.horizontalHeader(), self._model
        columns, at = columns or model.columns, header.sortIndicatorSection()
        if 0 <= at < len(columns):
            descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            rows = sorted(rows, key=lambda row: _sort_key(row[at]), reverse=descending)
        model.beginResetModel()
        model.rows, model.columns, model.bold = rows, columns, bold
        model.endResetModel()

    def selected_rows(self) -> list[TableRow]:
        spans = self.selectionModel().selection().toList()
        positions = {at for span in spans for at in range(span.top(), span.bottom() + 1)}
        return [self.rows[at] for at in sorted(positions)]

    def select_where(self, wanted: Callable[[TableRow], bool]) -> None:
        selection, model = QItemSelection(), self._model
        for at in (at for at, row in enumerate(self.rows) if wanted(row)):
            selection.select(model.index(at, 0), model.index(at, len(model.columns) - 1))
        self.selectionModel().select(selection, self.selectionModel().SelectionFlag.ClearAndSelect)

    def _sort(self) -> None:
        selected = set(map(id, self.selected_rows()))
        self.set_rows(self.rows, bold=self._model.bold)
        self.select_where(lambda row: id(row) in selected)


def _sort_key(value: object) -> tuple[int, object]:
    """Sort blanks first, then numbers, then text."""
    if isinstance(value, str):
        return 2, value.casefold()
    return (0, 0) if value is None else (1, value)


def _alignment(column: Column) -> Qt.AlignmentFlag:
    return column.align | Qt.AlignmentFlag.AlignVCenter

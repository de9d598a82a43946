"""The findings as a ranked list of sentences, and as a table of bases and groups."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView

from nmfexplorer.audits.report import AuditReport, Finding
from nmfexplorer.gui.kit.grid import Grid, Index, draw_card
from nmfexplorer.gui.kit.pictures import PixmapCache
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.kit.widgets import tooltip

Role = Qt.ItemDataRole

_LINES, _PADDING = 3, 8
_WHOLE_WIDTH = 10_000
_COLUMN_WIDTH, _WIDEST_TITLE = 74, 180
_MOST_OPACITY = 0.75
_ROOT = QModelIndex()


class FindingList(Grid[Finding]):
    def __init__(self, pictures: PixmapCache) -> None:
        super().__init__(pictures, _WHOLE_WIDTH)
        self.setAccessibleName("Findings, the strongest first")

    def cell_height(self, width: int) -> int:
        return _LINES * self.fontMetrics().lineSpacing() + _PADDING

    def describe(self, item: Finding) -> str:
        return item.sentence

    def paint_cell(self, painter: QPainter, area: QRectF, item: Finding, selected: bool) -> None:
        draw_card(painter, area, selected)
        painter.setPen(QColor(colours().text))
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(area.adjusted(_PADDING, 2, -_PADDING, -2), flags, item.sentence)


class _Effects(QAbstractTableModel):
    report: AuditReport | None = None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.report.audit.basis_order) if self.report else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.report.audit.groups.names) if self.report else 0

    def finding(self, index: Index) -> Finding:
        assert self.report
        return self.report.cell(self.report.audit.basis_order[index.row()], index.column())

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        assert self.report
        table = self.report.audit.table
        cell = self.report.audit.basis_order[index.row()], index.column()
        effect = table.at(*cell).effect
        if role == Role.DisplayRole:
            return f"{100 * effect:+.0f}" if table.significant[cell] else ""
        if role == Role.BackgroundRole:
            colour = series_colour(0 if effect > 0 else 1)
            colour.setAlphaF(_MOST_OPACITY * abs(effect))
            return colour
        if role in (Role.ToolTipRole, Role.AccessibleTextRole):
            finding = self.finding(index)
            text = f"{finding.sentence}\n{finding.contrast.describe()}"
            return tooltip(text) if role == Role.ToolTipRole else text
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if self.report is None or role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        audit = self.report.audit
        if side == Qt.Orientation.Horizontal:
            text = audit.groups.names[section]
        else:
            text = self.report.title(audit.basis_order[section])
        return text if role == Role.DisplayRole else tooltip(text)


class EffectTable(QTableView):
    """Bases × groups. A cell has a number only where its effect is significant."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self._effects = _Effects(self)
        self.setModel(self._effects)
        self.setAccessibleName("The effect of each basis in each group")
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setDefaultSectionSize(_COLUMN_WIDTH)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        bases = self.verticalHeader()
        bases.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        bases.setDefaultSectionSize(self.fontMetrics().height() + 8)
        bases.setMaximumWidth(_WIDEST_TITLE)
        bases.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.selectionModel().currentChanged.connect(self.moved)

    @property
    def finding(self) -> Finding | None:
        current = self.currentIndex()
        return self._effects.finding(current) if current.isValid() else None

    def show_report(self, report: AuditReport) -> None:
        effects, current = self._effects, self.currentIndex()
        if report is effects.report:
            return
        row, column = current.row(), current.column()
        effects.beginResetModel()
        effects.report = report
        effects.endResetModel()
        kept = effects.index(row, column)
        self.setCurrentIndex(kept if kept.isValid() else effects.index(0, 0))

"""Model/view grids of painted cells, such as thumbnails, that fill their width."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QPoint,
    QPointF,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from nmfexplorer.collection.model import Photo
from nmfexplorer.gui.kit.pictures import PixmapCache, draw_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import tooltip

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex

_GAP = 4
_ASPECT = 0.72


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str | QColor,
    *,
    bold: bool = False,
    italic: bool = False,
    right: bool = False,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    """Draw one elided line of plain text."""
    painter.save()
    font = painter.font()
    font.setBold(bold)
    font.setItalic(italic)
    painter.setFont(font)
    painter.setPen(QColor(colour))
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    shown = painter.fontMetrics().elidedText(text, elide, int(area.width()))
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, shown)
    painter.restore()


def draw_card(painter: QPainter, area: QRectF, selected: bool) -> None:
    painter.setPen(QPen(QColor(colours().accent if selected else colours().border), 1 + selected))
    painter.setBrush(QColor(colours().panel))
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)


class _Rows(QAbstractListModel):
    def __init__(self, describe: Callable[[int], str], parent: QObject) -> None:
        super().__init__(parent)
        self.count = 0
        self._describe = describe

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.count

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled  # where the view allows it

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self._describe(index.row()))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return self._describe(index.row())
        return None


class _Cells(QStyledItemDelegate):
    def __init__(self, grid: "Grid[Any]") -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        item = self._grid.items[index.row()]
        area = self._grid.cell_area(index.row())
        self._grid.paint_cell(painter, area, item, selected)
        painter.restore()
        if option.state & QStyle.StateFlag.State_HasFocus and not selected:
            painter.setPen(QPen(QColor(colours().accent), 2, Qt.PenStyle.DotLine))
            painter.drawRoundedRect(area.adjusted(-2, -2, 2, 2), 8, 8)


class Grid(QListView, Generic[Item]):
    """Subclasses give `cell_height`, `paint_cell` and `describe`, and may refine `click`."""

    picked = Signal(object)  # the item clicked, or reached with the arrow keys
    opened = Signal(object)  # by double click or Enter
    menu_wanted = Signal(object, QPoint)  # the item under a right click, and where on the screen
    selection_changed = Signal()

    def __init__(self, pictures: PixmapCache, cell_width: int) -> None:
        super().__init__()
        self.pictures = pictures
        self.items: Sequence[Item] = ()
        self._least_width = cell_width
        self._rows = _Rows(lambda row: self.describe(self.items[row]), self)
        self.setProperty("role", "grid")
        self.setModel(self._rows)
        self.setItemDelegate(_Cells(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(4000)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(self._open)
        self.selectionModel().selectionChanged.connect(self.selection_changed)
        pictures.arrived.connect(self.repaint_cells)

    def cell_height(self, width: int) -> int:
        raise NotImplementedError

    def paint_cell(self, painter: QPainter, area: QRectF, item: Item, selected: bool) -> None:
        raise NotImplementedError

    def describe(self, item: Item) -> str:
        """Return an item's text for the tooltip and for screen readers."""
        raise NotImplementedError

    def click(self, item: Item, area: QRectF, point: QPointF) -> None:
        self.picked.emit(item)

    def set_items(self, items: Sequence[Item]) -> None:
        """Show these items. A list of the same length keeps the scroll position and selection."""
        if len(items) == len(self.items):
            self.items = items
            self.repaint_cells()
            return
        scrolled = self.verticalScrollBar().value()
        self._rows.beginResetModel()
        self.items, self._rows.count = items, len(items)
        self._rows.endResetModel()
        if scrolled:
            self.executeDelayedItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self.selection_changed.emit()

    def set_cell_width(self, width: int) -> None:
        self._least_width = width
        self.fit_cells()

    def selected_items(self) -> list[Item]:
        spans = self.selectionModel().selection()
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}  # type: ignore[attr-defined]
        return [self.items[row] for row in sorted(rows)]

    def select_row(self, row: int) -> None:
        index = self._rows.index(row)
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(index, flags.NoUpdate)
        self.selectionModel().select(QItemSelection(index, index), flags.ClearAndSelect)
        self.scrollTo(index)

    def cell_area(self, row: int) -> QRectF:
        return QRectF(self.visualRect(self._rows.index(row))).adjusted(_GAP, _GAP, -_GAP, -_GAP)

    def repaint_cells(self) -> None:
        self.viewport().update()

    def fit_cells(self) -> None:
        room = max(self.viewport().width() - 2, 4 * _GAP)
        width = room // max(room // self._least_width, 1)
        size = QSize(width, self.cell_height(width - 2 * _GAP) + 2 * _GAP)
        if size != self.gridSize():
            self.setGridSize(size)

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(32)  # Qt would scroll a whole cell for each notch

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_cells()
        super().resizeEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        row = self.indexAt(event.position().toPoint()).row()
        if row >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self.click(self.items[row], self.cell_area(row), event.position())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        index = self.currentIndex() if by_key else self.indexAt(event.pos())
        if index.isValid():
            self.menu_wanted.emit(self.items[index.row()], event.globalPos())
        super().contextMenuEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and before.isValid():
            self._open(before)
            return
        super().keyPressEvent(event)
        if self.currentIndex() != before and self.currentIndex().isValid():
            self.picked.emit(self.items[self.currentIndex().row()])

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(self.items[index.row()])


class PhotoGrid(Grid[int]):
    """Thumbnails of photos, which are given by their positions in the collection."""

    def __init__(
        self,
        pictures: PixmapCache,
        photos: Sequence[Photo],
        caption: Callable[[int], str] | None = None,
        cell_width: int = 170,
    ) -> None:
        self._photos = photos
        self._caption = caption
        super().__init__(pictures, cell_width)

    def cell_height(self, width: int) -> int:
        return int(width * _ASPECT) + (self.fontMetrics().height() + 4 if self._caption else 0)

    def caption_area(self, area: QRectF) -> QRectF:
        return area.adjusted(0, int(area.width() * _ASPECT) + 1, 0, 1)

    def describe(self, item: int) -> str:
        return f"{self._photos[item].path}\n{self._caption(item) if self._caption else ''}".strip()

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        if selected:
            painter.setPen(QPen(QColor(colours().accent), 2))
            painter.setBrush(QColor(colours().selection))
            painter.drawRoundedRect(area.adjusted(-2.5, -2.5, 2.5, 2.5), 6, 6)
            painter.setBrush(Qt.BrushStyle.NoBrush)
        picture = QRectF(area.x(), area.y(), area.width(), int(area.width() * _ASPECT))
        self.paint_photo(painter, picture, item)
        self.paint_caption(painter, self.caption_area(area), item)

    def paint_photo(self, painter: QPainter, area: QRectF, item: int) -> QRectF:
        """Draw the whole photo within the area, and return where it lies."""
        return draw_picture(painter, area, self.pictures.thumbnail(self._photos[item]), crop=False)

    def paint_caption(self, painter: QPainter, area: QRectF, item: int) -> None:
        if self._caption:
            draw_text(painter, area.adjusted(2, 0, -2, 0), self._caption(item), colours().muted)

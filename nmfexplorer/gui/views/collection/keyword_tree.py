"""The keywords in use as a tree with counts, to search by, rearrange and tag with."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QAbstractItemModel, QMimeData, QModelIndex, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QDrag, QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from nmfexplorer.gui.kit.grid import Index, PhotoGrid
from nmfexplorer.gui.kit.widgets import counted, pop_up, tooltip
from nmfexplorer.gui.panels.keyword_chips import (
    add_never_export,
    add_never_suggest,
    ask_to_drop,
    tag_and_say,
)
from nmfexplorer.gui.state.navigation import Search
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import SEPARATOR, Keyword, fold, is_within
from nmfexplorer.keywords.tree import KeywordTree
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.keywords import keyword_edits

_PATH = Qt.ItemDataRole.UserRole
_TIP = "Click to find its photos. Drag it onto another keyword to move it, or onto photos to tag."
_TOP_TIP = "Click to show every photo. Drop a keyword here to move it to the top level."
_NEVER, _PRIVATE = "⊘", "◼"

#: The branches that are never suggested, and those that are never exported.
_Barred = tuple[tuple[Keyword, ...], tuple[Keyword, ...]]


class _PathEditor(QStyledItemDelegate):
    """Edits the whole path, so that the keyboard can move a keyword as well as rename it."""

    def __init__(self, tree: "KeywordTreeView") -> None:
        super().__init__(tree)
        self._tree = tree

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        return QLineEdit(parent)

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        editor.setGeometry(0, option.rect.y(), self._tree.viewport().width(), option.rect.height())

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        if not editor.text():  # a new count must not undo the typing
            word = self._tree.word
            editor.setText(word)
            leaf = partial(editor.setSelection, word.rindex(word.leaf), len(word))
            QTimer.singleShot(0, editor, leaf)  # after Qt has selected the whole

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        self._tree.rename(Keyword(index.sibling(index.row(), 0).data(_PATH)), editor.text())


class KeywordTreeView(QTreeWidget):
    """The tree of keywords. `selection` gives the photos that are selected beside it."""

    def __init__(self, session: QtSession, selection: Callable[[], list[int]]) -> None:
        super().__init__()
        self._session, self._selection = session, selection
        self._items: dict[str, QTreeWidgetItem] = {}
        self._described: dict[str, object] = {}  # what each item shows
        self._shown: tuple[object, ...] = (None, None)
        self._searched: QTreeWidgetItem | None = None
        self._filter = ""
        self.setAccessibleName("Keywords")
        self.setProperty("role", "tree")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        digits = self.fontMetrics().horizontalAdvance(f"{len(session.photos):,}")
        self.header().setMinimumSectionSize(digits)
        self.setColumnWidth(1, digits + 12)
        self.setItemDelegate(_PathEditor(self))
        self.setEditTriggers(self.EditTrigger.EditKeyPressed)
        self.setDragDropMode(self.DragDropMode.DragDrop)
        self.top = QTreeWidgetItem(self, ["All photos", f"{len(session.photos):,}"])
        self.top.setData(0, _PATH, "")
        self.top.setToolTip(0, tooltip(_TOP_TIP))
        self.top.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.itemClicked.connect(self._find)
        self.itemActivated.connect(self._find)

    @property
    def word(self) -> Keyword:
        """The current keyword, which is also the one being dragged. Empty for none."""
        return _path(self.currentItem())

    def item_of(self, word: str) -> QTreeWidgetItem | None:
        return self._items.get(fold(word))

    def refresh(self) -> None:
        """Change only what differs, so that open branches and the scroll position stay."""
        tree, labelling = self._session.keyword_tree, self._session.labelling
        never = labelling.never_suggested, labelling.never_exported
        if tree is not self._shown[0] or never != self._shown[1]:
            self._shown = tree, never
            self._fill(tree, never)
        searched = self.item_of((self._session.place.search or Search()).keyword or "")
        if searched is not self._searched:
            self._searched = searched
            self.setCurrentItem(searched or self.top)

    def _fill(self, tree: KeywordTree, never: _Barred) -> None:
        first = not self._items
        for key in sorted(self._items.keys() - set(map(fold, tree.words)), reverse=True):
            item = self._items.pop(key)
            del self._described[key]
            if item is self.currentItem():  # or Qt would light up a neighbour
                self.setCurrentIndex(QModelIndex())
            (item.parent() or self.invisibleRootItem()).removeChild(item)
        waiting = [("", self.invisibleRootItem())]
        for path, parent in waiting:
            for row, word in enumerate(tree.children(path), not path):
                key, said = word.key, (word, tree.counts[word.key], never)
                if key not in self._items:
                    parent.insertChild(row, self._items.setdefault(key, _new_item()))
                    parent.setExpanded(not first or len(tree.words) < 40)
                if self._described.get(key) != said:
                    self._described[key] = said
                    _describe(self._items[key], *said)
                waiting.append((word, self._items[key]))
        if self._filter:
            self.set_filter(self._filter)

    def set_filter(self, text: str) -> None:
        """Show only the keywords that hold this text, with the levels above and beneath them."""
        self._filter, text = text, fold(text)
        found = (Keyword(key) for key in self._items if text in key)
        wanted = {path for key in found for path in key.lineage} if text else self._items
        for key, item in self._items.items():
            item.setHidden(key not in wanted)
            if text:
                item.setExpanded(True)

    def rename(self, old: Keyword, new: str) -> None:
        """Rename or move a keyword, with all those beneath it."""
        path = SEPARATOR.join(Keyword(new).levels).strip(SEPARATOR)
        if not path or path == old:
            return
        merged = fold(path) != old.key and fold(path) in self._items
        try:
            keyword_edits.rename_keywords(self._session, {old: (path,)})
        except InputError as error:
            self._session.message_posted.emit(str(error))
            return
        self._session.message_posted.emit(f"“{old}” is now {'part of ' * merged}“{path}”.")
        searched = (self._session.place.search or Search()).keyword
        if searched and is_within(searched, [old]):
            below = Keyword(searched).levels[len(old.levels) :]
            self._session.navigation.select(search=Search(keyword=SEPARATOR.join([path, *below])))

    def startDrag(self, actions: Qt.DropAction) -> None:
        if (item := self.currentItem()) and self.word:
            drag = QDrag(self)
            drag.setMimeData(data := QMimeData())
            data.setText(self.word)
            drag.setPixmap(self.viewport().grab(self.visualItemRect(item)))
            drag.exec(Qt.DropAction.CopyAction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.source() is self or isinstance(event.source(), PhotoGrid))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # which scrolls at the edges
        self.clearSelection()
        event.setAccepted(self._drop_action(event) is not None)
        if event.isAccepted():
            (self.itemAt(event.position().toPoint()) or self.top).setSelected(True)

    def dropEvent(self, event: QDropEvent) -> None:
        self.stopAutoScroll()
        self.clearSelection()
        if action := self._drop_action(event):
            event.accept()
            action()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        item = self.currentItem() if by_key else self.itemAt(event.pos())
        if not (item and (word := _path(item))):
            return
        session, photos = self._session, self._selection()
        with pop_up(self, event.globalPos()) as menu:
            menu.addAction("Find Its Photos", partial(self._search, word))
            if photos:
                selected = counted(len(photos), "Selected Photo")
                tag = partial(tag_and_say, session, photos, [word])
                menu.addAction(f"Add to {selected}", partial(tag, True))
                menu.addAction(f"Remove from {selected}", partial(tag, False))
            menu.addSeparator()
            menu.addAction("Rename or Move", partial(self._edit, word))
            menu.addAction("Drop from All Photos…", partial(ask_to_drop, self, session, [word]))
            add_never_suggest(menu, session, word)
            add_never_export(menu, session, word)

    def _drop_action(self, event: QDropEvent) -> Callable[[], None] | None:
        source, target = event.source(), _path(self.itemAt(event.position().toPoint()))
        if isinstance(source, PhotoGrid) and target:
            return partial(tag_and_say, self._session, source.selected_items(), [target], True)
        moved = f"{target}{SEPARATOR}{self.word.leaf}"
        if source is self and not is_within(target, [self.word]) and fold(moved) != self.word.key:
            return partial(self.rename, self.word, moved)
        return None

    def _edit(self, word: Keyword) -> None:
        if item := self.item_of(word):
            self.setCurrentItem(item, 0)
            self.editItem(item)

    def _find(self, item: QTreeWidgetItem) -> None:
        self._search(_path(item))

    def _search(self, word: Keyword) -> None:
        self._session.navigation.go(search=Search(keyword=word) if word else None)


def _path(item: QTreeWidgetItem | None) -> Keyword:
    return Keyword(item.data(0, _PATH) if item else "")


def _new_item() -> QTreeWidgetItem:
    item = QTreeWidgetItem()
    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
    item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item


def _describe(item: QTreeWidgetItem, word: Keyword, count: int, never: _Barred) -> None:
    unsuggested, unexported = (is_within(word, branches) for branches in never)
    marks = [mark for mark, on in ((_NEVER, unsuggested), (_PRIVATE, unexported)) if on]
    notes = [
        n for n, on in (("never suggested", unsuggested), ("never exported", unexported)) if on
    ]
    item.setData(0, _PATH, str(word))
    item.setText(0, " ".join([*marks, word.leaf]))
    item.setText(1, f"{count:,}")
    item.setToolTip(0, tooltip(f"{', '.join([word, *notes])}\n{_TIP}"))

"""The user's answers that fit no photo, and attaching them to other photos."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.pages import Pages
from nmfexplorer.gui.kit.table import Column, Table
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, label, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.project.orphans import Orphan
from nmfexplorer.session.keywords import keyword_edits

_COLUMNS = (
    Column("Last seen as", 170),
    Column("Keywords", 200),
    Column("Rejected", 80),
    Column("Looks like"),
)
_ABOUT = (
    "These photos were tagged, and are now gone or replaced by other pictures. Their keywords "
    "return by themselves if the photos do. To give them to another photo, select a row and that "
    "photo. One that looks the same may be the picture saved again, or the next frame of a burst."
)


class OrphansDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keywords of Missing Photos")
        self._session = session
        self._step_at_first = session.history.to_undo
        self.table = Table(_COLUMNS, "Select the keywords to attach or discard")
        self.search = QLineEdit(placeholderText="Filter by file name", clearButtonEnabled=True)
        self.search.setToolTip(tooltip("Show only the photos whose path holds this text"))
        self.photos = PhotoGrid(session.pictures, session.photos, self._name, cell_width=130)
        self.photos.setAccessibleName("Photos")
        self.attach = button("Attach", "Give these keywords to that photo", self._attach, "primary")
        self.attach_alike = button(
            "Attach to Look-alikes",
            "Give every row's keywords to its look-alike; with several rows selected, only theirs",
            self._attach_to_lookalikes,
        )
        self.discard = button("Discard", "Forget the selected keywords", self._discard)
        self.undo = button("Undo", "Take back the last change made here", session.undo)
        self.undo.setShortcut(QKeySequence.StandardKey.Undo)
        sides = row(self.table, column(self.search, self.photos), spacing=12)
        sides.setStretch(0, 3)
        sides.setStretch(1, 2)
        self.pages = Pages(frame(column(label(_ABOUT, "muted", wrap=True), sides)))
        close = button("Close", "Close this window; the changes stay", self.reject)
        footer = row(self.undo, self.discard, STRETCH, self.attach_alike, self.attach, close)
        self.setLayout(column(self.pages, footer, margin=16))
        self.resize(1140, 560)
        self.search.textChanged.connect(self._filter)
        self.table.selectionModel().selectionChanged.connect(self._show_lookalike)
        self.photos.selection_changed.connect(self._enable)
        session.edits_changed.connect(self._list_orphans)
        self._filter("")
        self._list_orphans()

    def _name(self, photo: int) -> str:
        return self._session.photos[photo].path.rpartition("/")[2]

    def _row(self, orphan: Orphan) -> tuple[object, ...]:
        alike = "" if orphan.lookalike is None else self._session.photos[orphan.lookalike].path
        return orphan.path or "(unknown)", *map(", ".join, orphan.answer), alike, orphan

    def _lookalikes(self) -> list[tuple[Orphan, int]]:
        chosen = self._selected() if len(self._selected()) > 1 else [r[-1] for r in self.table.rows]
        return [(each, each.lookalike) for each in chosen if each.lookalike is not None]

    def _show_lookalike(self) -> None:
        alike = [each.lookalike for each in self._selected()[:1] if each.lookalike is not None]
        self.photos.clearSelection()
        if alike and alike[0] in self.photos.items:
            self.photos.select_row(self.photos.items.index(alike[0]))
        self._enable()

    def _selected(self) -> list[Orphan]:
        return [each[-1] for each in self.table.selected_rows()]

    def _list_orphans(self) -> None:
        orphans = self._session.orphans()
        self.table.set_rows([self._row(each) for each in orphans])
        self.table.selectRow(0)
        if orphans:
            self.pages.show_content()
        else:
            self.pages.explain("None left over", "All your keywords are with their photos.")
        self._enable()

    def _filter(self, text: str) -> None:
        text, photos = text.strip().casefold(), self._session.photos
        self.photos.clearSelection()
        self.photos.set_items([n for n, each in enumerate(photos) if text in each.path.casefold()])

    def _enable(self) -> None:
        selected = len(self._selected())
        self.attach.setEnabled(selected == len(self.photos.selected_items()) == 1)
        self.attach_alike.setVisible(bool(self._lookalikes()))
        self.discard.setEnabled(selected > 0)
        self.undo.setEnabled(self._session.history.to_undo is not self._step_at_first)

    def _attach(self) -> None:
        keyword_edits.attach_orphans(
            self._session, [(self._selected()[0], self.photos.selected_items()[0])]
        )

    def _attach_to_lookalikes(self) -> None:
        keyword_edits.attach_orphans(self._session, self._lookalikes())

    def _discard(self) -> None:
        keyword_edits.discard_orphans(self._session, self._selected())

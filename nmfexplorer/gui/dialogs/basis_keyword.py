"""Turning a basis into a keyword, with the photos on either side of the threshold in view."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QDialog, QWidget

from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.grid import PhotoGrid, draw_text
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, counted, label, row
from nmfexplorer.gui.panels.keyword_chips import KeywordChips
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import distinct, without
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.keyword_tools import BasisAsKeyword

_STEP = 0.01
_LEFT_OUT_OPACITY = 0.3
_HINT = "Slide until the left is mostly right. Click a photo to leave it out, or to take it in."
_THRESHOLD_TIP = "How much of a photo this basis must make up for the photo to get the keyword."


class _Candidates(PhotoGrid):
    """The photos on one side of the threshold. A click or Space makes an exception of one."""

    toggled = Signal(int)

    def __init__(self, session: QtSession, shares: Array, above: bool) -> None:
        self._shares, self._above = shares, above
        self.exceptions: set[int] = set()
        super().__init__(session.pictures, session.photos, self._verdict, 130)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setAccessibleName(f"Photos {'above' if above else 'below'} the threshold")

    def paint_cell(self, painter: QPainter, area: QRectF, item: int, selected: bool) -> None:
        painter.setOpacity(_LEFT_OUT_OPACITY if self._above and item in self.exceptions else 1)
        super().paint_cell(painter, area, item, not self._above and item in self.exceptions)

    def paint_caption(self, painter: QPainter, area: QRectF, item: int) -> None:
        palette, marked = colours(), item in self.exceptions
        ink = (palette.wrong if self._above else palette.right) if marked else palette.muted
        painter.setOpacity(1)
        draw_text(painter, area.adjusted(2, 0, -2, 0), self._verdict(item), ink, bold=marked)

    def click(self, item: int, area: QRectF, point: QPointF) -> None:
        self.toggled.emit(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self.toggled.emit(self.items[self.currentIndex().row()])
        else:
            super().keyPressEvent(event)

    def _verdict(self, photo: int) -> str:
        if photo in self.exceptions:
            return "✗ left out" if self._above else "✓ taken in"
        return f"{self._shares[photo]:.2f}"


class BasisKeywordDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget, basis: int) -> None:
        super().__init__(parent)
        tracker = session.bases.tracker
        assert tracker
        self._session, self._basis, self._identity = session, basis, tracker.identities[basis]
        self._discovery = tracker.discovery
        self._share = self._discovery.weights[basis]
        self._order = np.argsort(-self._share, kind="stable")
        self._slid = False
        self.field = KeywordField("The keyword", "What these photos show")
        self.field.setText(session.edits.names.get(self._identity, ""))
        self.field.set_known(session.keyword_tree.words)
        self.names = KeywordChips(session)
        limits = _STEP, max(float(self._share.max()), _STEP)
        self.threshold = SliderBox("Threshold", _THRESHOLD_TIP, limits, limits[1] / 2, step=_STEP)
        self.above, self.below = (_Candidates(session, self._share, side) for side in (True, False))
        self._by_hand: dict[int, bool] = {}  # whether a photo gets it, wherever the threshold lies
        self._refused: set[int] = set()  # photos for which the user has rejected it
        for side in (self.above, self.below):
            side.toggled.connect(self._toggle)
        self._titles = label(role="section"), label(role="section")
        self.add = button("Add", "One Undo takes it back from all of them", self._add, "primary")
        self._lay_out()
        self._advice: Task[BasisAsKeyword] = session.task(self)
        self._advice.finished.connect(self._take_advice)
        self.field.textChanged.connect(self._ask_advice)
        self.names.clicked.connect(self._take_name)
        self.threshold.edited.connect(self._slide)
        self._ask_advice()

    def _lay_out(self) -> None:
        self.setWindowTitle(f"Turn into a Keyword: {self._session.basis_title(self._basis)}")
        self.resize(940, 620)
        top = row(
            column(label("Keyword"), self.field, self.names, spacing=4), self.threshold, spacing=24
        )
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        sides = row(column(self._titles[0], self.above), column(self._titles[1], self.below))
        hint = label(_HINT, "muted")
        buttons = row(hint, STRETCH, button("Cancel", "Change nothing", self.reject), self.add)
        layout = column(top, sides, buttons, margin=16, spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _chosen(self) -> Array:
        """Return whether each photo gets the keyword."""
        chosen = self._share >= self.threshold.box.value()
        chosen[list(self._refused)] = False
        chosen[list(self._by_hand)] = list(self._by_hand.values())
        return chosen

    def _toggle(self, photo: int) -> None:
        wanted = not self._chosen()[photo]
        self._by_hand.pop(photo, None)  # a second click takes the first back
        if self._chosen()[photo] != wanted:
            self._by_hand[photo] = wanted
        self._slid = True  # or late advice would move the photos under the pointer
        self._preview()

    def _ask_advice(self) -> None:
        session, words = self._session, distinct(self.field.words())
        self._advice.request(
            session.results.bases.basis_as_keyword(self._discovery, self._basis, words)
        )
        tags = session.labelling.tags.items()
        refusing = {file for file, its in tags if its.rejected and not without(words, its.rejected)}
        photos = enumerate(session.photos if words and refusing else ())
        self._refused = {position for position, photo in photos if photo.key in refusing}
        self._preview()

    def _take_advice(self, advice: BasisAsKeyword) -> None:
        self.names.set_chips(
            [Chip(word, "suggested", tip="Often goes with this basis") for word in advice.names]
        )
        if not self._slid:
            self.threshold.set_value(advice.threshold)
        self._preview()

    def _take_name(self, chip: Chip) -> None:
        self.field.setText(chip.word)

    def _slide(self) -> None:
        self._slid = True
        self._preview()

    def _preview(self) -> None:
        chosen, above = self._chosen(), self._share >= self.threshold.box.value()
        count, reaching = int(chosen.sum()), int(above.sum())
        self.above.exceptions = self.below.exceptions = {*np.flatnonzero(chosen != above).tolist()}
        self.above.set_items(self._order[:reaching][::-1].tolist())
        self.below.set_items(self._order[reaching:].tolist())
        self._titles[0].setText(f"✓ {count:,} get the keyword, weakest first")
        self._titles[1].setText(f"✗ {len(self._order) - count:,} do not, strongest first")
        self.add.setText(f"Add to {counted(count, 'Photo')}")
        self.add.setEnabled(bool(count and self.field.words()))

    def _add(self) -> None:
        if self.field.ask_which():
            return
        photos = np.flatnonzero(self._chosen()).tolist()
        keyword_edits.tag_from_basis(
            self._session, self._identity, photos, self.field.words(), self._by_hand
        )
        self.accept()

"""Turning a basis into a keyword, with the photos on either side of the threshold in view."""

import numpy as np
from PySide6.QtWidgets import QDialog, QWidget

from nmfexplorer.gui.kit.chips import Chip, Chips
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, counted, label, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.keyword_tools import BasisAsKeyword

_STEP = 0.01
_PREVIEWED = 600
_THRESHOLD_TIP = "How much of a photo this basis must make up for the photo to get the keyword."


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
        self.names = Chips()
        limits = _STEP, max(float(self._share.max()), _STEP)
        self.threshold = SliderBox("Threshold", _THRESHOLD_TIP, limits, limits[1] / 2, step=_STEP)
        self.above, self.below = (
            PhotoGrid(session.pictures, session.photos, self._caption, 130) for _ in range(2)
        )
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
        hint = label(
            "Move the slider until the left is mostly right, and the right mostly wrong.", "muted"
        )
        buttons = row(hint, STRETCH, button("Cancel", "Change nothing", self.reject), self.add)
        layout = column(top, sides, buttons, margin=16, spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _caption(self, photo: int) -> str:
        return f"{self._share[photo]:.2f}"

    def _chosen(self) -> int:
        """How many photos reach the threshold."""
        return int((self._share >= self.threshold.box.value()).sum())

    def _ask_advice(self) -> None:
        results = self._session.results
        self._advice.request(
            results.basis_as_keyword(self._discovery, self._basis, self.field.words())
        )
        self._preview()

    def _take_advice(self, advice: BasisAsKeyword) -> None:
        self.field.set_known(advice.known)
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
        count = self._chosen()
        self.above.set_items(self._order[:count][::-1][:_PREVIEWED].tolist())
        self.below.set_items(self._order[count:][:_PREVIEWED].tolist())
        self._titles[0].setText(f"✓ {count:,} get the keyword, weakest first")
        self._titles[1].setText(f"✗ {len(self._order) - count:,} do not, strongest first")
        self.add.setText(f"Add to {counted(count, 'Photo')}")
        self.add.setEnabled(bool(count and self.field.words()))

    def _add(self) -> None:
        photos = self._order[: self._chosen()].tolist()
        self._session.tag_from_basis(self._identity, photos, self.field.words())
        self.accept()

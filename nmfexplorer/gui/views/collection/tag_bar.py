"""Adding keywords to the selected photos, and removing them."""

from collections import Counter
from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFrame, QSizePolicy

from nmfexplorer.gui.kit.chips import Chip, Chips, chip_height
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, counted, frame, label, row
from nmfexplorer.gui.state.session import QtSession

_CHIPS = 12
_TIP = "Part several keywords with commas. Enter adds them."


class TagBar(QFrame):
    """The bar under the photos. Its height is fixed, so selecting never moves them."""

    def __init__(
        self, session: QtSession, select_all: Callable[[], None], isolate: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self._photos: Sequence[int] = ()
        self.count = label(role="section")
        self.all = button("Select All", "Select every photo found", select_all, "flat")
        self.only = button(
            "Show Only These", "In the grid, to check them before tagging", isolate, "flat"
        )
        self._hint = ElidedLabel("muted")
        self._hint.setText("Select photos to tag them together. Shift and Ctrl select several.")
        self.field = KeywordField("Keywords for the selected photos", _TIP)
        self.add = button("Add", "Give them these keywords", lambda: self._answer(True), "primary")
        self.remove = button(
            "Remove",
            "Take these keywords from them, and stop suggesting them there. No file is changed.",
            lambda: self._answer(False),
        )
        self.chips = Chips()
        self.chips.setFixedHeight(chip_height(self.fontMetrics()) - 2)
        self._counting: Task[Counter[str]] = session.task(self)
        self.setProperty("role", "card")
        line = row(self.count, self.all, self.field, self.add, self.remove)
        below = frame(row(self._hint, self.chips, self.only))
        below.setFixedHeight(self.only.sizeHint().height())
        self.chips.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setLayout(column(line, below, margin=8, spacing=4))
        self.field.entered.connect(self.add.click)
        self.field.textChanged.connect(self._enable)
        self.chips.clicked.connect(self._take_chip)
        self._counting.finished.connect(self._show_counts)
        self.set_photos([])

    def set_photos(self, photos: Sequence[int]) -> None:
        self._photos = photos
        self.count.setText(f"{len(photos):,} selected")
        self._hint.setVisible(not photos)
        for widget in (self.chips, self.only):
            widget.setVisible(bool(photos))
        self._enable()
        self._counting.request(self._session.results.keyword_counts(photos))

    def _show_counts(self, uses: Counter[str]) -> None:
        tip = "Click to add it to the rest, or to remove it"
        self.chips.set_chips(
            [
                Chip(word, note=f"×{times:,}" if len(self._photos) > 1 else "", tip=tip)
                for word, times in uses.most_common(_CHIPS)
            ]
        )

    def _enable(self) -> None:
        for each in (self.add, self.remove):
            each.setEnabled(bool(self._photos and self.field.text().strip()))

    def _take_chip(self, chip: Chip) -> None:
        self.field.setText(chip.word)

    def _answer(self, adding: bool) -> None:
        session, words = self._session, self.field.words()
        if not words:
            return
        session.tag(self._photos, words if adding else (), () if adding else words)
        photos = counted(len(self._photos), "photo")
        what = f"“{', '.join(words)}” {'to' if adding else 'from'} {photos}"
        session.message_posted.emit(f"{'Added' if adding else 'Removed'} {what}.")
        self.field.clear()

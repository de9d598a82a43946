"""Adding keywords to the selected photos, and removing them."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QFrame, QSizePolicy

from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.gui.kit.chips import Chip, chip_height
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, frame, label, row
from nmfexplorer.gui.panels.keyword_chips import KeywordChips, tag_and_say
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.session.keywords.keyword_tools import SelectionWords

_CHIPS = 12
_TIP = "Separate keywords with commas, and levels with |, as in Places|Japan. Enter adds them."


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
        self.chips, self.suggested = KeywordChips(session), KeywordChips(session)
        self._counting: Task[SelectionWords] = session.task(self)
        self.setProperty("role", "card")
        line = row(self.count, self.all, self.field, self.add, self.remove)
        below = frame(row(self._hint, self.chips, self.only))
        below.setFixedHeight(self.only.sizeHint().height())
        for chips in (self.chips, self.suggested):
            chips.setFixedHeight(chip_height(self.fontMetrics()) - 2)
            chips.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            chips.clicked.connect(self._take_chip)
        self.setLayout(column(line, below, self.suggested, margin=8, spacing=3))
        self.field.entered.connect(self.add.click)
        self.field.textChanged.connect(self._enable)
        self._counting.finished.connect(self._show_counts)
        self.set_photos([])

    def set_photos(self, photos: Sequence[int], learnt: Suggestions | None = None) -> None:
        if photos != self._photos:  # the old chips would answer for the old photos
            self._show_counts(SelectionWords({}, {}))
        self._photos = photos
        self.count.setText(f"{len(photos):,} selected")
        self._hint.setVisible(not photos)
        for widget in (self.chips, self.only):
            widget.setVisible(bool(photos))
        self._enable()
        self._counting.request(self._session.results.keywords.selection_words(learnt, photos))

    def _show_counts(self, words: SelectionWords) -> None:
        tip = "Click to add it to the rest, or to remove it"
        self.chips.set_chips(self._chips(words.keywords, "plain", tip))
        tip = "✓ and ✗ answer for the selected photos for which it is suggested"
        self.suggested.set_chips(self._chips(words.suggested, "suggested", tip))

    def _chips(self, uses: dict[Keyword, list[int]], kind: str, tip: str) -> list[Chip]:
        several = len(self._photos) > 1
        return [
            Chip(word, kind, f"×{len(uses[word]):,}" * several, tip, photos=tuple(uses[word]))
            for word in sorted(uses, key=lambda word: -len(uses[word]))[:_CHIPS]
        ]

    def _enable(self) -> None:
        for each in (self.add, self.remove):
            each.setEnabled(bool(self._photos and self.field.text().strip()))

    def _take_chip(self, chip: Chip) -> None:
        self.field.setText(chip.word + ";" * ("," in chip.word))

    def _answer(self, adding: bool) -> None:
        if not self.field.ask_which():
            tag_and_say(self._session, self._photos, self.field.words(), adding)
            self.field.clear()

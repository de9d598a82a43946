"""The bar that narrows the test photos by keyword, by kind of mistake and by folder."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from nmfexplorer.gui.kit.widgets import DropDown, row, tooltip
from nmfexplorer.gui.views.annotations.tables import folder_title
from nmfexplorer.session.experiments.error_analysis import Filter, Outcome

_OUTCOMES: dict[object, str] = {
    "any": "Any outcome",
    "wrong": "✗ Wrong",
    "missed": "○ Missed",
    "right": "✓ Right",
}
_ORDERS = {"name": "By name", "best": "Best first", "worst": "Worst first"}


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = QLineEdit(placeholderText="Filter by keyword", clearButtonEnabled=True)
        self.text.setToolTip(tooltip("A whole keyword, or a part of some"))
        self.outcome = DropDown(_OUTCOMES, "Only photos where the keyword had this outcome")
        self.outcome.compact(14)
        self.folder = DropDown({None: "All folders"}, "Only the photos of one folder").compact(12)
        self.order = DropDown(_ORDERS, "Sort the photos by their E_ns")
        self._folders: Sequence[str] = ()
        self.setLayout(row(self.text, self.outcome, self.folder, self.order))
        self.text.textChanged.connect(self.changed)
        for choice in (self.outcome, self.folder, self.order):
            choice.activated.connect(self.changed)

    @property
    def value(self) -> Filter:
        outcome: Any = self.outcome.value
        folder = None if self.folder.value is None else str(self.folder.value)
        if isinstance(outcome, tuple):
            return Filter(self.text.text(), "any", folder, outcome)
        return Filter(self.text.text(), outcome, folder)

    def set_folders(self, folders: Sequence[str]) -> None:
        """Offer these. A chosen folder that is not among them is given up."""
        self.folder.setVisible(len(folders) > 1)
        if folders != self._folders:
            self._folders = folders
            self.folder.set_options({None: "All folders"} | {f: folder_title(f) for f in folders})
            self.changed.emit()

    def choose_keyword(self, word: str, outcome: Outcome | None = None) -> None:
        self.outcome.set_options(_OUTCOMES)
        self.outcome.set_value(outcome)
        self.text.setText(word)
        self.changed.emit()

    def choose_pair(self, missed: str, wrong: str) -> None:
        self.outcome.set_options(_OUTCOMES | {(missed, wrong): f"○ {missed}  ✗ {wrong}"})
        self.outcome.set_value((missed, wrong))
        self.text.clear()
        self.changed.emit()

    def choose_folder(self, folder: str | None) -> None:
        self.folder.set_value(folder)
        self.changed.emit()

    def clear(self) -> None:
        self.choose_keyword("", "any")
        self.choose_folder(None)

"""Narrowing the photos by folder, date and whether they have keywords."""

from datetime import date
from typing import cast

from PySide6.QtCore import QDate, QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QDateEdit, QWidget

from nmfexplorer.gui.kit.widgets import DropDown, frame, label, row, tooltip
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.query import Query

_TAGGED: dict[object, str] = {
    None: "Tagged or not",
    True: "With keywords",
    False: "Without keywords",
}


class Filters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.folder = DropDown({}, "Only this folder and those inside it").compact()
        self.tagged = DropDown(_TAGGED, "Whether a photo has a confirmed keyword").compact()
        self.dated = QCheckBox("Taken")
        self.since, self.until = (self._date_box(name) for name in ("First day", "Last day"))
        self._dates = frame(row(self.dated, self.since, label("to"), self.until))
        layout = row(self.folder, self.tagged, self._dates)
        for choice in (self.folder, self.tagged):
            layout.setStretchFactor(choice, 1)
        self.setLayout(layout)
        for signal in (self.folder.activated, self.tagged.activated, self.dated.clicked):
            signal.connect(self.changed)

    def offer(self, catalogue: Catalogue) -> None:
        """List the folders and dates of the first catalogue, since a session's never change."""
        if self.folder.count():
            return
        folders: dict[object, str] = {name: name for name in catalogue.folders}
        self.folder.set_options({None: "All folders"} | folders)
        dates = catalogue.dates
        self._dates.setEnabled(dates is not None)
        tip = "Only photos taken on these days" if dates else "No photo says when it was taken"
        self.dated.setToolTip(tooltip(tip))
        for box, day in zip((self.since, self.until), dates or [date.today()] * 2, strict=True):
            with QSignalBlocker(box):
                box.setDate(QDate(day.year, day.month, day.day))

    def query(self, text: str) -> Query:
        since, until = (
            cast(date, box.date().toPython()) if self.dated.isChecked() else None
            for box in (self.since, self.until)
        )
        folder, tagged = cast(str | None, self.folder.value), cast(bool | None, self.tagged.value)
        return Query(text, folder, since, until, tagged)

    def reset(self) -> None:
        self.folder.set_value(None)
        self.tagged.set_value(None)
        self.dated.setChecked(False)
        self.changed.emit()

    def _date_box(self, name: str) -> QDateEdit:
        box = QDateEdit()
        box.setAccessibleName(name)
        box.setToolTip(name)
        box.setDisplayFormat("yyyy-MM-dd")
        box.dateChanged.connect(self._use_dates)
        return box

    def _use_dates(self) -> None:
        self.dated.setChecked(True)
        self.changed.emit()

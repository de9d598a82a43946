"""The project's history, and taking back what Undo passes over: outside changes and exports."""

from collections import Counter

from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from nmfexplorer.gui.kit.table import Column, Table
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, counted, frame, label, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.project.history import Step
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.earlier_edits import last_losses
from nmfexplorer.sync.base import Destination

_WORDS_NAMED = 5
_STEP_COLUMNS = Column("When", 140), Column("What", 300), Column("Photos", 70), Column("Keywords")
_EXPORT_COLUMNS = Column("Exported to", 400), Column("Photos", 70), Column("Removed")


class HistoryDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("History")
        self._session = session
        self.steps = Table(
            _STEP_COLUMNS, "Every change to the keywords and bases, the latest first"
        )
        self.exports = Table(_EXPORT_COLUMNS, "What the last export to each place removed")
        self.take_back = button(
            "Take Back", "Reverse this change by another program or window", self._take_back
        )
        self.put_back = button(
            "Put Back", "Give these keywords back to their photos", self._put_back
        )
        self.tabs = QTabWidget()
        for table, action, title, hint in (
            (self.steps, self.take_back, "Changes", "Your own changes are taken back with Undo."),
            (self.exports, self.put_back, "Exports", "Then export again, to mend the files."),
        ):
            footer = row(label(hint, "muted"), STRETCH, action)
            self.tabs.addTab(frame(column(table, footer, margin=6)), title)
            table.selectionModel().selectionChanged.connect(self._enable)
        close = button("Close", "Close this window; the changes stay", self.reject, "primary")
        self.setLayout(column(self.tabs, row(STRETCH, close), margin=16))
        self.resize(940, 560)
        session.edits_changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        session = self._session
        self.steps.set_rows([_step_row(step) for step in reversed(session.history.done)])
        rows = []
        for name in session.project.merge_bases.destinations:
            if lost := last_losses(session.project, session.collection, name):
                place = Destination.named(name).folder or session.collection.root
                words = Counter(str(word) for words in lost.values() for word in words)
                rows.append((str(place), len(lost), _listed(words), name))
        self.exports.set_rows(rows)
        self.exports.selectRow(0)
        self._enable()

    def _enable(self) -> None:
        steps = [each[-1] for each in self.steps.selected_rows()]
        self.take_back.setEnabled(len(steps) == 1 and steps[0].outside)
        self.put_back.setEnabled(len(self.exports.selected_rows()) == 1)

    def _take_back(self) -> None:
        keyword_edits.take_back(self._session, self.steps.selected_rows()[0][-1])

    def _put_back(self) -> None:
        keyword_edits.take_back_export(self._session, self.exports.selected_rows()[0][-1])


def _step_row(step: Step) -> tuple[object, ...]:
    words: Counter[str] = Counter()
    for patch, photos in Counter(step.tags.values()).items():
        for sign, items in (("−", patch.removed), ("+", patch.added)):
            words.update({f"{sign}{v}": photos for name, _, v in items if name == "keywords"})
    when = f"{step.time.astimezone():%Y-%m-%d %H:%M}"
    return when, step.description, len(step.tags), _listed(words), step


def _listed(words: Counter[str]) -> str:
    text = "; ".join(word for word, _ in words.most_common(_WORDS_NAMED))
    others = len(words) - _WORDS_NAMED
    return f"{text}; and {counted(others, 'other')}" if others > 0 else text

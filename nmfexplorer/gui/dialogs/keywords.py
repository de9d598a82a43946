"""Merging, renaming and dropping keywords. An export takes the changes to the files."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLineEdit, QTabWidget, QWidget

from nmfexplorer.formats.sheets import split_keywords
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.pages import Pages
from nmfexplorer.gui.kit.table import Column, Table
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    button,
    column,
    frame,
    label,
    row,
    tooltip,
)
from nmfexplorer.gui.panels.keyword_chips import ask_to_drop
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import distinct, fold
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.keyword_tools import KeywordSurvey

_EXAMPLES = 12


class KeywordsDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keywords")
        self._session = session
        self._survey = KeywordSurvey()
        self._step_at_first = session.history.to_undo
        self._task: Task[KeywordSurvey] = session.task(self)
        self._task.finished.connect(self._show)
        self._task.changed.connect(self._enable)
        self.finished.connect(self._task.cancel)
        session.edits_changed.connect(self._request)

        self.tabs = QTabWidget()
        for page in (self._keywords_page(), self._merges_page(), self._changes_page()):
            self.tabs.addTab(page, "")
        self.tabs.currentChanged.connect(self._show_examples)
        self.examples = PhotoGrid(session.pictures, session.photos, cell_width=130)
        self._example_pages = Pages(self.examples)
        self._example_pages.setFixedWidth(300)
        self.examples.setToolTip(tooltip("Photos with the selected keywords"))
        self.undo = button("Undo", "Take back the last change made here", session.undo)
        self.undo.setShortcut(QKeySequence.StandardKey.Undo)
        note = label("Changes are kept in the project, until you export them.", "muted")
        close = button("Close", "Close this window; the changes stay", self.reject, "primary")
        footer = row(self.undo, note, STRETCH, close)
        self.setLayout(column(row(self.tabs, self._example_pages, spacing=12), footer, margin=16))
        self.resize(940, 600)
        self._show(self._survey)
        self._request()
        self.search.setFocus()

    def _keywords_page(self) -> QWidget:
        self.search = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.search.setToolTip(tooltip("Show only the keywords that hold this text"))
        self.search.textChanged.connect(self._filter)
        self.keywords = self._table({"Keyword": 400, "Photos": 0}, "Select one or several")
        self.name = QLineEdit(placeholderText="Select keywords, then type what they become")
        self.name.setToolTip(tooltip("The new name. To split a keyword, type several: sea; sky"))
        self.name.textChanged.connect(self._enable)
        self.keywords.selectionModel().selectionChanged.connect(self._propose_name)
        self.rename = button("Rename", "Give the selected keywords this one name", self._rename)
        self.name.returnPressed.connect(self.rename.click)
        self.drop = button("Drop…", "Leave the selected keywords out everywhere", self._drop)
        actions = row(self.name, self.rename, self.drop)
        return frame(column(self.search, self.keywords, actions, margin=6))

    def _merges_page(self) -> QWidget:
        columns = {"Keyword": 160, "Photos": 70, "Merge into": 160, "Its photos": 90, "Why": 0}
        self.merges = self._table(columns, "Select the merges that are right")
        self.merge = button("Merge Selected", "Make the selected merges", self._merge_selected)
        self.merge_all = button("Merge All", "Make every merge in the list", self._merge_all)
        content = column(self.merges, row(STRETCH, self.merge, self.merge_all), margin=6)
        self._merge_pages = Pages(frame(content))
        return self._merge_pages

    def _changes_page(self) -> QWidget:
        self.changes = self._table({"Was": 260, "Now": 0}, "Every change made so far")
        self.restore = button(
            "Restore", "Give these keywords back to the photos that had them", self._restore
        )
        return frame(column(self.changes, row(STRETCH, self.restore), margin=6))

    def _table(self, columns: dict[str, int], tip: str) -> Table:
        table = Table([Column(*each) for each in columns.items()], tip)
        table.selectionModel().selectionChanged.connect(self._show_examples)
        table.model().modelReset.connect(self._show_examples)
        return table

    def _request(self) -> None:
        self._task.request(self._session.results.keywords.survey())

    def _show(self, survey: KeywordSurvey) -> None:
        self._survey = survey
        self._filter()
        counts = survey.counts
        self.merges.set_rows(
            [(m.word, counts[m.word], m.into, counts[m.into], m.reason) for m in survey.merges]
        )
        labelling = self._session.labelling
        spelt = {each.old.key: each.old for each in labelling.renamed}
        edits = [(spelt[old], new) for old, new in sorted(labelling.renames.items())]
        self.changes.set_rows([(old, "; ".join(new) or "(dropped)") for old, new in edits])
        sizes = len(counts), len(survey.merges), len(edits)
        for at, title in enumerate(("Keywords", "Suggested merges", "Changes")):
            self.tabs.setTabText(at, f"{title} ({sizes[at]:,})")
        if survey.merges:
            self._merge_pages.show_content()
        else:
            self._merge_pages.explain("Nothing to suggest", "No plurals or typos were found.")

    def _filter(self) -> None:
        text = fold(self.search.text())
        rows = sorted(self._survey.counts.items(), key=lambda each: fold(each[0]))
        self.keywords.set_rows([each for each in rows if text in fold(each[0])])
        self.name.clear()

    def _propose_name(self) -> None:
        rows = self.keywords.selected_rows()
        self.name.setText(max(rows, key=lambda r: r[1])[0].replace(";", "\\;") if rows else "")

    def _show_examples(self) -> None:
        table = (self.keywords, self.merges, self.changes)[self.tabs.currentIndex()]
        words = [fold(selected[0]) for selected in table.selected_rows()[:_EXAMPLES]]
        photos = (photo for word in words for photo in self._survey.examples.get(word, ()))
        shown = list(dict.fromkeys(photos))
        self.examples.set_items(shown)
        if shown:
            self._example_pages.show_content()
        else:
            self._example_pages.explain("", "Select a keyword to see some of its photos.")
        self._enable()

    def _enable(self) -> None:
        current, selected = not self._task.stale, len(self.keywords.selected_rows())
        self.rename.setText("Merge" if selected > 1 else "Rename")
        self.rename.setEnabled(current and bool(selected and self._typed()))
        self.drop.setEnabled(current and bool(selected))
        self.merge.setEnabled(current and bool(self.merges.selected_rows()))
        self.merge_all.setEnabled(current)
        self.restore.setEnabled(current and bool(self.changes.selected_rows()))
        self.undo.setEnabled(self._session.history.to_undo is not self._step_at_first)

    def _typed(self) -> tuple[str, ...]:
        return distinct(split_keywords(self.name.text()))

    def _rename(self) -> None:
        new = self._typed()
        # A keyword that already has the new name takes its spelling too.
        respelt = {w: (n,) for w in self._survey.counts for n in new if fold(w) == fold(n)}
        keyword_edits.rename_keywords(
            self._session, respelt | {w: new for w, _ in self.keywords.selected_rows()}
        )

    def _drop(self) -> None:
        ask_to_drop(self, self._session, [word for word, _ in self.keywords.selected_rows()])

    def _merge_selected(self) -> None:
        keyword_edits.rename_keywords(
            self._session, {merge[0]: (merge[2],) for merge in self.merges.selected_rows()}
        )

    def _merge_all(self) -> None:
        keyword_edits.rename_keywords(
            self._session, {merge[0]: (merge[2],) for merge in self.merges.rows}
        )

    def _restore(self) -> None:
        keyword_edits.restore_keywords(
            self._session, [old for old, _ in self.changes.selected_rows()]
        )

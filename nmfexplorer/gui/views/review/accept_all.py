"""The dialog that previews all the confident suggestions, and accepts them in one step."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.review import confident_words
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, counted, label, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.keywords import keyword_edits

_ABOUT = (
    "Choose a word to see its photos, the least sure first, and untick any that you do not want. "
    "The branch keeps these guesses apart from your own keywords."
)


class AcceptAllDialog(QDialog):
    def __init__(self, session: QtSession, suggestions: Suggestions, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._found = list(confident_words(suggestions).items())
        self.setWindowTitle("Accept Confident Suggestions")
        self.resize(900, 580)
        self.words = QListWidget()
        self.words.setAccessibleName("Words to accept")
        self.words.setFixedWidth(230)
        for word, photos in self._found:
            item = QListWidgetItem(f"{session.caption(word)}  ({len(photos):,})", self.words)
            item.setCheckState(Qt.CheckState.Checked)
        self.photos = PhotoGrid(session.pictures, session.photos, cell_width=140)
        self.photos.setAccessibleName("Photos that would get the word")
        self.branch = QLineEdit("Auto", placeholderText="No branch")
        self.branch.setAccessibleName("Branch")
        self.branch.setToolTip(tooltip("With Auto, dog becomes Auto|dog"))
        self.total, self.problem = label(), label(role="error", wrap=True)
        self.add = button(
            "Accept", "Add these keywords. One Undo takes them back", self._add, "primary"
        )
        cancel = button("Cancel", "Change nothing", self.reject)
        buttons = row(label("Under the branch"), self.branch, self.total, STRETCH, cancel, self.add)
        parts = label(_ABOUT, wrap=True), row(self.words, self.photos), self.problem, buttons
        self.setLayout(column(*parts, margin=16))
        self.words.currentRowChanged.connect(self._preview)
        self.words.itemChanged.connect(self._count)
        self.words.setCurrentRow(0)
        self._count()

    def _chosen(self) -> dict[Keyword, list[int]]:
        states = (self.words.item(number).checkState() for number in range(self.words.count()))
        pairs = zip(self._found, states, strict=True)
        return dict(pair for pair, state in pairs if state == Qt.CheckState.Checked)

    def _preview(self, number: int) -> None:
        self.photos.set_items(self._found[number][1] if number >= 0 else [])
        self.photos.scrollToTop()

    def _count(self) -> None:
        lists = self._chosen().values()
        keywords, photos = sum(map(len, lists)), len({p for each in lists for p in each})
        total = f"{counted(keywords, 'keyword')} for {counted(photos, 'photo')}"
        self.total.setText(total if self._found else "No suggestion is confident enough yet.")
        self.add.setEnabled(bool(keywords))

    def _add(self) -> None:
        try:
            keyword_edits.accept_under(self._session, self.branch.text(), self._chosen())
        except InputError as error:
            self.problem.setText(str(error))
        else:
            self.accept()

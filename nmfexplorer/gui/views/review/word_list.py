"""The dialog for the words that may be suggested though no photo has them."""

from PySide6.QtWidgets import QCheckBox, QDialog, QPlainTextEdit, QWidget

from nmfexplorer.formats.word_list import read_word_list
from nmfexplorer.gui.kit import files
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, label, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords import keyword_edits

_ABOUT = "Your own words, one a line. They are suggested even before any photo has them."
_KINDS = "Word lists (*.txt *.csv *.tsv *.xlsx);;All files (*)"


class WordListDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle("Words to Suggest")
        self.resize(440, 480)
        self.words = QPlainTextEdit(tabChangesFocus=True)
        self.words.setPlainText("\n".join(session.labelling.listed))
        self.words.setAccessibleName("Your own words")
        self.words.setToolTip(tooltip("One word or phrase a line, in any language"))
        self.everyday = QCheckBox(f"Also suggest the {len(everyday_words()):,} built-in words")
        self.everyday.setChecked(session.uses_everyday_words)
        self.everyday.setToolTip(tooltip("English words for what everyday photos show"))
        self.problem = label(role="error", wrap=True)
        buttons = row(
            button("Load…", "Add the words of a file, one a line", self._load),
            STRETCH,
            button("Cancel", "Change nothing", self.reject),
            button("Use These", "Keep the list in the project", self._keep, "primary"),
        )
        parts = label(_ABOUT, wrap=True), self.words, self.everyday, self.problem, buttons
        self.setLayout(column(*parts, margin=16))

    def _load(self) -> None:
        if path := files.choose_file(self, "Load Words", _KINDS):
            self.problem.clear()
            try:
                words = read_word_list(path, Progress(on_warning=self.problem.setText))
            except InputError as error:
                self.problem.setText(str(error))
            else:
                self.words.appendPlainText("\n".join(words))

    def _keep(self) -> None:
        try:
            words = self.words.toPlainText().splitlines()
            keyword_edits.list_words(self._session, words, self.everyday.isChecked())
        except InputError as error:
            self.problem.setText(str(error))
        else:
            self.accept()

"""A field for typing keywords, which offers those already in use."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QStringListModel, Qt, Signal
from PySide6.QtWidgets import QCompleter, QLineEdit

from nmfexplorer.gui.kit.widgets import tooltip
from nmfexplorer.keywords.keyword import distinct, fold

_LAST_WORD = re.compile(r"[^,;?\s-][^,;]*$|$")


class _LastWordCompleter(QCompleter):
    """Completes what follows the last comma, and keeps the rest."""

    def splitPath(self, path: str) -> list[str]:
        return [_LAST_WORD.findall(path)[0] or path]

    def pathFromIndex(self, index: QModelIndex | QPersistentModelIndex) -> str:
        return _LAST_WORD.sub("", self.completionPrefix()) + str(index.data())


class KeywordField(QLineEdit):
    entered = Signal()  # Enter, once the list of offers has finished changing the text

    def __init__(self, placeholder: str, tip: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(placeholder)
        self._known: Sequence[str] = ()
        self._offers = QStringListModel(self)
        completer = _LastWordCompleter(self._offers, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.setCompleter(completer)
        self.setToolTip(tooltip(tip))
        self.returnPressed.connect(self.entered, Qt.ConnectionType.QueuedConnection)

    def set_known(self, words: Sequence[str]) -> None:
        if words != self._known:
            self._known = words
            self._offers.setStringList(list(words))

    def words(self) -> tuple[str, ...]:
        """What was typed, in the spellings already in use.

        Commas part keywords, unless the whole is a known one or semicolons part them.
        """
        spellings, text = {fold(word): word for word in self._known}, self.text()
        parts = [text] if fold(text) in spellings else text.split(";" if ";" in text else ",")
        return distinct(spellings.get(fold(part), part) for part in parts)

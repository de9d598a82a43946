"""A field for typing keywords, which completes those in use from any of their levels."""

import re
from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem

from nmfexplorer.gui.kit.widgets import tooltip
from nmfexplorer.keywords.keyword import SEPARATOR, Keyword, distinct, fold
from nmfexplorer.keywords.separators import COMMAS, SEMICOLONS

_LAST_WORD = re.compile(rf'[^{COMMAS}{SEMICOLONS}?"\s-][^{COMMAS}{SEMICOLONS}]*$|$')
_MOST_OFFERS, _ROWS = 50, 7
_STEPS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}
_CLOSING = (QEvent.Type.FocusOut, QEvent.Type.Hide, QEvent.Type.Move, QEvent.Type.Resize)


class KeywordField(QLineEdit):
    """A field for typing keywords.

    Its list of `offers` lies over the window, since a pop-up would swallow the next click.
    """

    entered = Signal()

    def __init__(self, placeholder: str, tip: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(placeholder)
        self.setToolTip(tooltip(tip))
        self._known: Sequence[str] = ()
        self._spellings: dict[str, str] = {}
        self.offers = QListWidget(self)
        self.offers.hide()
        self.offers.setAccessibleName("Keywords in use")
        self.offers.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.offers.setFocusProxy(self)
        self.offers.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.offers.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.offers.itemClicked.connect(self._complete)
        self.destroyed.connect(self.offers.deleteLater)
        self.textEdited.connect(self._offer)
        self.textChanged.connect(self._close_if_empty)

    def set_known(self, words: Sequence[str]) -> None:
        """Set the keywords to offer, the likeliest first."""
        if words is not self._known:
            self._known, self._spellings = words, {fold(word): word for word in words}

    def words(self) -> tuple[str, ...]:
        """Return the keywords in use that the typed text means.

        Commas separate keywords, unless the whole is a known one or has semicolons.
        """
        meant = ((part, self._meanings(part)) for _, part in self._parts())
        return distinct(each[0] if len(each) == 1 else self._new(part) for part, each in meant)

    def ask_which(self) -> bool:
        """Offer the keywords that an ambiguous word could mean, and return whether it did."""
        for end, part in self._parts():
            if len(meanings := self._meanings(part)) > 1:
                self.setFocus()
                self.setCursorPosition(end)
                self._show_offers(meanings)
                self.offers.setCurrentRow(0)
                return True
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() in _CLOSING:
            self.offers.hide()
        elif isinstance(event, QKeyEvent) and self.offers.isVisible():
            if event.key() == Qt.Key.Key_Escape and event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress and self._steer(Qt.Key(event.key())):
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            return
        if self.offers.isVisible() and (chosen := self.offers.currentItem()):
            self._complete(chosen)
        self.offers.hide()
        self.entered.emit()

    def _steer(self, key: Qt.Key) -> bool:
        offers = self.offers
        if key in _STEPS:  # past either end lies what was typed
            offers.setCurrentRow((offers.currentRow() + 1 + _STEPS[key]) % (offers.count() + 1) - 1)
        elif key == Qt.Key.Key_Tab:
            self._complete(offers.currentItem() or offers.item(0))
        elif key == Qt.Key.Key_Escape:
            offers.hide()
        else:
            return False
        return True

    def _parts(self) -> list[tuple[int, str]]:
        """Return each typed word with the place where it ends in the text."""
        text = self.text()
        if fold(text) in self._spellings:
            return [(len(text), text)]
        marks = SEMICOLONS if any(mark in text for mark in SEMICOLONS) else COMMAS
        return [(match.end(), match[0]) for match in re.finditer(f"[^{marks}]+", text)]

    def _meanings(self, part: str) -> list[str]:
        """Return the keyword itself, or else those that end in it. A leading `|` means the top."""
        for key in (fold(part), fold(_tidied(part))):
            if key in self._spellings:
                return [self._spellings[key]]
        if part.strip().startswith(SEPARATOR):
            return []
        return [word for each, word in self._spellings.items() if each.endswith(SEPARATOR + key)]

    def _new(self, part: str) -> str:
        """Beneath its parents as they are spelt, or a photo manager would make a second branch."""
        word = Keyword(_tidied(part))
        known = (path for path in reversed(word.lineage) if path.key in self._spellings)
        if (parent := next(known, None)) is None:
            return word
        return SEPARATOR.join([self._spellings[parent.key], *word.levels[len(parent.levels) :]])

    def _offer(self) -> None:
        typed = fold(_LAST_WORD.findall(self.text()[: self.cursorPosition()])[0])
        start = re.compile(rf"(?:^|[| ]){re.escape(typed)}")
        found = (word for key, word in self._spellings.items() if typed and start.search(key))
        offers = list(islice(found, _MOST_OFFERS))
        offers.sort(key=lambda word: not Keyword(word).leaf.key.startswith(typed))
        self._show_offers([] if list(map(fold, offers)) == [typed] else offers)

    def _show_offers(self, words: Sequence[str]) -> None:
        offers, window = self.offers, self.window()
        offers.clear()
        offers.addItems(words)
        if offers.parent() is not window:
            offers.setParent(window)
        height = offers.sizeHintForRow(0) * min(len(words), _ROWS) + 4
        corner = self.mapTo(window, QPoint(0, self.height()))
        if corner.y() + height > window.height():
            corner -= QPoint(0, self.height() + height)
        width = min(offers.sizeHintForColumn(0) + 32, max(self.width(), window.width() // 3))
        offers.setGeometry(min(corner.x(), window.width() - width), corner.y(), width, height)
        offers.setVisible(bool(words))
        offers.raise_()

    def _complete(self, item: QListWidgetItem) -> None:
        end = self.cursorPosition()
        start = end - len(_LAST_WORD.findall(self.text()[:end])[0])
        self.setSelection(start, end - start)
        self.insert(item.text())
        self.offers.hide()

    def _close_if_empty(self, text: str) -> None:
        if not text:
            self.offers.hide()


def _tidied(part: str) -> str:
    """Return a typed word without empty levels or the `?` that marks a suggestion."""
    return SEPARATOR.join(Keyword(part.strip().lstrip("?")).levels).strip(SEPARATOR)

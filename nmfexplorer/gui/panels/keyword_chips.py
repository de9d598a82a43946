"""Chips and right-click menus that answer for photos: accept, reject and remove."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QMenu, QWidget

from nmfexplorer.gui.kit.chips import Chip, Chips
from nmfexplorer.gui.kit.widgets import confirm, counted, literal, pop_up
from nmfexplorer.gui.state.navigation import Search
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import Keyword, distinct, is_within, without
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.keywords import keyword_edits

#: The kinds of chip whose photos have the keyword.
_HELD = ("plain", "right", "missed")


class KeywordChips(Chips):
    """Keywords with short captions and a right-click menu. Those with `photos` take answers."""

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self.answered.connect(partial(answer_chip, session))

    def set_chips(self, chips: Sequence[Chip]) -> None:
        super().set_chips([replace(c, caption=self._session.caption(c.word)) for c in chips])

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        if chip := self.current if by_key else self.chip_at(event.pos().toPointF()):
            with pop_up(self, event.globalPos()) as menu:
                add_chip_actions(menu, self._session, chip)


def tag_and_say(session: QtSession, photos: Sequence[int], words: Sequence[str], add: bool) -> None:
    """Add keywords or remove them, and say in the status bar what was done."""
    if not (photos and words):
        return
    try:
        session.tag(photos, words if add else (), () if add else words)
    except InputError as error:
        session.message_posted.emit(str(error))
    else:
        what = f"“{', '.join(words)}” {'to' if add else 'from'} {counted(len(photos), 'photo')}"
        session.message_posted.emit(f"{'Added' if add else 'Removed'} {what}.")


def answer_chip(session: QtSession, chip: Chip, fits: bool) -> None:
    tag_and_say(session, chip.photos, [chip.word], fits)


def add_chip_actions(menu: QMenu, session: QtSession, chip: Chip) -> None:
    """Add to a menu what can be done with one keyword or suggestion."""
    name = literal(f"“{session.caption(chip.word)}”")
    if chip.photos and chip.kind in _HELD:
        menu.addAction(f"Remove {name}", partial(answer_chip, session, chip, False))
    elif chip.photos:
        menu.addAction(f"Accept {name}", partial(answer_chip, session, chip, True))
        menu.addAction(f"Reject {name}", partial(answer_chip, session, chip, False))
    find = partial(session.navigation.go, view="collection", search=Search(keyword=chip.word))
    menu.addAction(f"Find Photos with {name}", find)
    menu.addSeparator()
    for path in reversed(Keyword(chip.word).lineage):
        add_never_suggest(menu, session, path)


def add_never_suggest(menu: QMenu, session: QtSession, word: Keyword) -> None:
    """Add a tick that stops the suggesting of `word` and of all beneath it."""
    text = f"Never Suggest “{session.caption(word)}”"
    _add_bar(
        menu,
        text,
        word,
        session.labelling.never_suggested,
        partial(keyword_edits.set_suggested, session),
    )


def add_never_export(menu: QMenu, session: QtSession, word: Keyword) -> None:
    """Add a tick that keeps `word`, and all beneath it, out of every export."""
    text = f"Never Export “{session.caption(word)}”"
    _add_bar(
        menu,
        text,
        word,
        session.labelling.never_exported,
        partial(keyword_edits.set_exported, session),
    )


def ask_to_drop(parent: QWidget, session: QtSession, words: Sequence[str]) -> None:
    """Drop keywords and all beneath them, once the user has seen how many photos lose them."""
    keywords = map(session.keywords, range(len(session.photos)))
    lost = [[word for word in own if is_within(word, words)] for own in keywords]
    photos = counted(sum(map(bool, lost)), "photo")
    what = f"“{words[0]}”" if len(words) == 1 else counted(len(words), "keyword")
    beneath = without(distinct(chain(*lost)), words)
    along = f", with {counted(len(beneath), 'keyword')} beneath," if beneath else ""

    def drop() -> None:
        keyword_edits.rename_keywords(session, dict.fromkeys(words, ()))
        session.message_posted.emit(f"Dropped {what} from {photos}.")

    text = f"Drop {what}{along} from {photos}? The next export takes it out of their files too."
    confirm(parent, "Drop keywords", text, "Drop", drop)


def _add_bar(
    menu: QMenu,
    text: str,
    word: Keyword,
    branches: Sequence[Keyword],
    allow: Callable[[str, bool], None],
) -> None:
    barred = is_within(word, branches)
    action = menu.addAction(literal(text), partial(allow, word, barred))
    action.setCheckable(True)
    action.setChecked(barred)
    action.setEnabled(not any(is_within(parent, branches) for parent in word.lineage[-2:-1]))

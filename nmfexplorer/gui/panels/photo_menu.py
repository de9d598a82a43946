"""What a right click on a photo offers."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QMenu

from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.widgets import literal
from nmfexplorer.gui.panels.keyword_chips import answer_chip
from nmfexplorer.gui.state.navigation import Search
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import fold


def view_photo(session: QtSession, photo: int) -> None:
    """Open the viewer, from any view."""
    session.navigation.go(view="collection", photo=photo, enlarged=True)


def audit_selection(session: QtSession, photos: Sequence[int], against_last: bool = False) -> None:
    """Open the Audit view on some photos, against the rest or the last that were audited."""
    earlier = session.place.audited[-1:] if against_last else ()
    session.navigation.go(view="audit", audited=(*earlier, frozenset(photos)))


def add_photo_actions(menu: QMenu, session: QtSession, photo: int, selected: Sequence[int]) -> None:
    """Add to a menu what can be done with the photo under the pointer.

    An answer about one of its words also goes to those of the `selected` photos that have the same
    keyword or suggestion.
    """
    go, file = session.navigation.go, session.photos[photo].file
    if not session.place.enlarged:
        menu.addAction("View", partial(view_photo, session, photo))
    menu.addAction("Find Similar", partial(go, view="collection", search=Search(photo=photo)))
    if len(selected) > 1:
        title = f"{len(selected):,} selected photos"
        menu.addAction(
            "Find the Selection's Bases", partial(session.look_at_photos, selected, title)
        )
        menu.addAction("Audit the Selection", partial(audit_selection, session, selected))
        if session.place.audited:
            compare = partial(audit_selection, session, selected, against_last=True)
            menu.addAction("Compare With the Last Audited Selection", compare)
    menu.addSeparator()
    suggested = [word for word, _ in session.suggestions_to_answer(photo)]
    for title, words, kind, fits in (
        ("Accept", suggested, "suggested", True),
        ("Reject", suggested, "suggested", False),
        ("Remove", session.keywords(photo), "plain", False),
    ):
        if words:
            inner = menu.addMenu(f"{title} for the Selection" if len(selected) > 1 else title)
            for word in words:
                answer = partial(_answer, session, Chip(word, kind), photo, selected, fits)
                inner.addAction(literal(session.caption(word)), answer)
    menu.addSeparator()
    folder = QUrl.fromLocalFile(file.parent)
    menu.addAction("Open Its Folder", partial(QDesktopServices.openUrl, folder))
    menu.addAction("Copy Its Path", partial(QGuiApplication.clipboard().setText, str(file)))


def _answer(session: QtSession, chip: Chip, photo: int, others: Sequence[int], fits: bool) -> None:
    def shares(other: int) -> bool:
        if chip.kind == "plain":
            return fold(chip.word) in map(fold, session.keywords(other))
        suggested = session.suggested(other, session.suggestions.result, steady=True)
        return any(word == chip.word for word, _ in suggested)

    photos = tuple(each for each in others if each == photo or shares(each))
    answer_chip(session, Chip(chip.word, chip.kind, photos=photos), fits)

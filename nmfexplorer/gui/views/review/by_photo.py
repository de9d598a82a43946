"""Reviewing one photo at a time."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QWidget

from nmfexplorer.annotation.suggestions.prediction import Suggested
from nmfexplorer.annotation.suggestions.review import is_likely
from nmfexplorer.gui.kit.boxes import Boxes, draw_box
from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, frame, label, pop_up, row
from nmfexplorer.gui.panels.keyword_chips import add_chip_actions
from nmfexplorer.gui.panels.photo_menu import add_photo_actions
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.review.base import ReviewMode, known_words
from nmfexplorer.gui.views.review.checklist import Checklist, Line

_PANEL_WIDTH = 320
_SECONDS_BEFORE_READING = 0.5  # later than this, the list must not change under the user's eyes
_KEYS = (
    "Press a line's number to tick or untick it, or 0 for all of them. "
    "Enter keeps the ticked and rejects the rest."
)
_FIRST = "Nothing to suggest yet. Type a few words for what you see, and suggestions will follow."


def _word_lists(session: QtSession) -> object:
    return session.labelling.listed, session.uses_everyday_words


class _Picture(QWidget):
    """The photo, with a box round where one of its words is seen."""

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._pictures, self._photos = session.pictures, session.photos
        self.position: int | None = None
        self.word = ""
        self.boxes: Boxes[tuple[int, str]] = Boxes(session.task(self), self)
        for arrivals in (self._pictures, self.boxes):
            arrivals.arrived.connect(self.update)

    def point_at(self, word: str) -> None:
        self.word = word
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.position is not None:
            photo = self._photos[self.position]
            picture = self._pictures.large(photo) or self._pictures.thumbnail(photo)
            with QPainter(self) as painter:
                placed = draw_picture(painter, QRectF(self.rect()), picture, crop=False)
                if self.word:
                    draw_box(painter, placed, self.boxes.of((self.position, self.word)))


class PhotoReview(ReviewMode[int, int]):
    when_done = "Nothing to review", "No photo is waiting for an answer in this order."

    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.checklist = Checklist(session.pictures, session.caption)
        self.field = KeywordField(
            "Type to add a keyword", "Separate keywords with commas, and press Enter"
        )
        self._picture = _Picture(session)
        self._name = ElidedLabel("section", path=True)
        self._hint = label(role="muted", wrap=True)
        self._shown_at = 0.0
        self._labelling = session.labelling
        self._words, self._outdated = _word_lists(session), False
        buttons = row(
            button("←", "The previous photo (Left)", self.back),
            button("Skip →", "Leave this photo unanswered (Right)", self.skip),
            button(
                "Confirm", "Keep ticked words, reject the rest (Enter)", self._confirm, "primary"
            ),
        )
        buttons.setStretch(2, 1)
        panel = frame(column(self._name, self.field, self._hint, self.checklist, buttons))
        panel.setFixedWidth(_PANEL_WIDTH)
        self.setLayout(row(self._picture, panel, spacing=12))
        self.setFocusProxy(self.checklist)
        self.checklist.confirmed.connect(self._confirm)
        self.checklist.skipped.connect(self.skip)
        self.checklist.went_back.connect(self.back)
        self.checklist.pointed.connect(self._picture.point_at)
        self.checklist.typed.connect(self._start_typing)
        self.checklist.menu_wanted.connect(self._show_word_menu)
        self._picture.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._picture.customContextMenuRequested.connect(self._show_photo_menu)
        self.field.entered.connect(self._add_typed)
        leave = QShortcut(Qt.Key.Key_Escape, self.field, context=Qt.ShortcutContext.WidgetShortcut)
        leave.activated.connect(self._stop_typing)

    def follow(self) -> None:
        super().follow()
        self.field.set_known(known_words(self.session))
        unread = time.monotonic() - self._shown_at < _SECONDS_BEFORE_READING
        may_change = (unread or not self.checklist.items) and not self.checklist.touched
        if self._words != (words := _word_lists(self.session)):
            self._words, self._outdated = words, True
        # The suggestions of a new word list replace the lines, however long they have been read.
        if self._outdated and not self.session.suggestions.stale:
            self._outdated, may_change = False, True
        if self.page is not None and (may_change or self._labelling is not self.session.labelling):
            self._list_keywords(self.page)

    def next_page(self) -> int | None:
        waiting = self._waiting()
        page, following = next(waiting, None), next(waiting, None)
        if following is not None:
            self.session.pictures.large(self.session.photos[following])
        return page

    def present(self, page: int) -> None:
        self._picture.position = page
        self._picture.boxes.use(self.word_finder)
        self._picture.point_at("")
        self._name.setText(self.session.photos[page].path)
        self._shown_at = time.monotonic()
        self._list_keywords(page)
        self._stop_typing()

    def _waiting(self) -> Iterator[int]:
        """Yield the photos in the queue that have not been dealt with since it was made."""
        passed = set(self.passed)
        for position in self.queue.result or ():
            if position not in passed and (
                not self.session.keywords(position) or self._open(position)
            ):
                yield position

    def _open(self, position: int, runners_up: bool = False) -> tuple[Suggested, ...]:
        learnt = self.session.suggestions.result
        return self.session.suggested(position, learnt, runners_up=runners_up)

    def _list_keywords(self, position: int) -> None:
        session, self._labelling = self.session, self.session.labelling
        rejected, listed = session.answer(position).rejected, session.photos[position].suggestions
        lines = [
            *(
                Line(word, False, "listed" if word in listed else "by name")
                if chance is None
                else Line(word, is_likely(chance), f"{chance:.0%}")
                for word, chance in self._open(position, runners_up=True)
            ),
            *(Line(word, True, "has it", True) for word in session.keywords(position)),
            *(Line(word, False, "rejected", True) for word in rejected),
        ]
        self.checklist.start(lines)
        self._hint.setText(_KEYS if lines else _FIRST)

    def _start_typing(self, text: str) -> None:
        self.field.setFocus()
        self.field.insert(text)

    def _stop_typing(self) -> None:
        self.field.clear()
        self.checklist.setFocus()

    def _show_word_menu(self, line: Line, place: QPoint) -> None:
        with pop_up(self, place) as menu:
            add_chip_actions(menu, self.session, Chip(line.word))

    def _show_photo_menu(self, point: QPoint) -> None:
        if self.page is not None:
            with pop_up(self, self._picture.mapToGlobal(point)) as menu:
                add_photo_actions(menu, self.session, self.page, [self.page])

    def _add_typed(self) -> bool:
        if self.field.ask_which():
            return False
        self.checklist.add(self.field.words())
        self._hint.setText(_KEYS)
        self._stop_typing()
        return True

    def _confirm(self) -> None:
        if self.page is not None and self._add_typed():
            photo, words = self.page, self.checklist.words
            answers = [(photo, word, fits) for fits in (False, True) for word in words(fits)]
            self.answer(f"Review of {self.session.photos[photo].path}", answers)

"""Reviewing a page of photos at a time: those that may deserve a keyword, or may not."""

import itertools
from functools import partial

from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter

from nmfexplorer.annotation.suggestions.prediction import probability
from nmfexplorer.annotation.suggestions.review import Question, is_likely
from nmfexplorer.gui.kit.boxes import Boxes, draw_box
from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.grid import Grid, draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, counted, pop_up, row
from nmfexplorer.gui.panels.keyword_chips import add_chip_actions
from nmfexplorer.gui.panels.photo_menu import view_photo
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.review.base import ReviewMode
from nmfexplorer.gui.views.review.checklist import verdict_mark
from nmfexplorer.keywords.keyword import fold

_COLUMNS, _ROWS = 4, 3


class QuestionGrid(Grid[Question]):
    """A page of photos to tick. It never scrolls, so that nothing is answered unseen."""

    confirmed = Signal()
    skipped = Signal()
    went_back = Signal()

    def __init__(self, session: QtSession, doubting: bool = False) -> None:
        self._photos, self._caption = session.photos, session.caption
        self._doubting = doubting
        self.ticked: set[Question] = set()
        self.answered: set[Question] = set()
        super().__init__(session.pictures, 1)
        self.boxes: Boxes[tuple[int, str]] = Boxes(session.task(self), self)
        self.boxes.arrived.connect(self.repaint_cells)
        self.setAccessibleName("Photos to review")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def fit_cells(self) -> None:
        room = self.viewport().size() - QSize(2, 2)
        self.setGridSize(QSize(room.width() // _COLUMNS, room.height() // _ROWS))

    def describe(self, item: Question) -> str:
        verdict = "keep" if item in self.ticked else "reject"
        return f"{self._photos[item.photo].path}\n{item.word}: {verdict}"

    def paint_cell(self, painter: QPainter, area: QRectF, item: Question, selected: bool) -> None:
        palette, ticked = colours(), item in self.ticked
        draw_card(painter, area, selected)
        words = area.adjusted(10, area.height() - self.fontMetrics().height() - 10, -10, 0)
        picture = area.adjusted(4, 4, -4, -words.height())
        thumbnail = self.pictures.thumbnail(self._photos[item.photo])
        placed = draw_picture(painter, picture, thumbnail, crop=False)
        draw_box(painter, placed, self.boxes.of((item.photo, item.word)))
        mark, ink = verdict_mark(ticked, item in self.answered)
        if ticked and self._doubting:  # it is kept unless crossed, but has earned no tick
            mark, ink = "?", palette.missed
        if ticked:
            tint = QColor(ink)
            tint.setAlpha(40)
            painter.fillRect(words.adjusted(-8, 2, 8, -3), tint)
        verdict = f"{mark} {self._caption(item.word)}"
        draw_text(painter, words.adjusted(0, 0, -40, 0), verdict, ink, bold=ticked)
        if (chance := probability(item.chance)) is not None:
            draw_text(painter, words, f"{chance:.0%}", palette.muted, right=True)

    def click(self, item: Question, area: QRectF, point: QPointF) -> None:
        self.ticked ^= {item}
        self.repaint_cells()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key():
            case Qt.Key.Key_Return | Qt.Key.Key_Enter:
                if not event.isAutoRepeat():
                    self.confirmed.emit()
            case Qt.Key.Key_PageDown:
                self.skipped.emit()
            case Qt.Key.Key_PageUp:
                self.went_back.emit()
            case Qt.Key.Key_Space:
                self.ticked ^= set(self.selected_items())
            case Qt.Key.Key_0:
                self.ticked = set() if self.ticked else set(self.items)
            case _:
                super().keyPressEvent(event)
        self.repaint_cells()


class KeywordReview(ReviewMode[Question, tuple[Question, ...]]):
    when_done = "No more photos for this keyword", "Choose another keyword above."
    advice = (
        "Click to tick a photo, or press 0 for all. Enter keeps the ticked and rejects the rest."
    )

    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.grid = QuestionGrid(session, self.doubting)
        hint = ElidedLabel("muted")
        hint.setText(self.advice)
        buttons = row(
            hint,
            button("←", "The previous page (Page Up)", self.back),
            button("Skip →", "Leave these photos unanswered (Page Down)", self.skip),
            button("Confirm", "Keep the ticked, reject the rest (Enter)", self._confirm, "primary"),
        )
        buttons.setStretch(0, 1)
        self.setLayout(column(self.grid, buttons))
        self.setFocusProxy(self.grid)
        self.grid.confirmed.connect(self._confirm)
        self.grid.skipped.connect(self.skip)
        self.grid.went_back.connect(self.back)
        self.grid.menu_wanted.connect(self._show_menu)

    def next_page(self) -> tuple[Question, ...] | None:
        passed = {question[:2] for page in self.passed for question in page}
        questions = self.queue.result or ()
        waiting = (each for each in questions if each[:2] not in passed and self._is_open(each))
        return tuple(itertools.islice(waiting, _COLUMNS * _ROWS)) or None

    def present(self, page: tuple[Question, ...]) -> None:
        self.grid.ticked = {
            each
            for each in page
            if self._has(each) or (self._is_open(each) and is_likely(each.chance))
        }
        self.grid.answered = {each for each in page if self.doubting or not self._is_open(each)}
        self.grid.boxes.use(self.word_finder)
        self.grid.set_items(page)
        self.grid.select_row(0)

    def _show_menu(self, question: Question, place: QPoint) -> None:
        with pop_up(self, place) as menu:
            menu.addAction("View", partial(view_photo, self.session, question.photo))
            add_chip_actions(menu, self.session, Chip(question.word))

    def _has(self, question: Question) -> bool:
        return fold(question.word) in map(fold, self.session.keywords(question.photo))

    def _is_open(self, question: Question) -> bool:
        answer = self.session.answer(question.photo)
        return fold(question.word) not in map(fold, answer.confirmed + answer.rejected)

    def _confirm(self) -> None:
        answers = [(each.photo, each.word, each in self.grid.ticked) for each in self.page or ()]
        self.answer(f"Review of {counted(len(answers), 'photo')}", answers)


class DoubtReview(KeywordReview):
    when_done = "No keyword looks wrong", "A keyword can be checked once five photos have it."
    advice = (
        "These look unlike other photos with their keyword. Click or Space crosses a wrong one."
    )
    doubting = True

    def _is_open(self, question: Question) -> bool:
        pair = self.session.photos[question.photo].digest, fold(question.word)
        return self._has(question) and pair not in self.session.edits.checked

"""The Review view: the choice of mode and order, and the count of tagged photos."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.widgets import DropDown, button, column, counted, row, tab_bar
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.review.accept_all import AcceptAllDialog
from nmfexplorer.gui.views.review.base import ReviewMode, known_words
from nmfexplorer.gui.views.review.by_keyword import DoubtReview, KeywordReview
from nmfexplorer.gui.views.review.by_photo import PhotoReview
from nmfexplorer.gui.views.review.word_list import WordListDialog
from nmfexplorer.keywords.keyword import is_within
from nmfexplorer.session.experiments.command_line import Command, annotate_command

BY_PHOTO, BY_KEYWORD, DOUBTS = range(3)

_MODES = {
    "By photo": "Settle all the keywords of one photo at a time",
    "By keyword": "Settle one keyword for a page of photos at a time",
    "Doubtful keywords": "Keywords that do not seem to fit their photos",
}
_ORDERS: dict[object, str] = {True: "Most informative first", False: "Most confident first"}
_LIST_TIP = "Choose the words that are suggested before any photo has them"
_ACCEPT_TIP = "Preview every confident suggestion, and accept them all under a branch"
_ORDER_TIP = "Informative photos teach the most; confident ones are the quickest to accept."


class ReviewView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.tabs = tab_bar("Ways to review", _MODES)
        self.word = DropDown(
            {}, "The keyword to review; the most often suggested come first"
        ).compact(16)
        self.new_word = KeywordField("Type a new word", "Find photos for any word, with Enter")
        self.new_word.setMaximumWidth(180)
        self.word_list = button("Words…", _LIST_TIP, self._edit_word_list)
        self.accept_all = button("Accept All…", _ACCEPT_TIP, self._preview_all)
        self._typed: list[str] = []
        self.order = DropDown(_ORDERS, _ORDER_TIP)
        self.notice = Notice()
        self.by_photo, self.by_keyword = PhotoReview(session), KeywordReview(session)
        self.doubts = DoubtReview(session)
        self._modes: list[ReviewMode[Any, Any]] = [self.by_photo, self.by_keyword, self.doubts]
        self._stack = QStackedWidget()
        self.pages = Pages(self._stack)
        self._listed: Suggestions | None = None
        self._wants_focus = True
        for mode in self._modes:
            self._stack.addWidget(mode)
            mode.moved.connect(self._focus_mode)
            mode.queue.changed.connect(self.invalidate)
            self.pause_when_hidden(mode.queue)
        tools = row(
            self.tabs,
            self.word,
            self.new_word,
            self.order,
            self.notice,
            self.word_list,
            self.accept_all,
        )
        layout = column(tools, self.pages, margin=12)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)
        for signal in (self.tabs.tabBarClicked, self.word.activated, session.navigation.moved):
            signal.connect(self._focus_mode)
        self.tabs.currentChanged.connect(self.invalidate)
        self.order.activated.connect(self._focus_mode)
        self.new_word.entered.connect(self._take_new_word)
        session.suggestions.changed.connect(self.invalidate)

    def refresh(self) -> None:
        learning, index = self.session.suggestions, self.tabs.currentIndex()
        self.word.setVisible(index == BY_KEYWORD)
        self.new_word.setVisible(index == BY_KEYWORD and self.session.knows_words)
        self.word_list.setVisible(self.session.knows_words)
        self.order.setVisible(index != DOUBTS)
        self.session.want_suggestions()
        self.accept_all.setVisible(index != DOUBTS)
        self.accept_all.setEnabled(learning.result is not None and not learning.stale)
        if (suggestions := learning.result) is None:
            self.pages.follow(learning, "Looking at the photos…")
            return
        self._show_tally(suggestions)
        mode = self._modes[index]
        self._plan(index)
        mode.follow()
        self._stack.setCurrentWidget(mode)
        if mode.page is None:
            self._explain(mode, suggestions)
            return
        self.pages.show_content()
        if self._wants_focus:
            self._wants_focus = False
            mode.setFocus()

    def command(self) -> Command | None:
        return annotate_command(self.session.settings) if self.session.can_suggest else None

    def _show_tally(self, suggestions: Suggestions) -> None:
        learning, known = self.session.suggestions, suggestions.labels
        if learning.state in (State.FAILED, State.CANCELLED):
            self.notice.follow(learning, "")
        elif suggestions.subset:
            extent, offer = self.session.reading.remark(suggestions.subset.count)
            self.notice.say(f"Suggestions {extent}", offer)
        else:
            tally = f"{known.tagged.sum():,} of {counted(len(known.tagged), 'photo')} tagged."
            if self.session.knows_words and not self.session.uses_everyday_words:
                tally += " Built-in words are off."
            self.notice.say(f"{tally} Learning…" if learning.running else tally)
        if suggestions is not self._listed and not self.word.view().isVisible():
            self._listed = suggestions
            counts = dict(zip(known.words, suggestions.offered.sum(axis=0).tolist(), strict=True))
            own = {*known.words[: len(known.words) - suggestions.everyday], self.word.value}
            words = sorted((w for w in counts if counts[w] or w in own), key=lambda w: -counts[w])
            never, caption = self.session.labelling.never_suggested, self.session.caption
            titles = {w: f"{caption(w)}  ({counts[w]:,})" for w in words if not is_within(w, never)}
            self.word.set_options(titles | {w: w for w in self._typed if w not in titles})
            self.new_word.set_known(known_words(self.session))

    def _take_new_word(self) -> None:
        for word in () if self.new_word.ask_which() else self.new_word.words()[:1]:
            self._typed.append(word)
            self.word.offer(word, word)
            self.word.set_value(word)
            self.new_word.clear()
            self._focus_mode()

    def _edit_word_list(self) -> None:
        dialog = WordListDialog(self.session, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _preview_all(self) -> None:
        if suggestions := self.session.suggestions.result:
            dialog = AcceptAllDialog(self.session, suggestions, self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.open()

    def _plan(self, index: int) -> None:
        results = self.session.results
        word, informative = str(self.word.value or ""), bool(self.order.value)
        if index == BY_PHOTO:
            self.by_photo.plan(
                informative, lambda learnt: results.keywords.photo_queue(learnt, informative)
            )
        elif index == BY_KEYWORD:
            self.by_keyword.plan(
                (word, informative),
                lambda learnt: results.keywords.keyword_queue(learnt, word, informative),
            )
        else:
            self.doubts.plan(
                None, lambda learnt: results.keywords.keyword_queue(learnt, None, False)
            )

    def _explain(self, mode: ReviewMode[Any, Any], suggestions: Suggestions) -> None:
        if mode.queue.result is None:
            self.pages.follow(mode.queue, "Choosing the photos to ask about…")
        elif suggestions.subset and not mode.has_skipped:
            self.pages.explain("Nothing to ask yet", "More follows as the photos are read.")
        elif mode is not self.by_photo and not suggestions.labels.words:
            start = "Review by Photo", lambda: self.tabs.setCurrentIndex(BY_PHOTO)
            self.pages.explain("No keywords yet", "Tag a few photos first.", start)
        else:
            again = ("Go Back to the Skipped", mode.restart) if mode.has_skipped else None
            self.pages.explain(*mode.when_done, again)

    def _focus_mode(self) -> None:
        self._wants_focus = True
        self.invalidate()

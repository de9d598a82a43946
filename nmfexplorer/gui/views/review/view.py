"""The Review view: what is asked, in which order, and how far the tagging has come."""

from PySide6.QtWidgets import QStackedWidget

from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tab_bar import tab_bar
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.widgets import DropDown, column, counted, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.review.by_keyword import DoubtSheet, KeywordSheet
from nmfexplorer.gui.views.review.by_photo import PhotoSheet
from nmfexplorer.gui.views.review.sheet import Sheet
from nmfexplorer.session.values import Suggestions

BY_PHOTO, BY_KEYWORD, DOUBTS = range(3)

_WAYS = {
    "By photo": "Settle all the keywords of one photo at a time",
    "By keyword": "Settle one keyword for a page of photos at a time",
    "Doubtful keywords": "Keywords from your files that do not seem to fit their photos",
}
_ORDERS: dict[object, str] = {True: "Most informative first", False: "Most confident first"}
_ORDER_TIP = "Informative photos teach the most; confident ones are the quickest to accept."


class ReviewView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.ways = tab_bar("Ways to review", _WAYS)
        self.word = DropDown(
            {}, "The keyword to review; the most often suggested come first"
        ).compact(16)
        self.order = DropDown(_ORDERS, _ORDER_TIP)
        self.notice = Notice()
        self.by_photo, self.by_keyword = PhotoSheet(session), KeywordSheet(session)
        self.doubts = DoubtSheet(session)
        self._sheets: list[Sheet] = [self.by_photo, self.by_keyword, self.doubts]
        self._stack = QStackedWidget()
        self.pages = Pages(self._stack)
        self._listed: Suggestions | None = None
        self._wants_focus = True
        for sheet in self._sheets:
            self._stack.addWidget(sheet)
            sheet.moved.connect(self._take_keys)
            sheet.queue.changed.connect(self.invalidate)
        layout = column(row(self.ways, self.word, self.order, self.notice), self.pages, margin=12)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)
        for signal in (self.ways.tabBarClicked, self.word.activated, session.navigation.moved):
            signal.connect(self._take_keys)
        self.ways.currentChanged.connect(self.invalidate)
        self.order.activated.connect(self._take_keys)
        session.suggestions.changed.connect(self.invalidate)

    def refresh(self) -> None:
        learning, way = self.session.suggestions, self.ways.currentIndex()
        self.word.setVisible(way == BY_KEYWORD)
        self.order.setVisible(way != DOUBTS)
        self.session.want_suggestions()
        if (suggestions := learning.result) is None:
            self.pages.follow(learning, "Looking at the photos…")
            return
        self._take_up(suggestions)
        sheet = self._sheets[way]
        self._plan(way)
        sheet.follow()
        self._stack.setCurrentWidget(sheet)
        if sheet.page is None:
            self._explain(sheet, suggestions)
            return
        self.pages.show_content()
        if self._wants_focus:
            self._wants_focus = False
            sheet.setFocus()

    def _take_up(self, suggestions: Suggestions) -> None:
        learning, known = self.session.suggestions, suggestions.labels
        if learning.state in (State.FAILED, State.CANCELLED):
            self.notice.follow(learning, "")
        else:
            tally = f"{known.tagged.sum():,} of {counted(len(known.tagged), 'photo')} tagged."
            self.notice.say(f"{tally} Learning…" if learning.running else tally)
        if suggestions is not self._listed and not self.word.view().isVisible():
            self._listed = suggestions
            counts = dict(zip(known.words, suggestions.offered.sum(axis=0).tolist(), strict=True))
            words = sorted(counts, key=lambda word: -counts[word])
            self.word.set_options({word: f"{word}  ({counts[word]:,})" for word in words})

    def _plan(self, way: int) -> None:
        results = self.session.results
        word, informative = str(self.word.value), bool(self.order.value)
        if way == BY_PHOTO:
            self.by_photo.plan(informative, lambda learnt: results.photo_queue(learnt, informative))
        elif way == BY_KEYWORD:
            self.by_keyword.plan(
                (word, informative), lambda learnt: results.keyword_queue(learnt, word, informative)
            )
        else:
            self.doubts.plan(None, lambda learnt: results.keyword_queue(learnt, None, False))

    def _explain(self, sheet: Sheet, suggestions: Suggestions) -> None:
        if sheet.queue.result is None:
            self.pages.follow(sheet.queue, "Choosing the photos to ask about…")
        elif sheet is not self.by_photo and not suggestions.labels.words:
            start = "Review by Photo", lambda: self.ways.setCurrentIndex(BY_PHOTO)
            self.pages.explain("No keywords yet", "Tag a few photos first.", start)
        else:
            again = ("Go Back to the Skipped", sheet.restart) if sheet.has_skipped else None
            self.pages.explain(*sheet.when_done, again)

    def _take_keys(self) -> None:
        self._wants_focus = True
        self.invalidate()

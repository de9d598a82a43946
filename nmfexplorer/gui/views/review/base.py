"""The base class of the review modes: a queue of pages, answers, skipping and Undo."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.project.history import Step
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.word_regions import Box
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.stages import Request

Entry = TypeVar("Entry")
Page = TypeVar("Page")


def known_words(session: QtSession) -> list[str]:
    """Return the words for completion: the keywords in use, then those that may be suggested."""
    learnt = session.suggestions.result
    return [*session.keyword_tree.words, *(learnt.labels.words[learnt.learnt :] if learnt else ())]


class ReviewMode(QWidget, Generic[Entry, Page]):
    """Shows one page at a time, which stays as it is until the user has dealt with it."""

    moved = Signal()
    #: The title and the reason to show when the queue has run out.
    when_done: tuple[str, str]
    #: Whether it asks about keywords that the photos already have.
    doubting = False

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self.session = session
        self.queue: Task[Sequence[Entry]] = session.task(self)
        self.page: Page | None = None
        self._topic: object = None
        #: The pages left behind, each with the step that answered it.
        self._behind: list[tuple[Page, Step | None]] = []

    @property
    def passed(self) -> list[Page]:
        return [page for page, _ in self._behind]

    @property
    def word_finder(self) -> Callable[[tuple[int, str], Progress], Box | None] | None:
        """Finds where a keyword is seen in a photo, if the features know words."""
        session = self.session
        return session.results_so_far.photo.word_finder() if session.knows_words else None

    @property
    def has_skipped(self) -> bool:
        return any(step is None for _, step in self._behind)

    def plan(self, topic: object, work: Callable[[Suggestions], Request[Any]]) -> None:
        """Keep the queue up to date with the suggestions. Another topic starts afresh."""
        if topic != self._topic:
            self._topic = topic
            self.queue.clear()
            self._behind, self.page = [], None
        if suggestions := self.session.suggestions.result:
            self.queue.request(work(suggestions), queue=True)

    def follow(self) -> None:
        """Return to a page whose answer was undone, or show the next if none is showing."""
        steps = self.session.history.undone
        undone = [n for n, (_, step) in enumerate(self._behind) if step in steps]
        if undone:
            page = self._behind[undone[0]][0]
            del self._behind[undone[0] :]
            self._turn_to(page)
        elif self.page is None:
            self._turn_to(self.next_page())

    def next_page(self) -> Page | None:
        raise NotImplementedError

    def present(self, page: Page) -> None:
        raise NotImplementedError

    def answer(self, description: str, answers: Iterable[tuple[int, str, bool]]) -> None:
        before = self.session.history
        keyword_edits.review(self.session, description, answers, self.doubting)
        self._leave(None if self.session.history is before else self.session.history.to_undo)

    def skip(self) -> None:
        self._leave(None)

    def back(self) -> None:
        if self._behind:
            self._turn_to(self._behind.pop()[0])
            self.moved.emit()

    def restart(self) -> None:
        self._behind, self.page = [], None
        self.moved.emit()

    def _leave(self, step: Step | None) -> None:
        if self.page is not None:
            self._behind.append((self.page, step))
            self.page = None
        self.follow()  # at once, so that the next key lands on the next page
        self.moved.emit()

    def _turn_to(self, page: Page | None) -> None:
        self.page = page
        if page is not None:
            self.present(page)

"""The bar that suggests colour alone, when the models do not know the pictures."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame

from nmfexplorer.features.dense import COLOUR_FEATURES
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import button, column, frame, label, row
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.opener import Opener

if TYPE_CHECKING:  # the window comes up before these are imported
    from nmfexplorer.discovery.identity import BasisTracker
    from nmfexplorer.gui.state.session import QtSession

_TITLE = "The models do not know pictures like these"
_TEXT = "For stains, scans and maps, colour alone often finds better bases, in finer detail."


class ColourOffer(QFrame):
    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self._opener = opener
        self._judging: Task[bool] | None = None
        self.accept = button("Use Colour", "Set this collection's features to Colour", self._accept)
        self.accept.setProperty("role", "primary")
        self.decline = button("No Thanks", "Do not ask again for this collection", self._decline)
        words = column(label(_TITLE, role="section"), label(_TEXT, wrap=True), spacing=2)
        content = row(words, self.accept, self.decline, margin=8)
        content.setStretch(0, 1)
        self.setLayout(column(frame(content, "notice"), margin=4))
        self.hide()
        opener.session_changed.connect(self._follow_session)

    def _follow_session(self) -> None:
        self.hide()
        self._judging = None  # it would keep the closed collection in memory
        if session := self._opener.session:
            self._judging = session.task(session)
            self._judging.finished.connect(self._show)
            session.bases.settled.connect(self._judge)
            session.settings_changed.connect(self._follow_features)

    def _judge(self, tracker: "BasisTracker") -> None:
        session = self._opener.session
        if session and self._judging and not preferences().value(_declined(session)):
            self._judging.request(session.results.bases.suits_colour(tracker.discovery))

    def _show(self, suits: bool) -> None:
        self.setVisible(suits)
        self._follow_features()

    def _follow_features(self) -> None:
        session = self._opener.session
        if not (session and session.settings.features.knows_words):
            self.hide()

    def _accept(self) -> None:
        if session := self._opener.session:
            session.change("features", COLOUR_FEATURES)
            session.message_posted.emit("This collection now uses colour alone.")

    def _decline(self) -> None:
        if session := self._opener.session:
            preferences().setValue(_declined(session), "yes")
        self.hide()


def _declined(session: "QtSession") -> str:
    return f"declined_colour/{session.project.id}"

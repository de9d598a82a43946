"""The Bases view: every basis's montage, or the one that has been opened."""

from PySide6.QtWidgets import QCheckBox, QStackedWidget

from nmfexplorer.discovery.model import Segment
from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.widgets import column, counted, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.bases.cards import COLUMNS, ROWS, Card, Cards
from nmfexplorer.gui.views.bases.detail import BasisDetail
from nmfexplorer.gui.views.bases.statistics import BasisStatistics
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.session.command_line import Command, discover_command

_WHAT_THEY_ARE = "A basis is a look that recurs in the photos, found without any keywords."


class BasesView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self._statistics = BasisStatistics(session, self)
        self.notice = Notice()
        self.show_hidden = QCheckBox()
        self.show_hidden.setToolTip(tooltip("Also show the bases that you have hidden"))
        self.cards = Cards(session.pictures, session.photos)
        self.detail = BasisDetail(session, self._statistics)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.cards)
        self._stack.addWidget(self.detail)
        self.pages = Pages(self._stack)
        top = row(self.notice, self.show_hidden)
        top.setContentsMargins(4, 0, 4, 0)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.pages, margin=8, spacing=4))
        self.cards.opened.connect(self._open)
        self.cards.segment_picked.connect(self._show_segment)
        self.cards.name_picked.connect(self._take_name)
        self.show_hidden.toggled.connect(self.invalidate)
        self._statistics.changed.connect(self.invalidate)

    def command(self) -> Command:
        return discover_command(self.session.settings)

    def refresh(self) -> None:
        bases, edits = self.session.bases, self.session.edits
        tracker = bases.tracker
        hidden = edits.hidden.intersection(tracker.identities if tracker else ())
        self.show_hidden.setText(f"Show {len(hidden)} hidden")
        self.show_hidden.setVisible(bool(hidden))
        if tracker is None:
            self.pages.follow(bases.task, "Finding what recurs in the photos…", _WHAT_THEY_ARE)
            return
        self._statistics.update()
        self.pages.show_content()
        self._describe(tracker)
        left_out = frozenset() if self.show_hidden.isChecked() else hidden
        shown = [basis for basis in tracker.order if tracker.identities[basis] not in left_out]
        self.cards.faded = bases.task.state in (State.FAILED, State.CANCELLED)
        cards = [self._card(tracker, basis) for basis in shown]
        self.cards.show_cards(cards, offering=any(card.offers for card in cards))
        opened = bases.basis_of(self.session.place.identity) is not None
        self._stack.setCurrentWidget(self.detail if opened else self.cards)

    def _card(self, tracker: BasisTracker, basis: int) -> Card:
        found, identity = tracker.discovery, tracker.identities[basis]
        segments = found.ranking[basis]
        whole = [] if segments else found.photos_with(basis)[: COLUMNS * ROWS].tolist()
        badge = (
            "hidden" if identity in self.session.edits.hidden else tracker.changes.get(basis, "")
        )
        return Card(
            identity,
            self.session.basis_title(basis),
            self.session.name_is_suggested(basis),
            self._offers(identity),
            badge,
            self._statistics.in_brief(found, basis),
            segments,
            whole,
        )

    def _offers(self, identity: int) -> list[Chip]:
        name = self.session.names.of(identity)
        if not name.title:
            return [Chip(word) for word in name.words]
        named = identity in self.session.edits.names
        return [] if named else [Chip(word, "suggested") for word in name.choices]

    def _describe(self, tracker: BasisTracker) -> None:
        bases, found = self.session.bases, tracker.discovery
        if bases.task.state in (State.FAILED, State.CANCELLED):
            self.notice.follow(bases.task, "")
        elif found.stage == "provisional":
            self.notice.say("⟳ Provisional: from a part of the collection, while the rest is read…")
        elif not bases.current:
            first = found.stage == "quick"
            self.notice.say("⟳ A first answer, settling…" if first else "⟳ Out of date, updating…")
        elif self.session.names.task.state in (State.FAILED, State.CANCELLED):
            self.notice.follow(self.session.names.task, "")
        elif found.projected:
            added = counted(len(found.projected), "added photo")
            self.notice.say(
                f"The bases were fitted without {added}.",
                ("Refit", lambda: self.session.read_again(refit=True)),
            )
        else:
            count, photos = counted(found.bases.rank, "basis", "bases"), len(found.digests)
            fitted = f"{count}, fitted on all {counted(photos, 'photo')}."
            self.notice.say(f"{fitted} {self._vanished(tracker) or _WHAT_THEY_ARE}")

    def _vanished(self, tracker: BasisTracker) -> str:
        names = self.session.edits.names
        named = ", ".join(names[each] for each in tracker.absent if each in names)
        gone = f"{len(tracker.vanished)} vanished or merged." if tracker.vanished else ""
        return f"{gone} Not in this fit: {named}.".strip() if named else gone

    def _open(self, card: Card) -> None:
        self.session.navigation.go(identity=card.identity)

    def _take_name(self, card: Card, name: str) -> None:
        # Until the fit settles, a new basis has no lasting identity to attach a name to.
        if self.session.bases.current:
            self.session.name_basis(card.identity, name)
        else:
            self.session.message_posted.emit("A basis can be named once the bases have settled.")

    def _show_segment(self, card: Card, segment: Segment) -> None:
        self.session.navigation.go(photo=segment.photo, segment=segment, heat=card.identity)

"""The Bases view: the montages, a map or a tree of the bases, or the one that is open."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QMenu, QStackedWidget

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.interpretation.likeness import Likeness
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.figure import cell_figure
from nmfexplorer.gui.kit.figure_menu import add_figure_actions
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.pointer import keep_steady
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import column, frame, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.bases import summary
from nmfexplorer.gui.views.bases.cards import MOST_TILES, SIZES, Card, Cards
from nmfexplorer.gui.views.bases.commands import BasisCommands
from nmfexplorer.gui.views.bases.detail import BasisDetail
from nmfexplorer.gui.views.bases.level_commands import LevelCommands
from nmfexplorer.gui.views.bases.likeness_map import LikenessMap
from nmfexplorer.gui.views.bases.statistics import BasisStatistics
from nmfexplorer.gui.views.bases.toolbar import Toolbar, menu_button
from nmfexplorer.gui.views.bases.tree_page import TreePage
from nmfexplorer.keywords.keyword import fold
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.experiments.captions import bases_caption
from nmfexplorer.session.experiments.command_line import Command, discover_command

_ABOUT_THE_MAP = "A line joins each basis to the one most like it; the thicker, the more alike."
_ABOUT_THE_TREE = "Each area is a basis's share of the weight. Click one to go there."
_MILLISECONDS_AT_REST = 400


class BasesView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self._statistics = BasisStatistics(session, self)
        self._likeness: Task[Likeness] = self.task()
        self._cells: Task[Array] = self.task()
        self._by_look: Task[list[int] | None] = self.task()
        self._typing = QTimer(self, singleShot=True, interval=_MILLISECONDS_AT_REST)
        self._to_select: list[int] = []  # once they are on screen
        self.commands = BasisCommands(
            session, self, self._chosen, lambda: None if self.refresh_due else self._alike()
        )
        self.levels = LevelCommands(session, self, self._chosen, self._show_tree)
        inside_tip = "Open a basis into its kinds or its parts, or find the bases of a folder"
        steering_tip = "Merge, split or pin bases, or seed one of your own"
        self.toolbar = Toolbar(
            menu_button("Inside", inside_tip, self.levels.menu()),
            menu_button("Steer", steering_tip, self.commands.menu("basis", "new")),
            menu_button("Export", "A figure, or outlines", self.commands.menu("export")),
        )
        self.notice, self.show_hidden = Notice(), self.toolbar.show_hidden
        self.cards = Cards(session.pictures, session.photos)
        self.map = LikenessMap(session.pictures, session.photos)
        self.tree = TreePage(session)
        menus = row(
            menu_button("Inside", inside_tip, self.levels.menu()),
            menu_button("Steer", steering_tip, self.commands.menu("basis", "new", "export")),
            spacing=6,
        )
        self.detail = BasisDetail(session, self._statistics, self.commands, frame(menus))
        keep_steady(self.cards, self.map, self.detail, self.detail.name)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self._layouts, self._stack = QStackedWidget(), QStackedWidget()
        self._layouts.addWidget(self.cards)
        self._layouts.addWidget(self.map)
        self._layouts.addWidget(self.tree)
        self.found = Pages(self._layouts)
        self._all = frame(column(self.toolbar, self.found, spacing=4))
        self._stack.addWidget(self._all)
        self._stack.addWidget(self.detail)
        self.pages = Pages(self._stack)
        top = row(self.notice, self.show_hidden)
        top.setContentsMargins(4, 0, 4, 0)
        top.setStretch(0, 1)
        layout = column(top, self.pages, spacing=0)
        layout.setContentsMargins(8, 2, 8, 4)
        self.setLayout(layout)

    def _connect(self) -> None:
        for grid in (self.cards, self.map):
            grid.opened.connect(self._open)
            grid.segment_picked.connect(self._show_segment)
            grid.name_picked.connect(self._take_name)
            grid.selection_changed.connect(self._update_actions)
            grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            grid.customContextMenuRequested.connect(self._show_menu)
        self.toolbar.search.textChanged.connect(self._typing.start)
        self.commands.steered.connect(self._select_when_shown)
        for changed in (self.toolbar.changed, self._typing.timeout, self._statistics.changed):
            changed.connect(self.invalidate)
        self.commands.task.changed.connect(self.invalidate)
        self.tree.finding.changed.connect(self.invalidate)
        context = Qt.ShortcutContext.WidgetWithChildrenShortcut
        QShortcut("Ctrl+F", self._all, self.toolbar.search.setFocus, context=context)
        for key, step in {"+": -1, "=": -1, "-": 1}.items():
            QShortcut(key, self._all, partial(self.toolbar.step_size, step), context=context)

    def command(self) -> Command:
        return discover_command(self.session.results)

    def refresh(self) -> None:
        bases, edits = self.session.bases, self.session.edits
        tracker = bases.tracker
        hidden = edits.hidden.intersection(tracker.identities if tracker else ())
        self.show_hidden.setText(f"Show {len(hidden)} hidden")
        self.show_hidden.setVisible(bool(hidden))
        if tracker is None:
            self.pages.follow(
                bases.task, "Finding what recurs in the photos…", summary.WHAT_THEY_ARE
            )
            self._update_actions()
            return
        if self.commands.task.running:
            self._statistics.suspend()
        else:
            self._statistics.update()
        if bases.current or self.toolbar.shows_map or self.toolbar.order.value == "likeness":
            self._likeness.request(self.session.results.bases.likeness(tracker.discovery))
        else:
            self._likeness.clear()
        self.pages.show_content()
        self._describe(tracker)
        left_out = frozenset() if self.show_hidden.isChecked() else hidden
        listed = [b for b in self._sorted(tracker) if tracker.identities[b] not in left_out]
        cards = {basis: self._card(tracker, basis) for basis in self._matching(tracker, listed)}
        if self.toolbar.shows_tree:
            self._layouts.setCurrentWidget(self.tree)
            self.found.show_content()
        else:
            self._show_cards(tracker, cards)
        self.detail.siblings = [card.identity for card in cards.values()]
        opened = bases.basis_of(self.session.place.identity) is not None
        self._show_page(opened)
        self._update_actions()

    @property
    def _grid(self) -> Cards:
        return self.map if self.toolbar.shows_map else self.cards

    def _chosen(self) -> list[int]:
        """Return the chosen bases that are in the present fit, which the cards may lag behind."""
        basis_of, opened = self.session.bases.basis_of, self.session.place.identity
        if opened is not None and basis_of(opened) is not None:
            return [opened]
        if self.toolbar.shows_tree:
            return []
        return [each for each in self._grid.selected_identities() if basis_of(each) is not None]

    def _update_actions(self) -> None:
        self.commands.update()
        self.levels.update()

    def _show_tree(self) -> None:
        self.toolbar.show_tree()
        self.session.navigation.go(identity=None)

    def _alike(self) -> Likeness | None:
        return None if self._likeness.stale else self._likeness.result

    def _show_page(self, opened: bool) -> None:
        """Show an opened basis or the cards, and move the keyboard's focus there."""
        page = self.detail if opened else self._all
        if page is not self._stack.currentWidget():
            self._stack.setCurrentWidget(page)
            layout = self.tree if self.toolbar.shows_tree else self._grid
            (self.detail.segments if opened else layout).setFocus()
            if not opened and self.detail.identity is not None:
                self._grid.select_identities([self.detail.identity], scroll=True)

    def _show_cards(self, tracker: BasisTracker, cards: dict[int, Card]) -> None:
        bases, grid = self.session.bases, self._grid
        grid.faded = bases.task.state in (State.FAILED, State.CANCELLED)
        self._layouts.setCurrentWidget(grid)
        if grid is self.cards:
            self.cards.card_size = SIZES[str(self.toolbar.sizes.value)]
            self.cards.show_cards(list(cards.values()))
        else:
            self._cells.request(self.session.results.bases.likeness_map(tracker.discovery))
            if (
                (alike := self._alike())
                and self._cells.result is not None
                and not self._cells.stale
            ):
                self.map.show_map(cards, self._cells.result, alike)
        if self._to_select and bases.current and not (grid is self.map and self._cells.stale):
            grid.select_identities(self._to_select, scroll=True)
            self._to_select = []
        if cards:
            self.found.show_content()
        elif self._by_look.running or self._typing.isActive():
            self.found.explain("Looking…")
        elif text := self.toolbar.search.text().strip():
            seed = "Seed a Basis from It", partial(self.commands.seed_word, text)
            self.found.explain(f"No basis shows “{text}”", self._by_look.message, seed)
        else:
            self.found.explain("Every basis is hidden", "", ("Show Them", self.show_hidden.toggle))

    def _sorted(self, tracker: BasisTracker) -> list[int]:
        """Return the bases in the chosen order, or in their places until that order is known."""
        order, alike, stability = (
            self.toolbar.order.value,
            self._alike(),
            self._statistics.stability,
        )
        if order == "likeness" and alike:
            return alike.order
        if order == "stability" and stability:
            return sorted(tracker.order, key=lambda basis: -stability[basis])
        if order == "photos":
            commonness = partial(self._statistics.commonness, tracker.discovery)
            return sorted(tracker.order, key=commonness, reverse=True)
        if order == "name":
            names = [fold(self.session.basis_name(basis)) for basis in range(len(tracker.order))]
            return sorted(tracker.order, key=lambda basis: (not names[basis], names[basis]))
        if order == "number":
            return sorted(tracker.order, key=lambda basis: tracker.numbers[basis])
        return sorted(tracker.order) if order == "weight" else tracker.order

    def _matching(self, tracker: BasisTracker, bases: list[int]) -> list[int]:
        """Return the bases that match by number, name or suggested word, or else by look."""
        session, text = self.session, self.toolbar.search.text().strip()

        def matches(basis: int) -> bool:
            words = session.names.of(tracker.identities[basis]).words
            known = (session.basis_name(basis), *words)
            return text == str(tracker.numbers[basis]) or any(
                fold(text) in fold(word) for word in known
            )

        found = list(filter(matches, bases)) if text else bases
        if found or not text or text.isdecimal() or self._typing.isActive():
            self._by_look.clear()
            return found
        self._by_look.request(session.results.bases.showing(tracker.discovery, text))
        fitting = () if self._by_look.stale else self._by_look.result or ()
        return [basis for basis in bases if basis in fitting]

    def _card(self, tracker: BasisTracker, basis: int) -> Card:
        found, identity, edits = tracker.discovery, tracker.identities[basis], self.session.edits
        segments, steered = found.ranking[basis], edits.steered(identity)
        whole = [] if segments else found.photos_with(basis)[:MOST_TILES].tolist()
        badge = f"⚑ {steered.kind}" if steered else tracker.changes.get(basis, "")
        return Card(
            identity,
            tracker.colours[basis],
            self.session.basis_title(basis),
            self.session.name_is_suggested(basis),
            self._offers(identity),
            "hidden" if identity in edits.hidden else badge,
            self._statistics.in_brief(found, basis),
            self._statistics.as_shown(found, segments),
            whole,
            self._statistics.members(basis),
            found.bases.picture(basis),
        )

    def _offers(self, identity: int) -> list[Chip]:
        name = self.session.names.of(identity)
        if not name.title:
            return [Chip(word, caption=self.session.caption(word)) for word in name.words]
        named = identity in self.session.edits.names
        short = self.session.name_caption
        return [] if named else [Chip(w, "suggested", caption=short(w)) for w in name.choices]

    def _describe(self, tracker: BasisTracker) -> None:
        if summary.say_if_unfinished(self.notice, self.session, tracker):
            return
        if self.commands.task.running:
            self.notice.say("⟳ Steering…")
        elif self.toolbar.shows_tree and self.tree.finding.stale:
            self.notice.follow(self.tree.finding, "")
        elif self.toolbar.shows_tree:
            is_flat = self.session.edits.opened.isdisjoint(tracker.identities)
            offer = "Open Every Basis", self.levels.actions["every"].trigger
            self.notice.say(_ABOUT_THE_TREE, offer if is_flat else None)
        elif cost := self.commands.cost.remark():
            self.notice.say(*cost)
        else:
            about = _ABOUT_THE_MAP if self.toolbar.shows_map else ""
            summary.say_extent(self.notice, self.session, tracker, about)

    def _select_when_shown(self, identities: list[int]) -> None:
        self._to_select = identities
        self.toolbar.search.clear()
        if self.session.place.identity not in (None, *identities) or len(identities) > 1:
            self.session.navigation.go(identity=None)
        self.invalidate()

    def _show_menu(self, point: QPoint) -> None:
        grid, found = self._grid, self.session.bases.discovery
        menu, place = QMenu(self), grid.indexAt(point).row()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        card = grid.items[place] if place >= 0 and grid.items[place].title else None
        if card and card.identity not in grid.selected_identities():
            grid.select_row(place)
        if card and found:
            menu.addAction("Open", partial(self._open, card))
            self.levels.offer_openings(menu)
            self.commands.fill(menu, ("basis", "new", "export"))
        else:
            self.commands.fill(menu, ("new", "export"))
        if found:
            caption = bases_caption(self.session.results, found)
            if grid is self.map:
                add_figure_actions(menu, self.session, self.map.figure(caption))
            elif card and (figure := cell_figure(grid, point, card.title, caption)):
                add_figure_actions(menu, self.session, figure)
        menu.popup(grid.viewport().mapToGlobal(point))

    def _open(self, card: Card) -> None:
        if self.session.bases.basis_of(card.identity) is not None:
            self.session.navigation.go(identity=card.identity)

    def _take_name(self, card: Card, name: str) -> None:
        if self.session.bases.can_be_named:
            self.session.name_basis(card.identity, name)
        else:
            self.session.message_posted.emit("A basis can be named once the bases have settled.")

    def _show_segment(self, card: Card, segment: RankedSegment) -> None:
        self.session.navigation.go(photo=segment.photo, segment=segment, heat=card.identity)

"""One basis opened: its name, keywords and scores, and its segments, photos and terms."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPixmap, QShortcut
from PySide6.QtWidgets import QLineEdit, QMenu, QTabWidget, QWidget

from nmfexplorer.discovery.model import RankedSegment, Ranking, SuggestedName
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.tree import number_of
from nmfexplorer.gui.dialogs.basis_keyword import BasisKeywordDialog
from nmfexplorer.gui.kit.chips import Chip, Chips
from nmfexplorer.gui.kit.figure import cell_figure
from nmfexplorer.gui.kit.figure_menu import add_figure_actions
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.pages import Pages
from nmfexplorer.gui.kit.pictures import to_image
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import button, column, frame, label, row, tooltip
from nmfexplorer.gui.state.navigation import Search
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.bases.commands import BasisCommands
from nmfexplorer.gui.views.bases.grids import SegmentGrid, TermGrid
from nmfexplorer.gui.views.bases.statistics import BasisStatistics
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.bases.discovery import BasisTerm
from nmfexplorer.session.experiments.captions import bases_caption

_PHOTOS_SHOWN, _SEGMENTS_SHOWN = 200, 72
_PICTURE_HEIGHT = 140
_NO_POSITIONS = "The terms come from your own matrix, which does not say where in a photo they lie."


class BasisDetail(View):
    def __init__(
        self,
        session: QtSession,
        statistics: BasisStatistics,
        commands: BasisCommands,
        steer: QWidget,
    ) -> None:
        super().__init__(session)
        self._statistics, self._commands, self._steer = statistics, commands, steer
        self.identity: int | None = None  # of the basis last shown
        self.siblings: list[int] = []  # the identities of the cards, in their order
        self._shown: tuple[Discovery, int] | None = None
        self._longer: Task[Ranking] = self.task()
        self._terms: Task[list[BasisTerm]] = self.task()
        self._number = label(role="heading")
        self.scores = label(role="muted", wrap=True)
        self.picture = label()  # of a basis of pixels
        self.name = QLineEdit()
        self.name.setAccessibleName("Name of the basis")
        self.name.setToolTip(tooltip("The name stays with what this basis shows now (F2)"))
        self.suggested, self.keywords = Chips(), Chips()
        self._suggested_row = frame(row(label("Looks like", "muted"), self.suggested))
        self._keywords_row = frame(row(label("Goes with", "muted"), self.keywords))
        self.all_bases = button("‹ All Bases", "Back to the montages", self._close, "flat")
        self.previous = button("←", "The previous basis ( [ )", partial(self._step, -1), "flat")
        self.next = button("→", "The next basis ( ] )", partial(self._step, 1), "flat")
        self.previous.setAccessibleName("Previous basis")
        self.next.setAccessibleName("Next basis")
        self.hide_it = button(
            "Hide", "Leave it out of the montages", commands.actions["hide"].trigger
        )
        self.make_keyword = button(
            "Turn into a Keyword…", "Tag the photos that show it", self._make_keyword
        )
        self.segments = SegmentGrid(session.pictures, session.photos)
        self.photos = PhotoGrid(session.pictures, session.photos, self._caption)
        self.terms = TermGrid(session.pictures, session.photos)
        self.tabs = QTabWidget()
        self._segment_pages, self._term_pages = Pages(self.segments), Pages(self.terms)
        self._lay_out()
        self.name.editingFinished.connect(self._rename)
        self.suggested.clicked.connect(self._take_name)
        self.keywords.clicked.connect(self._take_name)
        self.segments.picked.connect(self._show_segment)
        self.photos.picked.connect(self._show_photo)
        self.terms.photo_picked.connect(self._show_photo)
        self.tabs.currentChanged.connect(self.invalidate)
        statistics.changed.connect(self.invalidate)
        self.segments.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.segments.customContextMenuRequested.connect(self._show_segment_menu)
        keys = {"[": self.previous.click, "]": self.next.click, "F2": self.name.setFocus}
        for key, run in (keys | {"Esc": self._close}).items():
            QShortcut(key, self, run, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def _lay_out(self) -> None:
        for page, title, tip in (
            (self._segment_pages, "Segments", "Pieces of photos: the best, typical and weak ones"),
            (self.photos, "Top photos", "The photos that have the most of it"),
            (self._term_pages, "Visual terms", "The kinds of small patch that it is made of"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), tooltip(tip))
        self.tabs.setCornerWidget(
            button("Find in Collection", "All its photos", self._find, "flat")
        )
        for line in (self._suggested_row, self._keywords_row):
            line.layout().setStretch(1, 1)  # type: ignore[union-attr]
        steps = row(self.all_bases, self.previous, self._number, self.next, spacing=0)
        top = row(steps, self.name, self._steer, self.make_keyword, self.hide_it, spacing=6)
        top.setStretch(1, 1)
        about = row(self.picture, self.scores)
        about.setStretch(1, 1)
        layout = column(top, about, self._suggested_row, self._keywords_row, self.tabs)
        layout.setStretch(4, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        session = self.session
        identity, found = session.place.identity, session.bases.discovery
        basis = session.bases.basis_of(identity)
        if found is None or basis is None or identity is None:
            return
        if self._shown != (found, basis):
            self._shown = found, basis
            self.photos.set_items(found.photos_with(basis)[:_PHOTOS_SHOWN].tolist())
            self.segments.clearSelection()
            self._show_picture(found.bases.picture(basis))
        if self.identity != identity:
            if self.name.isModified():
                self._rename()
            self.identity = identity
            for grid in (self.segments, self.photos, self.terms):
                grid.selectionModel().clear()
                grid.scrollToTop()
        self._number.setText(f"Basis {session.basis_number(basis)}")
        if not self.name.isModified():
            self.name.setText(session.edits.names.get(identity, ""))
        self.hide_it.setText("Show" if identity in session.edits.hidden else "Hide")
        for control in (self.name, self.hide_it, self.suggested, self.keywords):
            control.setEnabled(session.bases.can_be_named)
        self.make_keyword.setEnabled(session.bases.current)
        steered = session.edits.steered(identity)
        held = f"⚑ {steered.kind.title()} by you, and held so. " if steered else ""
        self.scores.setText(held + self._statistics.in_full(found, basis))
        tip = "Photos with this keyword tend to show this basis. Click to use it as the name."
        words, short = self._statistics.keywords(basis), self.session.caption
        self.keywords.set_chips([Chip(word, tip=tip, caption=short(word)) for word in words])
        self._keywords_row.setVisible(bool(self.keywords.chips))
        self._show_suggestions(session.names.of(identity))
        self._show_segments(found, basis)
        self._show_terms(found, basis)

    def _show_picture(self, picture: Array | None) -> None:
        self.picture.setVisible(picture is not None)
        if picture is not None:
            smoothly = Qt.TransformationMode.SmoothTransformation
            image = to_image(picture).scaledToHeight(_PICTURE_HEIGHT, smoothly)
            self.picture.setPixmap(QPixmap.fromImage(image))

    def _show_suggestions(self, name: SuggestedName) -> None:
        self.name.setPlaceholderText(f"{name.title}?" if name.title else "Give it a name")
        tip = "A suggestion. Click to use it as the name."
        short = self.session.name_caption
        self.suggested.set_chips([Chip(w, "suggested", "", tip, short(w)) for w in name.choices])
        self._suggested_row.setVisible(bool(name.title))

    def _show_segments(self, found: Discovery, basis: int) -> None:
        segments: Sequence[RankedSegment] = found.ranking[basis]
        if self.session.bases.current:
            self._longer.request(self.session.results.bases.ranking(found, _SEGMENTS_SHOWN))
            if self._longer.result and not self._longer.stale:
                segments = self._longer.result[basis]
        members = self._statistics.members(basis) if found.vocabulary.size else None
        self.segments.show_segments(self._statistics.as_shown(found, segments), members)
        if self.segments.items:
            self._segment_pages.show_content()
        else:
            reason = "No segment matches it." if found.vocabulary.size else _NO_POSITIONS
            self._segment_pages.explain("No segments", reason)

    def _show_terms(self, found: Discovery, basis: int) -> None:
        if not found.vocabulary.size:
            self._term_pages.explain("No patches", _NO_POSITIONS)
        elif not self.session.bases.current:
            self._term_pages.explain("Waiting for the bases to settle")
        elif self.tabs.currentWidget() is self._term_pages:
            self._terms.request(self.session.results.bases.top_terms(found, basis))
            if self._terms.stale:
                self._terms.result = None  # another basis's terms would mislead
            if self._term_pages.follow(self._terms, "Finding examples…"):
                self.terms.set_items(self._terms.result or [])

    def _caption(self, photo: int) -> str:
        if self._shown is None:
            return ""
        found, basis = self._shown
        return f"{found.weights[basis, photo]:.0%} of its weight"

    def _rename(self) -> None:
        self.name.setModified(False)
        if self.identity is not None:
            before = self.session.edits.names.get(self.identity)
            self.session.name_basis(self.identity, self.name.text())
            if (name := self.session.edits.names.get(self.identity)) and name != before:
                self.session.message_posted.emit(
                    f"Basis {number_of(self.identity)} is now “{name}”."
                )

    def _take_name(self, chip: Chip) -> None:
        self.name.setText(chip.word)
        self._rename()

    def _step(self, by: int) -> None:
        """Move through the cards in their order, and round again from the end."""
        siblings, identity = self.siblings, self.session.place.identity
        if siblings:
            place = siblings.index(identity) + by if identity in siblings else 0
            self.session.navigation.go(identity=siblings[place % len(siblings)])

    def _show_segment_menu(self, point: QPoint) -> None:
        place = self.segments.indexAt(point).row()
        if place < 0 or self._shown is None:
            return
        segment, menu = self.segments.items[place], QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        seed = partial(self._commands.seed_region, segment.photo, segment.mask)
        menu.addAction("Seed a Basis from This Segment", seed)
        caption = bases_caption(self.session.results, self._shown[0])
        if figure := cell_figure(self.segments, point, "segment", caption):
            add_figure_actions(menu, self.session, figure)
        menu.popup(self.segments.viewport().mapToGlobal(point))

    def _make_keyword(self) -> None:
        if self._shown:
            dialog = BasisKeywordDialog(self.session, self, self._shown[1])
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.open()

    def _find(self) -> None:
        self.session.navigation.go(
            view="collection", search=Search(identity=self.session.place.identity)
        )

    def _close(self) -> None:
        self.session.navigation.go(identity=None)

    def _show_segment(self, segment: RankedSegment) -> None:
        heat = self.session.place.identity
        self.session.navigation.select(photo=segment.photo, segment=segment, heat=heat)

    def _show_photo(self, photo: int) -> None:
        self.session.navigation.select(photo=photo, heat=self.session.place.identity)

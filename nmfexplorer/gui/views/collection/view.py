"""The Collection view: search, then a grid, a map or sets of duplicates, then tagging."""

from dataclasses import replace

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import DropDown, button, column, counted, frame, row, tab_bar
from nmfexplorer.gui.state.navigation import Search
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.collection.filters import Filters
from nmfexplorer.gui.views.collection.photo_map import ZOOM_STEP, PhotoMap
from nmfexplorer.gui.views.collection.tag_bar import TagBar
from nmfexplorer.gui.views.collection.thumbnails import Thumbnails
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.searching import SearchQuery, SearchResult
from nmfexplorer.session.values import NEAR_DUPLICATE, Query

GRID, MAP, DUPLICATES = range(3)

_LAYOUTS = {
    "Grid": "The photos in order",
    "Map": "Photos with similar bases lie together",
    "Duplicates": "Sets of photos that are nearly the same",
}
_STRICTNESS: dict[object, str] = {
    0.95: "Copies",
    NEAR_DUPLICATE: "Nearly the same",
    0.83: "The same scene",
}
_SEARCH_TIP = (
    "Keywords or parts of file names, parted by commas.\n"
    "-car leaves out the photos that have car.\n?sky finds those for which sky is suggested."
)
_MAP_HINT = "Drag to select, scroll to zoom in on more, right-drag to move."
_CELL_WIDTHS = (90, 400)


class CollectionView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.search = KeywordField("Search, as in: sky, -car, ?tree", _SEARCH_TIP)
        self.filters = Filters()
        self.layouts = tab_bar("Layout", _LAYOUTS)
        self.strictness = DropDown(_STRICTNESS, "How alike the photos of a set must be")
        self.notice = Notice()
        self.grid = Thumbnails(session)
        self.map = PhotoMap(session.pictures, session.photos)
        self.tag_bar = TagBar(session, self._select_all, self._isolate)
        self._stack = QStackedWidget()
        self.pages = Pages(self._stack)
        self._finding: Task[SearchResult] = self.task()
        self._mapping: Task[Array] = self.task()
        self._mapped: tuple[object, object] = (None, None)
        self._link = Search()
        self._among: frozenset[int] | None = None
        self._lay_out()
        self._connect()

    def refresh(self) -> None:
        session, search = self.session, self._search
        if (text := search.keyword or search.text) != self.search.text():
            self.search.setText(text)
        if replace(search, text="") != self._link:  # a link searches the whole collection
            self._link, self._among = replace(search, text=""), None
        self.strictness.setVisible(self.layouts.currentIndex() == DUPLICATES)
        self._finding.request(session.results.search(self._query(text)))
        if self.pages.follow(self._finding, "Looking…") and (found := self._finding.result):
            self._show(found)
        self._follow_selection()

    @property
    def _search(self) -> Search:
        return self.session.place.search or Search()

    @property
    def _shown(self) -> PhotoMap | Thumbnails:
        return self.map if self.layouts.currentIndex() == MAP else self.grid

    def _lay_out(self) -> None:
        self._stack.addWidget(self.grid)
        self._stack.addWidget(self.map)
        self.search.setClearButtonEnabled(True)
        self.strictness.set_value(NEAR_DUPLICATE)
        self.filters.hide()
        self.filtering = button("Filters", "By folder, date or tagging", self._toggle_filters)
        self.filtering.setCheckable(True)
        smaller = button("−", "Smaller photos", lambda: self._zoom(1 / ZOOM_STEP), "flat")
        larger = button("+", "Larger photos", lambda: self._zoom(ZOOM_STEP), "flat")
        status = row(self.notice, self.strictness, frame(row(smaller, larger, spacing=0)))
        status.setStretch(0, 1)
        top = row(self.search, self.filtering, self.layouts)
        layout = column(top, self.filters, status, self.pages, self.tag_bar, margin=12, spacing=6)
        layout.setStretchFactor(self.pages, 1)
        self.setLayout(layout)

    def _connect(self) -> None:
        self.search.textChanged.connect(self._type)
        for signal in (
            self.filters.changed,
            self.layouts.currentChanged,
            self.strictness.activated,
            self.session.suggestions.changed,
        ):
            signal.connect(self.invalidate)
        for photos in (self.grid, self.map):
            photos.picked.connect(self._inspect)
            photos.selection_changed.connect(self._follow_selection)
        self.grid.opened.connect(self._start_tagging)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)

    def _query(self, text: str) -> SearchQuery:
        session, search = self.session, self._search
        asks_for_suggestions, found = "?" in text, self._finding.result
        some_untagged = found and 0 < found.catalogue.tagged_count < len(session.photos)
        if asks_for_suggestions or (some_untagged and session.bases.current):
            session.want_suggestions()
        basis, discovery = session.bases.basis_of(search.identity), session.bases.discovery
        grouping = self.layouts.currentIndex() == DUPLICATES
        learnt = session.suggestions.result
        if found and found.asked.query.text == text and self._shown.selected_items():
            learnt = found.asked.suggestions  # newer ones would reshuffle a selection in the making
        return SearchQuery(
            self.filters.query(text),
            learnt if asks_for_suggestions else None,
            (discovery, basis) if discovery and basis is not None else None,
            search.photo,
            search.box,
            float(str(self.strictness.value)) if grouping else None,
            self._among,
        )

    def _show(self, found: SearchResult) -> None:
        for field in (self.search, self.tag_bar.field):
            field.set_known(found.catalogue.words)
        self.filters.offer(found.catalogue)
        self.grid.show_found(found)
        self._stack.setCurrentWidget(self._shown)
        asked = found.asked
        narrowed = asked.query != Query() or asked.among or asked.basis or asked.example is not None
        offer = ("Show All", self._show_all) if narrowed else None
        self.notice.say(self._summary(found), offer)
        if self._finding.stale:
            self.notice.follow(self._finding, "")
        if not found.photos:
            waiting = "?" in asked.query.text and self.session.suggestions.running
            title = "No duplicates" if asked.duplicates else "No photo matches"
            self.pages.explain("Learning from your keywords…" if waiting else title, "", offer)
        elif self._shown is self.map:
            self._show_map(found)

    def _show_map(self, found: SearchResult) -> None:
        bases = self.session.bases
        if bases.current and (discovery := bases.discovery):
            self._mapping.request(self.session.results.map_cells(discovery))
        awaited = self._mapping if bases.current else bases.task
        cells = self._mapping.result
        if cells is None:
            self.pages.follow(awaited, "Laying out the map…", "It places photos by their bases.")
            if awaited.result is not None:  # earlier bases, which will never be mapped
                self.pages.explain("Waiting for the bases…")
            return
        if awaited.stale:
            self.notice.follow(awaited, "")
        if self._mapped[0] is not cells or self._mapped[1] is not found:
            self._mapped = cells, found
            self.map.set_photos(cells, np.array(found.photos, int))

    def _summary(self, found: SearchResult) -> str:
        asked, photos = found.asked, self.session.photos
        text = counted(len(found.photos), "photo")
        if asked.duplicates:
            return f"{text} in {counted(max(found.groups.values(), default=0), 'set')}."
        if asked.basis and asked.basis[0] is self.session.bases.discovery:
            return f"{text} with {self.session.basis_title(asked.basis[1])}, strongest first."
        if asked.example is not None:
            part = "part of " if asked.box else ""
            return f"Photos like {part}{photos[asked.example].path}, closest first."
        if len(found.photos) < len(photos):
            text = f"{len(found.photos):,} of {counted(len(photos), 'photo')}"
        else:
            text += f", {found.catalogue.tagged_count:,} with keywords"
        return f"{text}. {_MAP_HINT if self._shown is self.map else ''}".strip()

    def _type(self, text: str) -> None:
        if text != (self._search.keyword or self._search.text):
            self.session.navigation.select(search=replace(self._search, text=text, keyword=None))

    def _show_all(self) -> None:
        self._among = None
        self.filters.reset()
        self.session.navigation.go(search=None)

    def _isolate(self) -> None:
        self._among = frozenset(self._shown.selected_items())
        self.layouts.setCurrentIndex(GRID)
        self.invalidate()

    def _toggle_filters(self) -> None:
        self.filters.setVisible(self.filtering.isChecked())
        self.filters.reset()  # a filter that cannot be seen must not hide photos

    def _zoom(self, factor: float) -> None:
        if self._shown is self.map:
            self.map.zoom(factor)
        else:
            self.grid.set_cell_width(
                int(np.clip(self.grid.gridSize().width() * factor, *_CELL_WIDTHS))
            )

    def _select_all(self) -> None:
        if self._shown is self.map:
            self.map.select(np.array(self.grid.items, int))
        else:
            self.grid.selectAll()
        self._start_tagging()

    def _start_tagging(self) -> None:
        self.tag_bar.field.setFocus()

    def _inspect(self, photo: int) -> None:
        self.session.navigation.select(photo=photo, heat=self._search.identity)

    def _follow_selection(self) -> None:
        self.tag_bar.set_photos([] if self.pages.explanation else self._shown.selected_items())

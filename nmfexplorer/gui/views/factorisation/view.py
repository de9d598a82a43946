"""V ≈ W H as linked heat maps, above one photo or one segment taken apart."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QStackedWidget

from nmfexplorer.audits.model import Groups
from nmfexplorer.gui.kit.figure_menu import add_figure_actions, offer_figures
from nmfexplorer.gui.kit.pages import Notice, Pages
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    ElidedLabel,
    button,
    column,
    counted,
    frame,
    label,
    row,
    tab_bar,
    tooltip,
)
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.factorisation.build_up import BuildUpPage
from nmfexplorer.gui.views.factorisation.layout import Entry
from nmfexplorer.gui.views.factorisation.maps import Maps
from nmfexplorer.gui.views.factorisation.score import ScorePage
from nmfexplorer.gui.views.factorisation.tour import Tour
from nmfexplorer.session.bases.matrices import BULK, Matrices, MatrixRequests, MatrixSummary
from nmfexplorer.session.experiments.command_line import Command, discover_command

_ORDERS = {True: "Sorted by basis", False: "Unsorted"}
_BY_GROUP = {
    "keywords": "By keyword",
    "folders": "By folder",
    "split": "By split",
    "dates": "By date",
}
_SORTING = (
    "Sorting moves rows and columns, and changes no value. A photo with several keywords goes "
    "under its rarest."
)
_LAST = {"residual": "Residual", "product": "Product W H"}
_PAGES = {
    "Build a photo": "A photo's column of V, rebuilt basis by basis",
    "Score a segment": "Why a segment ranks where it does for a basis",
}
_FIGURES = (
    "1 − ‖V − W H‖² / ‖V‖². More bases usually rebuild more.",
    f"The median number of terms that hold {BULK:.0%} of a basis's weight. It falls as S_w rises.",
    f"The median number of bases that hold {BULK:.0%} of a photo's weight.",
)
_FROM_SEGMENTS = (
    "W was learnt from segments of the photos, and H was found for whole photos afterwards. "
    "So W H need not be the closest fit to this V."
)
_FROM_PHOTOS = "W and H were fitted together to this V."
_PAGE_HEIGHT = 176


class FactorisationView(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.arranging: Task[Matrices] = self.task()
        self.grouping: Task[dict[str, Groups]] = self.task()
        self._settled: list[Matrices] = []  # the last two
        self._example: int | None = None  # the first fit's, so that a slider keeps the photo
        self._linked: object = None  # the segment that the place last named
        self.maps, self.tour, self.notice = Maps(session), Tour(session), Notice()
        self.build_up, self.score = BuildUpPage(session), ScorePage(session)
        self.order = DropDown(_ORDERS, _SORTING)
        self.last = DropDown(_LAST, "What the map on the right shows.")
        self.tabs = tab_bar("Take apart", _PAGES)
        self.figures = [(label(role="heading", tip=tip), ElidedLabel("muted")) for tip in _FIGURES]
        self._stack = QStackedWidget()
        self._lay_out()
        for signal in (self.order.activated, self.last.activated, self.tabs.currentChanged):
            signal.connect(self.invalidate)
        self.score.changed.connect(self.invalidate)
        self.tour.moved.connect(self._follow_tour)
        self.maps.picked.connect(self._pick)
        self.maps.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.maps.customContextMenuRequested.connect(self._show_menu)
        for page in (self.build_up, self.score):
            page.pointed.connect(self._point_at)
            offer_figures(page, session, lambda _, page=page: page.figure())  # type: ignore[misc]

    def command(self) -> Command:
        return discover_command(self.session.results)

    def refresh(self) -> None:
        bases, matrices = self.session.bases, self.arranging.result
        tracker, groups = bases.tracker, self._chosen_groups()
        # Early bases, of a few photos or of the last visit, may be of other terms than today's V.
        if tracker and (bases.current or tracker.discovery.stage == "quick"):
            requests = MatrixRequests(self.session.results)
            self.arranging.request(
                requests.matrices(tracker, bool(self.order.value), groups), queue=True
            )
        if matrices is None:
            waiting = bases.task if self.arranging.state is State.IDLE else self.arranging
            reason = self.session.reading.delay("V, W and H appear when the fit has ended.")
            self.pages.follow(waiting, "Factorising…", reason)
            return
        self.pages.show_content()
        self._show(matrices)
        origin = _FROM_SEGMENTS if matrices.from_segments else _FROM_PHOTOS
        if bases.busy and not bases.current:
            self.notice.say("⟳ Not yet the settled fit, updating…")
        else:
            self.notice.follow(self.arranging if bases.current else bases.task, origin)

    def _chosen_groups(self) -> Groups | None:
        """Offer the ways to group the photos, and return the chosen groups, if any."""
        self.grouping.request(self.session.results.audit.groupings().quiet(), queue=True)
        ways = self.grouping.result or {}
        for name in ways:
            self.order.offer(name, _BY_GROUP[name])
        return ways.get(str(self.order.value))

    def _lay_out(self) -> None:
        figures = [column(*each, spacing=0) for each in self.figures]
        tour = button(
            "Take the Tour", "What V, W, H, r and S_w are, in two minutes", self.tour.begin
        )
        top = row(*figures, self.order, self.last, tour, spacing=10)
        for place in range(len(figures)):
            top.setStretch(place, 1)
        for page in (self.build_up, self.score):
            self._stack.addWidget(page)
        self._stack.setMinimumHeight(_PAGE_HEIGHT)
        tabs = row(self.tabs, STRETCH, self.build_up.controls, self.score.controls)
        matrices = column(self.maps, tabs, self._stack, spacing=4)
        matrices.setStretchFactor(self.maps, 7)
        matrices.setStretchFactor(self._stack, 4)
        self._top, self._matrices = frame(top), frame(matrices)
        policy = self._top.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # or the tour's Next would move from under the pointer
        self._top.setSizePolicy(policy)
        content = column(self._top, self.notice, self.tour, spacing=4)
        for body in (self._matrices, self.tour.faces):
            content.addWidget(body, 1)
        self.tour.faces.hide()
        self.pages = Pages(frame(content))
        self.setLayout(column(self.pages, margin=10))

    def _show(self, matrices: Matrices) -> None:
        self._follow_link(matrices)
        building, photo = self.tabs.currentIndex() == 0, self.session.place.photo
        self._stack.setCurrentIndex(self.tabs.currentIndex())
        self.build_up.controls.setVisible(building)
        self.score.controls.setVisible(not building)
        if building:
            self._example = matrices.example if self._example is None else self._example
            photo = self._example if photo is None else photo
            self.build_up.show_photo(matrices, photo)
            self.maps.chosen = Entry(photo=photo)
        else:
            self.maps.chosen = Entry(basis=self.score.show_basis(matrices))
        self.maps.last, step = str(self.last.value), self.tour.step
        self.maps.spotlight = step.spotlight if step else ""
        self.maps.show_matrices(matrices)
        self._show_figures(matrices)

    def _follow_link(self, matrices: Matrices) -> None:
        """Take up a segment that was selected in another view."""
        segment = self.session.place.segment
        if segment is not self._linked:
            self._linked = segment
            for identity, ranked in zip(
                matrices.tracker.identities, matrices.found.ranking, strict=True
            ):
                if segment in ranked:
                    self.score.choose(identity, ranked.index(segment))
                    self.tabs.setCurrentIndex(1)

    def _show_figures(self, matrices: Matrices) -> None:
        """Show each figure beside its value in the last settled fit, to show what a slider did."""
        same = (each for each in self._settled if each.squared_length == matrices.squared_length)
        others = [each for each in same if each.found is not matrices.found][-1:]
        if matrices.found.stage == "settled":
            self._settled = [*others, matrices]
        now = matrices.summary
        meanings = (
            f"by r = {len(matrices.H)}",
            f"S_w = {now.sparseness:.2f}",
            f"hold {BULK:.0%} of it",
        )
        subjects = "of V rebuilt", "in a basis", "in a photo"
        for place, (heading, detail) in enumerate(self.figures):
            heading.setText(f"{_figures(now)[place]} {subjects[place]}")
            before = "".join(f" · was {_figures(each.summary)[place]}" for each in others)
            detail.setText(meanings[place] + before)
            detail.setToolTip(tooltip(_FIGURES[place]))

    def _follow_tour(self) -> None:
        step = self.tour.step
        self.notice.setVisible(step is None)
        on_faces = step is not None and step.on_faces
        self._matrices.setVisible(not on_faces)
        self.tour.faces.setVisible(on_faces)
        self._top.setVisible(not on_faces)  # its figures are those of the collection
        if step:
            self.maps.show_all()
            self.order.set_value(True)
            self.last.set_value("residual")
            self.tabs.setCurrentIndex(self.tabs.currentIndex() if step.page is None else step.page)
        self.invalidate()

    def _point_at(self, entry: Entry) -> None:
        """Point at an entry.

        A page may lag a fit behind, and its numbers then mean other things.
        """
        page = self.score if self.tabs.currentIndex() else self.build_up
        if page.shown and self.maps.drawn and page.shown.matrices is self.maps.drawn.matrices:
            self.maps.point_at(entry)

    def _pick(self, entry: Entry) -> None:
        if entry.basis is not None and self.maps.drawn:
            self.score.choose(self.maps.drawn.matrices.tracker.identities[entry.basis])
            self.tabs.setCurrentIndex(1)
        if entry.photo is not None:
            self.session.navigation.select(photo=entry.photo)
            self.tabs.setCurrentIndex(0)

    def _show_menu(self, point: QPoint) -> None:
        if not (self.maps.drawn and (figure := self.maps.figure())):
            return
        menu, go = QMenu(self.maps), self.session.navigation.go
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        _, photo, basis = self.maps.entry_at(point.toPointF())
        if photo is not None:
            menu.addAction("Open This Photo", lambda: go(view="collection", photo=photo))
        if basis is not None:
            identity = self.maps.drawn.matrices.tracker.identities[basis]
            menu.addAction("Open This Basis", lambda: go(view="bases", identity=identity))
        if self.maps.zoomed:
            menu.addAction("Zoom Out Fully", self.maps.show_all)
        add_figure_actions(menu, self.session, figure)
        menu.popup(self.maps.mapToGlobal(point))


def _figures(summary: MatrixSummary) -> tuple[str, str, str]:
    return (
        f"{summary.explained:z.0%}",
        counted(summary.terms_in_a_basis, "term"),
        counted(summary.bases_in_a_photo, "basis", "bases"),
    )

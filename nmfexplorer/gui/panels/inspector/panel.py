"""The selected photo, with its keywords, its bases and the reasons for a prediction."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent, QShortcut
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from nmfexplorer.annotation.explanations.explanation import Explanation
from nmfexplorer.annotation.explanations.occlusion import RemovalMap
from nmfexplorer.annotation.suggestions.prediction import Suggested
from nmfexplorer.discovery.members import PhotoShares
from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.figure_menu import offer_figures
from nmfexplorer.gui.kit.pointer import keep_steady
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    frame,
    label,
    row,
    scrolling,
    tooltip,
)
from nmfexplorer.gui.panels.inspector.basis_bars import Bar, BasisBars
from nmfexplorer.gui.panels.inspector.figure import overlay_figure
from nmfexplorer.gui.panels.inspector.reasons import Reasons
from nmfexplorer.gui.panels.inspector.rendering import OVERLAYS, Rendering, RenderInputs, render
from nmfexplorer.gui.panels.inspector.view_help import ViewHelp
from nmfexplorer.gui.panels.inspector.viewer import Viewer
from nmfexplorer.gui.panels.keyword_chips import KeywordChips
from nmfexplorer.gui.state.navigation import Place, Search
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.keywords.everyday import is_scene
from nmfexplorer.session.experiments import captions
from nmfexplorer.session.photo.inspection import Subject
from nmfexplorer.session.stages import Request

_ASPECT = 0.75
_MARGIN = 12
_OVERLAY_OF = {"explained": "evidence", "segment": "segment", "heat": "heat"}  # by field of Place
_OF_BASES = "heat", "bases", "unexplained"  # overlays
_DRAW = "Drag a box round part of the photo to find others that show it. Esc cancels."
_WHY = "A suggestion, not yet a keyword. Click to see why."


class Inspector(View):
    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.viewer, self.view_help = Viewer(), ViewHelp()
        self.keywords, self.suggested = KeywordChips(session), KeywordChips(session)
        self.bases, self.reasons = BasisBars(session), Reasons(session)
        self.similar = button("Find Similar", "Photos that look like this one", self._find_similar)
        self.region = button("Find a Region", "Then drag a box on the photo", self._start_drawing)
        self.instruction = frame(column(label(_DRAW, wrap=True), margin=8), "notice")
        self._cancel = QShortcut(Qt.Key.Key_Escape, self, self.region.click)
        self._title = ElidedLabel("section", path=True)
        self._rendering: Task[Rendering] = self.task()
        self._explanation: Task[Explanation] = self.task()
        self._removal: Task[RemovalMap] = self.task()
        self._outside: Task[tuple[Suggested, ...]] = self.task()
        self._shares: Task[PhotoShares] = self.task()
        self._shares_of: Subject | None = None  # the photo whose bases are listed
        self._seen = Place()
        self._linked = False  # whether a link chose the overlay, and not the user
        self._lay_out()
        keep_steady(self.suggested, self.bases)
        self.viewer.choice_changed.connect(self.invalidate)
        self.viewer.canvas.box_drawn.connect(self._find_region)
        self.keywords.clicked.connect(self._find_keyword)
        self.suggested.clicked.connect(self._explain)
        self.bases.picked.connect(self._open_basis)
        self.reasons.photo_picked.connect(self._open_photo)
        for canvas in (self.viewer.canvas, self.viewer.large):
            offer_figures(canvas, session, self._figure)
        self.viewer.overlay.activated.connect(self._keep_overlay)
        session.navigation.linked.connect(self._follow_link)
        session.suggestions.changed.connect(self.invalidate)

    def _lay_out(self) -> None:
        self.region.setCheckable(True)
        self._sections: dict[str, QWidget] = {
            "why": self.reasons,
            "keywords": _section("Keywords", self.keywords),
            "suggested": _section("Suggested", self.suggested),
            "bases": _section("Bases in this photo", self.bases),
            "search": frame(row(self.similar, self.region)),
        }
        top = self._title, self.instruction, self.viewer
        content = column(*top, *self._sections.values(), STRETCH, margin=_MARGIN)
        self._scrolling = scrolling(frame(content))
        self._start_drawing()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.view_help)
        self._pages.addWidget(self._scrolling)
        self.setLayout(column(frame(column(self._pages), "panel")))
        self.setMinimumWidth(self._sections["search"].sizeHint().width() + 40)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Not by the photo's own width: it would shrink when the scroll bar comes, so that the bar
        # could go again, and Qt would recurse until it crashed.
        self.viewer.canvas.setFixedHeight(int((self.width() - 2 * _MARGIN) * _ASPECT))

    def refresh(self) -> None:
        place = self.session.place
        subject = place.dropped or place.photo
        self._pages.setCurrentIndex(int(subject is not None))
        if subject is None:
            self.view_help.show_for(place.view)
            return
        self._follow_place(place)
        self._show_reasons(subject, place)
        self._show_picture(subject, place)
        self._show_bases(subject)
        if isinstance(subject, Path):
            self._show_outside(subject)
        else:
            self._show_member(subject)

    def _follow_place(self, place: Place) -> None:
        """Show what a new place points at, and drop an overlay that was the last photo's."""
        seen, self._seen = self._seen, place
        another = (place.photo, place.dropped) != (seen.photo, seen.dropped)
        if another and (self._linked or self.viewer.overlay.value in ("evidence", "segment")):
            self.viewer.overlay.set_value("none")
        self._follow_link({k: v for k, v in vars(place).items() if another or v != vars(seen)[k]})

    def _follow_link(self, changes: dict[str, object]) -> None:
        """Switch to the overlay that shows what was just clicked."""
        for field, overlay in _OVERLAY_OF.items():
            if changes.get(field) is not None:
                self.viewer.overlay.set_value(overlay)
                self._linked = True
                self.invalidate()
                return

    def _keep_overlay(self) -> None:
        self._linked = False

    def _show_picture(self, subject: Subject, place: Place) -> None:
        session, overlay = self.session, str(self.viewer.overlay.value)
        so_far, level = session.reading.so_far, self.viewer.level.currentIndex()
        results = session.results.within(so_far and so_far.bases)
        tracker = session.bases.tracker if overlay in _OF_BASES else None
        words = self._words_to_outline(subject) if overlay == "words" else ()
        scene = RenderInputs(
            subject,
            "none"
            if overlay == "evidence" and place.explained and self._removal.stale
            else overlay,
            results.photo.load(subject),
            results.photo.segmentation(subject, level),
            results.photo.located_terms(subject),
            results.photo.basis_maps(tracker.discovery, subject) if tracker else None,
            results.photo.unexplained_map(tracker.discovery, subject) if tracker else None,
            tracker.identities if tracker else (),
            tracker.colours if tracker else (),
            tuple(map(session.basis_title, range(len(tracker.identities) if tracker else 0))),
            session.bases.basis_of(place.heat),
            place.segment,
            None if self._removal.stale else self._removal.result,
            results.photo.outliner(words) if words else None,
        )
        self._rendering.request(Request(render, scene))
        problem = self._rendering.message or self._removal.message
        if self._removal.running:
            problem = "Removing each part of the photo in turn…"
        failed = self._rendering.error is not None
        self.viewer.show_rendering(None if failed else self._rendering.result, problem)

    def _words_to_outline(self, subject: Subject) -> tuple[str, ...]:
        """Return the words that were typed, or else the photo's keywords and suggestions."""
        if self.viewer.outlined or isinstance(subject, Path):
            return self.viewer.outlined
        suggested = (word for word, _ in self.session.suggestions_to_answer(subject))
        words = *self.session.keywords(subject), *suggested
        return tuple(word for word in words if not is_scene(word))

    def _show_reasons(self, subject: Subject, place: Place) -> None:
        results, word = self.session.results_so_far, place.explained
        method, split = (place.model.method, place.model.split) if place.model else (None, None)
        if word is None:
            self._explanation.clear()
        else:
            self._explanation.request(results.keywords.explanation(subject, word, method, split))
        if word is None or self.viewer.overlay.value != "evidence":
            self._removal.clear()
        else:
            self._removal.request(results.keywords.removal_map(subject, word, method, split))
        self.reasons.follow(self._explanation, place)

    def _show_bases(self, subject: Subject) -> None:
        """List the photo's bases. Those of the last fit stay until the new ones are measured."""
        found = self.session.bases.discovery
        if found is None:
            self._shares.clear()
        else:
            self._shares.request(self.session.results.photo.basis_shares(found, subject))
        if not self._shares.stale:
            self.bases.show_shares(self._shares.result)
        elif found and self._shares.error and isinstance(subject, int):
            self.bases.show_shares(PhotoShares(found.weights[:, subject], 0))  # all that is known
        elif subject != self._shares_of or not self._shares.running:
            self.bases.show_shares(None)
        self._shares_of = subject
        self._sections["bases"].setVisible(bool(self.bases.items))

    def _show_member(self, position: int) -> None:
        session = self.session
        words = session.suggestions_to_answer(position)
        self._show(session.photos[position].path, session.keywords(position), words, (position,))
        self._sections["search"].show()

    def _show_outside(self, file: Path) -> None:
        if self.session.can_suggest:
            self._outside.request(self.session.results_so_far.photo.outside_words(file))
        else:
            self._outside.clear()
        words = () if self._outside.stale else self._outside.result or ()
        self._show(f"New photo: {file.name}", (), words)
        self._sections["search"].hide()

    def _show(
        self,
        title: str,
        keywords: tuple[str, ...],
        suggested: tuple[tuple[str, float | None], ...],
        photos: tuple[int, ...] = (),
    ) -> None:
        self._title.setText(title.rpartition("/")[2])
        self._title.setToolTip(tooltip(title))
        self.keywords.set_chips(
            [Chip(word, tip="Find photos with this keyword", photos=photos) for word in keywords]
        )
        self.suggested.set_chips(
            [
                Chip(word, "suggested", f"{p:.0%}" if p else "", _WHY, photos=photos)
                for word, p in suggested
            ]
        )
        self._sections["keywords"].setVisible(bool(keywords))
        self._sections["suggested"].setVisible(bool(suggested))

    def _figure(self, _: QPoint) -> Figure | None:
        session, place, shown = self.session, self.session.place, self.viewer.shown
        if shown is None or self._rendering.stale:
            return None
        subject, bases, why = shown.subject, session.bases.discovery, self._explanation.result
        path = subject.name if isinstance(subject, Path) else session.photos[subject].path
        what, source = OVERLAYS[shown.overlay], captions.collection_caption(session.results)
        if shown.overlay == "evidence" and why:
            what = f"Support for “{place.explained}” by {why.method}. {shown.note.rstrip('.')}"
            if place.model:
                source = captions.split_caption(session.results, place.model.split)
        elif shown.overlay in ("segment", *_OF_BASES) and bases:
            source = captions.bases_caption(session.results, bases)
        name, line = f"{Path(path).stem}-{shown.overlay}", self.fontMetrics().height()
        return overlay_figure(shown, name, f"{path}: {what} · {source}", line)

    def _search(self, search: Search) -> None:
        self.session.navigation.go(view="collection", search=search)

    def _find_keyword(self, chip: Chip) -> None:
        self._search(Search(keyword=chip.word))

    def _find_similar(self) -> None:
        self._search(Search(photo=self.session.place.photo))

    def _start_drawing(self) -> None:
        drawing = self.region.isChecked()
        self.viewer.canvas.set_drawing(drawing)
        self.instruction.setVisible(drawing)
        self._cancel.setEnabled(drawing)
        self._scrolling.ensureVisible(0, 0)

    def _find_region(self, box: tuple[float, float, float, float]) -> None:
        self.region.setChecked(False)
        self._start_drawing()
        self._search(Search(photo=self.session.place.photo, box=box))

    def _explain(self, chip: Chip) -> None:
        self.session.navigation.select(explained=chip.word, model=None)

    def _open_basis(self, bar: Bar) -> None:
        if bar.identity is None:
            self.viewer.overlay.set_value("unexplained")
            self._keep_overlay()
            self.invalidate()
        else:
            self.session.navigation.go(view="bases", identity=bar.identity, heat=bar.identity)

    def _open_photo(self, photo: int) -> None:
        self.session.navigation.go(photo=photo)


def _section(title: str, content: QWidget) -> QFrame:
    return frame(column(label(title, "section"), content, spacing=4))

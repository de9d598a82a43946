"""A ranked segment's score, as a product of factors and a sum over terms."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.grid import draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture, segment_picture
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import DropDown, button, frame, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.factorisation.drawing import (
    TILE_PIXELS,
    basis_colour,
    basis_title,
    draw_centred,
    draw_frame,
    draw_term,
    scale_font,
)
from nmfexplorer.gui.views.factorisation.layout import Entry
from nmfexplorer.session.bases.matrices import Matrices, MatrixRequests, SegmentScore
from nmfexplorer.session.experiments.captions import bases_caption

_MARGIN, _GAP = 10, 24
_COLUMNS, _ROWS = 4, 2
_BAR = 5
_VALUE_WIDTH = 48
_SLOTS = 7  # six terms, and the rest


class ScorePage(QWidget):
    pointed = Signal(object)  # an Entry
    changed = Signal()  # the basis or the segment

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._scoring: Task[SegmentScore] = session.task(self)
        self._titles: dict[int, str] = {}
        #: The basis's identity, and the segment's place in its ranking.
        self.identity: int | None = None
        self.place = 0
        self.basis = DropDown({}, "Or click a column of W.").compact(18)
        self.basis.setAccessibleName("Basis")
        opening = button("Open Segment", "Show it in its photo.", self._open, "flat")
        #: Shown beside the page's tab.
        self.controls = frame(row(self.basis, opening))
        self.basis.activated.connect(lambda: self.choose(int(str(self.basis.value))))
        self._scoring.changed.connect(self.update)
        session.pictures.arrived.connect(self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("A segment's score. The arrow keys choose the segment.")

    @property
    def shown(self) -> SegmentScore | None:
        return self._scoring.result

    def choose(self, identity: int, place: int = 0) -> None:
        self.identity, self.place = identity, place
        self.changed.emit()

    def show_basis(self, matrices: Matrices) -> int:
        """Score the chosen segment, and return its basis."""
        tracker = matrices.tracker
        titles = {
            tracker.identities[basis]: basis_title(self._session, matrices, basis)
            for basis in tracker.order
        }
        if titles != self._titles:
            self._titles = titles
            self.basis.set_options(titles)
        identity = self.identity if self.identity in titles else tracker.places[0]
        self.basis.set_value(identity)
        basis = tracker.identities.index(identity)
        if count := len(matrices.found.ranking[basis]):
            requests = MatrixRequests(self._session.results)
            request = requests.segment_score(matrices, basis, min(self.place, count - 1))
            self._scoring.request(request, queue=True)
        else:
            self._scoring.clear()
        return basis

    def figure(self) -> Figure | None:
        if not self.shown:
            return None
        caption = bases_caption(self._session.results, self.shown.matrices.found)
        return Figure("segment-score", caption, QSizeF(self.size()), self._paint)

    def tile_areas(self, area: QRectF) -> dict[int, QRectF]:
        """Return the areas of the page of segments that holds the chosen one, by ranking place."""
        if not (score := self.shown):
            return {}
        ranked, room = score.matrices.found.ranking[score.basis], self._layout(area)[0]
        page, pitch = _COLUMNS * _ROWS, room.width() / _COLUMNS
        first = ranked.index(score.segment) // page * page
        return {
            first + n: QRectF(
                room.x() + n % _COLUMNS * pitch,
                room.y() + n // _COLUMNS * pitch,
                pitch - 5,
                pitch - 5,
            )
            for n in range(min(page, len(ranked) - first))
        }

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_card(painter, area := QRectF(self.rect()), self.hasFocus())
            if self.shown and not self._scoring.message:
                self._paint(painter, area)
            elif not self._scoring.running:
                reason = self._scoring.message or "This basis has no ranked segments."
                draw_centred(painter, area, reason, colours().muted)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.shown:
            factors = (f"{each.title}: {each.description}" for each in self.shown.parts.factors)
            if self._layout(QRectF(self.rect()))[1].contains(QPointF(event.pos())):
                QToolTip.showText(event.globalPos(), tooltip("\n".join(factors)), self)
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        terms, entry = self._layout(QRectF(self.rect()))[2], Entry()
        if (score := self.shown) and terms.contains(event.position()):
            slot = int((event.position().x() - terms.x()) / terms.width() * _SLOTS)
            if slot < len(score.top_terms):
                entry = Entry(score.top_terms[slot][0], None, score.basis)
        self.pointed.emit(entry)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for place, tile in self.tile_areas(QRectF(self.rect())).items():
            if tile.contains(event.position()) and event.button() == Qt.MouseButton.LeftButton:
                self._choose_place(place)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(Entry())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in steps:
            self._choose_place(self.place + steps[event.key()])
        else:
            super().keyPressEvent(event)

    def _choose_place(self, place: int) -> None:
        if (score := self.shown) and 0 <= place < len(score.matrices.found.ranking[score.basis]):
            self.choose(score.matrices.tracker.identities[score.basis], place)

    def _open(self) -> None:
        if score := self.shown:
            segment, heat = score.segment, score.matrices.tracker.identities[score.basis]
            self._session.navigation.go(
                view="bases", photo=segment.photo, segment=segment, heat=heat
            )

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 2

    def _layout(self, area: QRectF) -> tuple[QRectF, QRectF, QRectF]:
        """Return the areas of the segments, the factors and the terms, each below its heading."""
        inner = area.adjusted(_MARGIN, _MARGIN + self._line + 4, -_MARGIN, -_MARGIN)
        width = min((inner.height() + 5) * _COLUMNS / _ROWS, inner.width() * 0.3)
        tiles = QRectF(inner.x(), inner.y(), width, inner.height())
        rest = inner.adjusted(width + _GAP, 0, 0, 0)
        factors = rest.adjusted(0, 0, -rest.width() * 0.6, 0)
        return tiles, factors, rest.adjusted(factors.width() + _GAP, 0, 0, 0)

    def _paint(self, painter: QPainter, area: QRectF) -> None:
        if not (score := self.shown):
            return
        session, ranked = self._session, score.matrices.found.ranking[score.basis]
        parts, ink = self._layout(area), basis_colour(score.matrices, score.basis)
        headings = (
            f"The best segments of basis {score.matrices.tracker.numbers[score.basis]}",
            f"The score of segment {ranked.index(score.segment) + 1}",
            f"{score.parts.factors[0].title}, term by term" * bool(score.top_terms),
        )
        for part, heading in zip(parts, headings, strict=True):
            line = QRectF(part.x(), part.y() - self._line - 4, part.width(), self._line)
            draw_text(painter, line, heading, colours().text, bold=True)
        for place, tile in self.tile_areas(area).items():
            picture = segment_picture(session.pictures, session.photos, ranked[place], TILE_PIXELS)
            draw_picture(painter, tile, picture)
            if ranked[place] is score.segment:
                draw_frame(painter, tile, colours().accent, 3.5)
        self._paint_factors(painter, parts[1], score, ink)
        if score.top_terms:
            self._paint_terms(painter, parts[2], score, ink)

    def _paint_factors(
        self, painter: QPainter, area: QRectF, score: SegmentScore, ink: QColor
    ) -> None:
        factors = enumerate(score.parts.factors)
        lines = [(f"{'× ' * bool(n)}{each.title}", each.value) for n, each in factors]
        lines.append(("= Score", score.segment.score))
        pitch = min(area.height() / len(lines), 2.4 * self._line)
        for place, (title, value) in enumerate(lines):
            last = place == len(lines) - 1
            text = QRectF(area.x(), area.y() + place * pitch, area.width(), self._line)
            draw_text(
                painter, text.adjusted(0, 0, -_VALUE_WIDTH, 0), title, colours().text, bold=last
            )
            draw_text(painter, text, f"{value:.3f}", colours().text, bold=last, right=True)
            bar = QRectF(text.x(), text.bottom() + 1, text.width(), _BAR)
            painter.fillRect(bar, colours().raised)
            bar.setWidth(bar.width() * min(value, 1))
            painter.fillRect(bar, ink if last else QColor(colours().muted))

    def _paint_terms(
        self, painter: QPainter, area: QRectF, score: SegmentScore, ink: QColor
    ) -> None:
        terms, line, pitch = score.parts.terms, self._line, area.width() / _SLOTS
        values = [float(terms[term]) for term, _ in score.top_terms]
        others = np.count_nonzero(terms) - len(values)
        values += [float(terms.sum()) - sum(values)] * bool(others)
        side = min(pitch - 6, area.height() / 2)
        tallest = area.height() - side - line - 6
        painter.save()
        scale_font(painter, 0.9)
        for slot, value in enumerate(values):
            tile = QRectF(area.x() + slot * pitch, area.bottom() - side, side, side)
            if slot < len(score.top_terms):
                draw_term(painter, tile, self._session, score.top_terms[slot][1])
            else:
                painter.setPen(QColor(colours().muted))
                painter.drawText(tile, Qt.AlignmentFlag.AlignCenter, f"{others:,}\nmore")
            height = tallest * value / max(values)
            bar = QRectF(tile.x() + side / 5, tile.y() - 4 - height, 0.6 * side, height)
            painter.fillRect(bar, ink if slot < len(score.top_terms) else QColor(colours().muted))
            text = QRectF(tile.x() - 3, bar.y() - line, side + 6, line)
            draw_centred(painter, text, f"{value:.3f}", colours().text)
        painter.restore()

"""The linked heat maps: they zoom and move together, and share one pointer."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.grid import draw_card
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.factorisation.drawing import draw_frame
from nmfexplorer.gui.views.factorisation.layout import (
    BAND,
    BASES,
    PHOTOS,
    SIDES,
    TERMS,
    Entry,
    Span,
    lay_out_maps,
)
from nmfexplorer.gui.views.factorisation.painting import extent, paint_maps
from nmfexplorer.gui.views.factorisation.readout import Readout
from nmfexplorer.session.bases.matrices import HeatMaps, Matrices, heat_maps
from nmfexplorer.session.experiments.captions import bases_caption
from nmfexplorer.session.stages import Request

_STEP = 1.4
_KEYS = "Arrows and Page Up or Down move the pointer, Enter picks, and +, − and 0 zoom."
_MOVES: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Up: (TERMS, -1),
    Qt.Key.Key_Down: (TERMS, 1),
    Qt.Key.Key_Left: (PHOTOS, -1),
    Qt.Key.Key_Right: (PHOTOS, 1),
    Qt.Key.Key_PageUp: (BASES, -1),
    Qt.Key.Key_PageDown: (BASES, 1),
}


class Maps(QWidget):
    picked = Signal(object)  # an Entry, by a click or Enter

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        #: What is on screen. It stays while the next is being worked out.
        self.drawn: HeatMaps | None = None
        self.spans: list[Span] = []
        self.pointer, self.chosen = Entry(), Entry()
        self.last, self.spotlight = "residual", ""
        self._wanted: Matrices | None = None
        self._pressed: tuple[str, QPointF, list[float]] | None = None
        self._dragging = False
        self._averaging: Task[HeatMaps] = session.task(self)
        self._averaging.finished.connect(self._take)
        self.readout = Readout(session, self)
        self.setMinimumSize(620, 210)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Heat maps of V, W, H and the residual")
        self.setAccessibleDescription(_KEYS)

    @property
    def areas(self) -> dict[str, QRectF]:
        return self._layout(QRectF(self.rect()), self.drawn.matrices if self.drawn else None)[0]

    @property
    def zoomed(self) -> bool:
        return any(span.length < span.size for span in self.spans)

    def show_matrices(self, matrices: Matrices) -> None:
        self._wanted = matrices
        self._request()

    def show_all(self) -> None:
        for span in self.spans:
            span.zoom(1 / span.size, 0)
        self._request()

    def point_at(self, entry: Entry) -> None:
        if self.drawn:
            self.pointer = entry
            self.readout.show_entry(self.drawn, entry)
            self.update()

    def figure(self) -> Figure | None:
        if not (maps := self.drawn):
            return None
        spans = [
            Span(s.side, s.size, r.start, len(r))
            for s, r in zip(self.spans, maps.spans, strict=True)
        ]

        def paint(painter: QPainter, area: QRectF) -> None:
            paint_maps(painter, self._layout(area, maps.matrices)[0], maps, spans)

        caption = bases_caption(self._session.results, maps.matrices.found)
        caption += " · W learnt from segments" * maps.matrices.from_segments
        caption += " · each dot is the mean of the entries that it covers"
        return Figure("factorisation", caption, QSizeF(self.size()), paint)

    def entry_at(self, point: QPointF) -> Entry:
        values: list[int | None] = [None] * 3
        if self.drawn and (name := self._map_at(point)):
            for side, fraction in self._fractions(name, point):
                place = self.spans[side].place_at(fraction)
                values[side] = int(self.drawn.matrices.order[side][place])
        return Entry(*values)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_card(painter, QRectF(self.rect()), False)
            if self.hasFocus():
                draw_frame(painter, QRectF(self.rect()).adjusted(1, 1, -1, -1), colours().accent, 1)
            if self.drawn:
                paint_maps(painter, self.areas, self.drawn, self.spans)
                self._paint_marks(painter, self.drawn.matrices)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.readout.setGeometry(self._layout(QRectF(self.rect()), None)[1].toRect())
        self._request()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if name := self._map_at(event.position()):
            for side, fraction in self._fractions(name, event.position()):
                self.spans[side].zoom(_STEP ** (event.angleDelta().y() / 120), fraction)
            self._request()
            self.point_at(self.entry_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (name := self._map_at(event.position())):
            self._pressed = name, event.position(), [span.start for span in self.spans]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            self.point_at(entry := self.entry_at(event.position()))
            shapes = Qt.CursorShape
            self.setCursor(shapes.ArrowCursor if entry == Entry() else shapes.CrossCursor)
            return
        name, origin, starts = self._pressed
        distance = (event.position() - origin).manhattanLength()
        self._dragging |= distance >= QApplication.startDragDistance()
        if self._dragging and name in self.areas:
            now = dict(self._fractions(name, event.position()))
            for side, before in self._fractions(name, origin):
                span = self.spans[side]
                span.move_to(starts[side] + (before - now[side]) * span.length)
            self._request()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed and not self._dragging:
            self.picked.emit(self.entry_at(event.position()))
        self._pressed, self._dragging = None, False

    def leaveEvent(self, event: QEvent) -> None:
        self.point_at(Entry())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factors = {"+": _STEP, "=": _STEP, "-": 1 / _STEP}
        if self.drawn and event.key() in _MOVES:
            self._move_pointer(self.drawn.matrices, *_MOVES[event.key()])
        elif self.drawn and event.text() in factors:
            for span, value in zip(self.spans, self.pointer, strict=True):
                places = self.drawn.matrices.places[span.side]
                fixed = 0.5 if value is None else span.fraction(places[value] + 0.5)
                span.zoom(factors[event.text()], fixed)
            self._request()
        elif event.text() == "0":
            self.show_all()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.picked.emit(self.pointer)
        else:
            super().keyPressEvent(event)

    def _move_pointer(self, matrices: Matrices, side: int, step: int) -> None:
        span, values = self.spans[side], list(self.pointer)
        value = values[side]
        place = span.places[0] if value is None else int(matrices.places[side][value]) + step
        place = min(max(place, 0), span.size - 1)
        values[side] = int(matrices.order[side][place])
        if side != TERMS:  # so that Enter picks one or the other
            values[PHOTOS + BASES - side] = None
        span.reveal(place)
        self._request()
        self.point_at(Entry(*values))

    def _layout(self, area: QRectF, of: Matrices | None) -> tuple[dict[str, QRectF], QRectF]:
        return lay_out_maps(area, len(of.H) if of else 1, self.last, self.fontMetrics().height())

    def _map_at(self, point: QPointF) -> str | None:
        areas = self.areas if self.drawn else {}
        return next((name for name, area in areas.items() if area.contains(point)), None)

    def _fractions(self, name: str, point: QPointF) -> list[tuple[int, float]]:
        """Return how far the point is along each of a map's two sides."""
        area, (rows, columns) = self.areas[name], SIDES[name]
        inside = point - area.topLeft()
        return [(rows, inside.y() / area.height()), (columns, inside.x() / area.width())]

    def _spans_for(self, matrices: Matrices) -> list[Span]:
        """Return the spans to show. The zoom outlasts a refit on each side that keeps its size."""
        whole = [Span(side, len(each), 0, len(each)) for side, each in enumerate(matrices.order)]
        pairs = zip(self.spans or whole, whole, strict=True)
        return [old if old.size == new.size else new for old, new in pairs]

    def _request(self) -> None:
        if matrices := self._wanted:
            areas = self._layout(QRectF(self.rect()), matrices)[0]
            dots = int(areas["V"].height()), int(areas["V"].width()), int(areas["H"].height())
            terms, photos, bases = (span.places for span in self._spans_for(matrices))
            request = Request(heat_maps, matrices, (terms, photos, bases), dots)
            self._averaging.request(request, queue=True)
        self.update()

    def _take(self, maps: HeatMaps) -> None:
        refitted = not self.drawn or maps.matrices is not self.drawn.matrices
        self.drawn, self.spans = maps, self._spans_for(maps.matrices)
        self.point_at(Entry() if refitted else self.pointer)

    def _paint_marks(self, painter: QPainter, matrices: Matrices) -> None:
        """Mark the pointer's row and column in every map, and the chosen photo or basis."""
        for name, area in self.areas.items():
            rows, columns = (self.spans[side] for side in SIDES[name])
            if name == self.spotlight:
                draw_frame(painter, area.adjusted(-BAND - 2, -BAND - 2, 4, 4), colours().accent, 2)
            for entry, ink in ((self.chosen, colours().right), (self.pointer, colours().text)):
                for span in (rows, columns):
                    value = entry[span.side]
                    if value is None or value >= span.size:
                        continue
                    if (place := int(matrices.places[span.side][value])) in span.places:
                        one = range(place, place + 1)
                        down, across = (one, columns.places) if span is rows else (rows.places, one)
                        painter.setPen(QColor(ink))
                        painter.setBrush(Qt.BrushStyle.NoBrush)
                        painter.drawRect(extent(area, rows, columns, down, across))

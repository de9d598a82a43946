"""The term, basis and photo under the pointer, with their entries in the matrices."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.factorisation.drawing import (
    basis_title,
    draw_basis,
    draw_centred,
    draw_term,
    number,
)
from nmfexplorer.gui.views.factorisation.layout import Entry
from nmfexplorer.session.bases.matrices import HeatMaps, Matrices, MatrixRequests, Patch

_HINT = "Point at a row or column to see it. Scroll to zoom, drag to move, and click to pick."
_GAP = 6


class Readout(QWidget):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._matrices: Matrices | None = None
        self.entry = Entry()
        self.text = ""
        self._patches: Task[tuple[int, tuple[Patch, ...]]] = session.task(self)
        self._patches.changed.connect(self.update)
        session.pictures.arrived.connect(self.update)

    def show_entry(self, maps: HeatMaps, entry: Entry) -> None:
        matrices = self._matrices = maps.matrices
        term, photo, basis = entry
        if entry == Entry():
            self.text = f"{_HINT} {_grain(maps)}"
        elif term is not None and photo is not None:
            parts = matrices.W[term] * matrices.H[:, photo]
            value, rebuilt = float(matrices.column(photo)[term]), float(parts.sum())
            basis = int(parts.argmax()) if parts.any() else None  # it adds most to this entry
            self.text = (
                f"V {number(value)} · W H {number(rebuilt)} · residual {number(value - rebuilt)}"
            )
        elif basis is not None and term is not None:
            self.text = f"The term's weight in the basis: {matrices.W[term, basis]:.3f}"
        elif basis is not None and photo is not None:
            self.text = f"The basis's weight in the photo: {number(matrices.H[basis, photo])}"
            if (groups := matrices.groups) and (group := groups.narrowest[photo]) >= 0:
                self.text = f"{groups.names[group]} · {self.text}"
        else:
            self.text = ""
        self.entry = Entry(term, photo, basis)
        if term is not None:
            request = MatrixRequests(self._session.results).patches(matrices.found, term)
            self._patches.request(request, queue=True)
        self.setAccessibleName(" ".join([*filter(None, self._titles(matrices)), self.text]))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (matrices := self._matrices) is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.entry == Entry():
                painter.setPen(QColor(colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self.text)
            else:
                self._paint_entry(painter, matrices)

    def _titles(self, matrices: Matrices) -> list[str]:
        term, photo, basis = self.entry
        return [
            "" if term is None else f"Term {term + 1}",
            "" if basis is None else basis_title(self._session, matrices, basis),
            "" if photo is None else self._session.photos[photo].path.rpartition("/")[2],
        ]

    def _paint_entry(self, painter: QPainter, matrices: Matrices) -> None:
        session, line, pitch = self._session, self.fontMetrics().height() + 2, self.width() / 3
        side = max(min(pitch - _GAP, self.height() - 2 * line - _GAP), 12)
        slots = [QRectF((n + 0.5) * pitch - side / 2, 2, side, side) for n in range(3)]
        term, photo, basis = self.entry
        if term is not None:
            known, patches = self._patches.result or (None, ())
            draw_term(painter, slots[0], session, patches if known == term else ())
        if basis is not None:
            draw_basis(painter, slots[1], session, matrices, basis)
        if photo is not None:
            draw_picture(painter, slots[2], session.pictures.thumbnail(session.photos[photo]))
        for place, title in enumerate(self._titles(matrices)):
            below = QRectF(place * pitch, side + 4, pitch, line)
            draw_centred(painter, below, title, colours().muted)
        values = QRectF(0, side + line + 4, self.width(), line)
        draw_centred(painter, values, self.text, colours().text)


def _grain(maps: HeatMaps) -> str:
    dots = maps.dots["V"].shape
    down, across = (
        math.ceil(len(span) / count) for span, count in zip(maps.spans, dots, strict=False)
    )
    if down == across == 1:
        return "Each cell of V is one entry."
    return f"A dot of V is the mean of up to {down} × {across} entries, so errors partly cancel."

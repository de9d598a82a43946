"""One photo as a sum of bases, added one at a time."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSlider, QWidget

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.grid import draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture, to_image
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import button, counted, frame, label, row, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.factorisation.drawing import (
    basis_colour,
    basis_title,
    draw_basis,
    draw_centred,
    draw_frame,
    draw_pictures,
    number,
)
from nmfexplorer.gui.views.factorisation.layout import Entry
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.bases.matrices import BuildUp, Matrices, MatrixRequests, build_up
from nmfexplorer.session.experiments.captions import bases_caption
from nmfexplorer.session.stages import Request

_MARGIN, _GAP = 10, 16
_TILE, _SUMMAND, _SIGN = 44, 150, 18
_FIRST_ADDED = 2
_TINT, _VEIL = 36, 205  # opacities over a basis that has been added, and one that has not


class BuildUpPage(QWidget):
    pointed = Signal(object)  # an Entry

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._building: Task[BuildUp] = session.task(self)
        self._labelling: Task[tuple[Discovery, int, Array]] = session.task(self)
        self._wanted = _FIRST_ADDED  # it outlasts a photo with fewer bases
        self.added = QSlider(Qt.Orientation.Horizontal)
        self.added.setPageStep(1)
        self.added.setAccessibleName("Bases added")
        self.added.setToolTip(tooltip("Add the photo's bases one by one, the heaviest first."))
        self.added.setFixedWidth(180)
        self._count = label(role="muted")
        self._count.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 of 00"))
        another = button(
            "Another Photo", "Or click a column of V or H.", self._pick_another, "flat"
        )
        opening = button("Open Photo", "Show it in the inspector.", self._open, "flat")
        #: Shown beside the page's tab.
        self.controls = frame(row(label("Bases added"), self.added, self._count, another, opening))
        self.added.valueChanged.connect(self._slide)
        self._building.finished.connect(self._take)
        self._labelling.finished.connect(self.update)
        session.pictures.arrived.connect(self.update)
        self.setMouseTracking(True)
        self.setAccessibleName("A photo as a sum of bases")

    @property
    def shown(self) -> BuildUp | None:
        return self._building.result

    def show_photo(self, matrices: Matrices, photo: int) -> None:
        self._building.request(Request(build_up, matrices, photo), queue=True)
        if matrices.found.stage == "settled" and not matrices.found.bases.picture_shape:
            requests = MatrixRequests(self._session.results)
            self._labelling.request(requests.basis_labels(matrices.found, photo), queue=True)

    def figure(self) -> Figure | None:
        if not self.shown:
            return None
        caption = bases_caption(self._session.results, self.shown.matrices.found)
        return Figure("photo-from-bases", caption, QSizeF(self.size()), self._paint)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_card(painter, QRectF(self.rect()), False)
            self._paint(painter, QRectF(self.rect()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (built := self.shown):
            return
        entry, point = Entry(), event.position()
        for chart in self.layout_in(QRectF(self.rect()))[2:]:
            if chart.contains(point) and not built.pictures:
                place = int((point.x() - chart.x()) / (chart.width() + 1) * len(built.terms))
                entry = Entry(int(built.terms[place]), built.photo)
        if (place_in_sum := self._summand_at(point)) is not None:
            entry = Entry(None, built.photo, int(built.bases[place_in_sum]))
        self.pointed.emit(entry)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place = self._summand_at(event.position())
        if place is not None and event.button() == Qt.MouseButton.LeftButton:
            self.added.setValue(place + 1)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(Entry())

    def layout_in(self, area: QRectF) -> tuple[QRectF, QRectF, QRectF, QRectF]:
        """Return the areas of the photo, the sum, the photo's histogram and the rebuilt one."""
        inner, line = area.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN), self._line
        height = inner.height() - line
        photo = QRectF(inner.x(), inner.y(), min(height * 1.4, inner.width() / 4), height)
        right = inner.adjusted(photo.width() + _GAP, 0, 0, 0)
        charts = right.adjusted(0, _TILE + line + 10, 0, 0)
        charts.setWidth((right.width() - _GAP) / 2)
        right.setHeight(_TILE)
        return photo, right, charts, charts.translated(charts.width() + _GAP, 0)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 2

    def _summands(self, area: QRectF) -> list[tuple[int, QRectF]]:
        """Return the places in the sum that there is room for. They follow the slider."""
        room = max(int((area.width() - 60) / _SUMMAND), 1)
        count = len(self.shown.bases) if self.shown else 0
        first = max(self.added.value() - room, 0)
        return [
            (place, QRectF(area.x() + (place - first) * _SUMMAND, area.y(), _SUMMAND, _TILE))
            for place in range(first, min(first + room, count))
        ]

    def _summand_at(self, point: QPointF) -> int | None:
        summands = self._summands(self.layout_in(QRectF(self.rect()))[1])
        return next((place for place, area in summands if area.contains(point)), None)

    def _paint(self, painter: QPainter, area: QRectF) -> None:
        if not (built := self.shown):
            return
        photo, total, original, rebuilt = self.layout_in(area)
        added = self.added.value()
        self._paint_sum(painter, total, built, added)
        if built.pictures:
            self._paint_pictures(painter, photo, original.united(rebuilt), built, added)
            return
        self._paint_photo(painter, photo, built, added)
        terms = f"{len(built.terms)} largest of {len(built.matrices.W):,} terms"
        explained = f"ticks mark V · {built.explained[added]:z.0%} rebuilt"
        for chart, title, remark in (
            (original, "Its column of V", terms),
            (rebuilt, f"Rebuilt from {counted(added, 'basis', 'bases')}", explained),
        ):
            heading = QRectF(chart.x(), chart.y() - self._line - 2, chart.width(), self._line)
            draw_text(painter, heading, title, colours().text, bold=True)
            heading.setLeft(heading.x() + 1.2 * painter.fontMetrics().horizontalAdvance(title))
            draw_text(painter, heading, remark, colours().muted, right=True)
            painter.fillRect(QRectF(chart.x(), chart.bottom(), chart.width(), 1), colours().border)
        _paint_histograms(painter, original, rebuilt, built, added)

    def _paint_pictures(
        self, painter: QPainter, pair: QRectF, strip: QRectF, built: BuildUp, added: int
    ) -> None:
        """Paint a column of pixels beside its sum so far, and a strip of the sums on the way."""
        column, *sums = built.pictures
        draw_pictures(painter, pair, [column, sums[added]])
        below = QRectF(pair.x(), pair.bottom() + 2, pair.width(), self._line)
        path = self._session.photos[built.photo].path
        draw_text(painter, below, path, colours().muted, elide=Qt.TextElideMode.ElideMiddle)
        heading = QRectF(strip.x(), strip.y() - self._line - 2, strip.width(), self._line)
        title = f"Rebuilt from {counted(added, 'basis', 'bases')}"
        draw_text(painter, heading, title, colours().text, bold=True)
        explained = f"{built.explained[added]:z.0%} rebuilt"
        draw_text(painter, heading, explained, colours().muted, right=True)
        if places := draw_pictures(painter, strip, sums[1:])[:added]:
            draw_frame(painter, places[-1], colours().accent, 2.5)

    def _paint_photo(self, painter: QPainter, area: QRectF, built: BuildUp, added: int) -> None:
        photo = self._session.photos[built.photo]
        placed = draw_picture(painter, area, self._session.pictures.thumbnail(photo), crop=False)
        below = QRectF(area.x(), area.bottom() + 2, area.width(), self._line)
        draw_text(painter, below, photo.path, colours().muted, elide=Qt.TextElideMode.ElideMiddle)
        found, labelled, labels = self._labelling.result or (None, None, np.zeros(0, int))
        if found is built.matrices.found and labelled == built.photo and (labels >= 0).any():
            veil = QColor(colours().panel)
            shades = np.tile(
                (veil.red(), veil.green(), veil.blue(), _VEIL), (found.bases.rank + 1, 1)
            )
            for basis in built.bases[:added].tolist():
                ink = basis_colour(built.matrices, basis)
                shades[basis] = ink.red(), ink.green(), ink.blue(), _TINT
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(placed, to_image(shades.astype(np.uint8)[labels]))

    def _paint_sum(self, painter: QPainter, area: QRectF, built: BuildUp, added: int) -> None:
        matrices, summands = built.matrices, self._summands(area)
        for place, summand in summands:
            basis = int(built.bases[place])
            painter.setOpacity(1 if place < added else 0.35)
            sign = QRectF(summand.x() - 4, summand.y(), _SIGN, _TILE)
            draw_centred(painter, sign, "+" if place else "≈", colours().text, bold=True)
            tile = QRectF(summand.x() + _SIGN, summand.y(), _TILE, _TILE)
            draw_basis(painter, tile, self._session, matrices, basis)
            text = QRectF(
                tile.right() + 6, tile.y() + 3, _SUMMAND - _SIGN - _TILE - 8, _TILE / 2 - 3
            )
            weight = f"× {number(matrices.H[basis, built.photo])}"
            draw_text(painter, text, weight, colours().text, bold=True)
            title = basis_title(self._session, matrices, basis)
            draw_text(painter, text.translated(0, text.height()), title, colours().muted)
        painter.setOpacity(1)
        if not summands:
            draw_text(painter, area, "This photo holds none of the bases.", colours().muted)
        elif more := len(built.bases) - 1 - summands[-1][0]:
            rest = area.adjusted(len(summands) * _SUMMAND, 0, 0, 0)
            draw_text(painter, rest, f"+ {more} more", colours().muted)

    def _take(self, built: BuildUp) -> None:
        wanted = self._wanted
        self.added.setRange(0, len(built.bases))
        self.added.setValue(wanted)
        self._slide(wanted)

    def _slide(self, wanted: int) -> None:
        self._wanted = wanted
        self._count.setText(f"{self.added.value()} of {self.added.maximum()}")
        self.update()

    def _pick_another(self) -> None:
        photo = int(np.random.default_rng().integers(len(self._session.photos)))
        self._session.navigation.select(photo=photo)

    def _open(self) -> None:
        if self.shown:
            self._session.navigation.go(view="collection", photo=self.shown.photo)


def _paint_histograms(
    painter: QPainter, original: QRectF, rebuilt: QRectF, built: BuildUp, added: int
) -> None:
    """Paint both histograms on one scale.

    The second stacks the bases' parts, with a tick at each true value.
    """
    scale = original.height() / max(built.values.max(), built.parts.sum(axis=0).max(), 1e-9)
    pitch = original.width() / len(built.terms)

    def bar(chart: QRectF, place: int, low: float, high: float) -> QRectF:
        top = chart.bottom() - high * scale
        return QRectF(chart.x() + place * pitch, top, pitch * 0.82, (high - low) * scale)

    tops = np.zeros(len(built.terms))
    for basis, part in zip(built.bases[:added].tolist(), built.parts, strict=False):
        ink = basis_colour(built.matrices, basis)
        for place in np.flatnonzero(part).tolist():
            painter.fillRect(bar(rebuilt, place, tops[place], tops[place] + part[place]), ink)
        tops += part
    painter.setPen(QPen(QColor(colours().text), 1.2, c=Qt.PenCapStyle.FlatCap))
    for place, value in enumerate(built.values.tolist()):
        painter.fillRect(bar(original, place, 0, value), colours().muted)
        target = bar(rebuilt, place, 0, value)
        painter.drawLine(target.topLeft(), target.topRight())

"""Sample annotations as in Tang & Lewis's Figure 7: photos across, and methods down."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter

from nmfexplorer.gui.kit.chips import Chip, draw_chip, place_chips
from nmfexplorer.gui.kit.figure import Figure, draw_typeset
from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.pictures import draw_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.annotations.rows import chip_bands
from nmfexplorer.session.experiments.evaluation import SplitPredictions

ACROSS = 3
_HEADING, _WIDTH, _HEIGHT, _GAP = 118, 240, 180, 12


def samples_figure(
    session: QtSession,
    predictions: Sequence[SplitPredictions],
    rows: Sequence[int],
    caption: str,
    metrics: QFontMetrics,
) -> Figure:
    """Return a figure of the test photos at `rows`, each above its true and predicted words."""
    photos = [session.photos[predictions[0].photos[row]] for row in rows]
    bands = [chip_bands(session, predictions, row) for row in rows]
    headings = ["True keywords", *(_heading(each.title) for each in predictions)]
    line, width = metrics.height(), _HEADING + min(len(rows), ACROSS) * (_WIDTH + _GAP)
    pictures: list[QRectF] = []
    cells: list[tuple[Chip, QRectF]] = []
    titles: list[tuple[str, QRectF]] = []
    top = 0.0
    for start in range(0, len(rows), ACROSS):
        group = bands[start : start + ACROSS]
        lefts = [_HEADING + _GAP + number * (_WIDTH + _GAP) for number in range(len(group))]
        pictures += [QRectF(left, top, _WIDTH, _HEIGHT) for left in lefts]
        top += _HEIGHT + line + _GAP
        for number, heading in enumerate(headings):
            bottom = top + line * (heading.count("\n") + 1)
            for left, chips in zip(lefts, (each[number] for each in group), strict=True):
                places = place_chips(chips, metrics, QRectF(left, top, _WIDTH, 1e6))
                cells += zip(chips, places, strict=True)
                bottom = max([bottom, *(place.bottom() for place in places)])
            titles.append((heading, QRectF(0, top, _HEADING, bottom - top)))
            top = bottom + _GAP
        top += _GAP

    def paint(painter: QPainter, area: QRectF) -> None:
        painter.translate(area.topLeft())
        for photo, place in zip(photos, pictures, strict=True):
            draw_picture(painter, place, session.pictures.thumbnail(photo), crop=False)
            below = QRectF(place.x(), place.bottom() + 2, _WIDTH, line)
            draw_text(painter, below, photo.path, colours().muted, elide=Qt.TextElideMode.ElideLeft)
        for heading, place in titles:
            painter.fillRect(QRectF(0, place.y() - _GAP / 2, width, 0.75), QColor(colours().border))
            draw_typeset(painter, place, heading, colours().text)
        for chip, place in cells:
            draw_chip(painter, chip, place)

    return Figure("annotations", caption, QSizeF(width, top - 2 * _GAP), paint)


def _heading(title: str) -> str:
    """Return the method's name, and each of its settings on a line below."""
    return title.replace(", ", "\n")

"""Paints the heat maps as an equation, for the screen and for a figure."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter

from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.views.factorisation.drawing import (
    basis_colour,
    draw_centred,
    heat_image,
    number,
    scale_font,
)
from nmfexplorer.gui.views.factorisation.layout import BAND, KEY_HEIGHT, SIDES, SIGN_WIDTH, Span
from nmfexplorer.session.bases.matrices import HeatMaps, Matrices

_TITLES = {"V": "V", "W": "W", "H": "H", "residual": "Residual", "product": "W H"}
_SIGNS = {"residual": "=×+", "product": "≈×="}
_NOUNS = "terms", "photos", "bases"
_ROOM_FOR_A_NUMBER = 36, 14
_KEY_WIDTH = 64
_PIXELS_IN_A_FILE = 800  # at least, each way
_MOST_GROUPS, _ROOM_FOR_A_NAME = 60, 24
_MOST_BANDS = 400  # more are specks: the order is not by basis


def paint_maps(
    painter: QPainter, areas: Mapping[str, QRectF], maps: HeatMaps, spans: Sequence[Span]
) -> None:
    """Paint the maps, stretched if `spans` have changed since they were made."""
    V, W, H, last = areas.values()
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for name, area in areas.items():
        rows, columns = (spans[side] for side in SIDES[name])
        _paint_dots(painter, area, maps, name, rows, columns)
        _paint_bands(painter, area, maps.matrices, rows, columns)
        if name == "H":
            _paint_groups(painter, area, maps.matrices, columns)
        _paint_title(painter, area, name, rows, columns)
        _paint_key(painter, area, maps.tops[name], signed=name == "residual")
    scale_font(painter, 1.6)
    gaps = itertools.pairwise((V, W, H, last))
    for sign, (left, right) in zip(_SIGNS[[*areas][-1]], gaps, strict=True):
        place = QRectF(0, V.y(), SIGN_WIDTH, max(H.height(), 24))
        place.moveLeft((left.right() + right.left() - BAND - SIGN_WIDTH) / 2)
        draw_centred(painter, place, sign, colours().text)
    painter.restore()


def extent(area: QRectF, rows: Span, columns: Span, down: range, across: range) -> QRectF:
    """Return where these places lie in a map."""

    def corner(row: int, column: int) -> QPointF:
        x, y = columns.fraction(column) * area.width(), rows.fraction(row) * area.height()
        return area.topLeft() + QPointF(x, y)

    return QRectF(corner(down.start, across.start), corner(down.stop, across.stop))


def _paint_dots(
    painter: QPainter, area: QRectF, maps: HeatMaps, name: str, rows: Span, columns: Span
) -> None:
    target = extent(area, rows, columns, maps.spans[rows.side], maps.spans[columns.side])
    steps = maps.steps[name]
    painter.fillRect(area.adjusted(-1, -1, 1, 1), colours().border)
    painter.save()
    painter.setClipRect(area)
    image = heat_image(steps)
    if painter.paintEngine().type() != QPaintEngine.Type.Raster:  # a viewer would blur the cells
        across, down = (math.ceil(_PIXELS_IN_A_FILE / count) for count in steps.shape[::-1])
        image = image.scaled(image.width() * across, image.height() * down)
    painter.drawImage(target, image)
    width, height = target.width() / steps.shape[1], target.height() / steps.shape[0]
    if width >= _ROOM_FOR_A_NUMBER[0] and height >= _ROOM_FOR_A_NUMBER[1]:
        scale_font(painter, 0.85)
        for (row, column), value in np.ndenumerate(maps.dots[name]):
            cell = QRectF(target.x() + column * width, target.y() + row * height, width, height)
            strong = abs(int(steps[row, column]) - 128) > 85
            draw_centred(
                painter, cell, number(value), colours().panel if strong else colours().text
            )
    painter.restore()


def _paint_bands(
    painter: QPainter, area: QRectF, matrices: Matrices, rows: Span, columns: Span
) -> None:
    """Along the left and the top, the colour of the basis that each row or column belongs to."""
    for span in (rows, columns):
        places = span.places
        bases = matrices.strongest[span.side][matrices.order[span.side][places.start : places.stop]]
        edges = np.flatnonzero(np.diff(bases, prepend=-2, append=-2)).tolist()
        for start, stop in itertools.pairwise(edges if len(edges) <= _MOST_BANDS else ()):
            begin, size = start / len(bases), (stop - start) / len(bases)
            if span is rows:
                band = QRectF(-BAND, begin * area.height(), BAND - 3, size * area.height())
            else:
                band = QRectF(begin * area.width(), -BAND, size * area.width(), BAND - 3)
            if (basis := int(bases[start])) >= 0:
                painter.fillRect(band.translated(area.topLeft()), basis_colour(matrices, basis))


def _paint_groups(painter: QPainter, area: QRectF, matrices: Matrices, columns: Span) -> None:
    """Draw a line between the groups of photos, and write the names that have room."""
    if matrices.groups is None:
        return
    places = columns.places
    groups = matrices.groups.narrowest[matrices.order.photos[places.start : places.stop]]
    edges = np.flatnonzero(np.diff(groups, prepend=-2, append=-2)).tolist()
    scale, backing = area.width() / len(groups), QColor(colours().panel)
    backing.setAlpha(200)
    painter.save()
    scale_font(painter, 0.8)
    height = painter.fontMetrics().height()
    for start, stop in itertools.pairwise(edges if len(edges) <= _MOST_GROUPS else ()):
        strip = QRectF(
            area.x() + start * scale, area.bottom() - height, (stop - start) * scale, height
        )
        if strip.width() >= _ROOM_FOR_A_NAME and groups[start] >= 0:
            painter.fillRect(strip, backing)
            draw_centred(painter, strip, matrices.groups.names[groups[start]], colours().text)
        if start:
            painter.fillRect(QRectF(strip.x(), area.y(), 1, area.height()), colours().muted)
    painter.restore()


def _paint_title(painter: QPainter, area: QRectF, name: str, rows: Span, columns: Span) -> None:
    def count(span: Span) -> str:
        shown = len(span.places)
        return f"{f'{shown:,} of ' * (shown < span.size)}{span.size:,}"

    metrics, title = painter.fontMetrics(), _TITLES[name]
    line = QRectF(area.x(), area.y() - BAND - metrics.height() - 3, area.width(), metrics.height())
    size = " × ".join(f"{count(span)} {_NOUNS[span.side]}" for span in (rows, columns))
    if name == "W":
        line.adjust(middle := area.width() / 2 - 70, 0, -middle, 0)
        size = f"terms × {count(columns)} bases"
    elif name in _SIGNS:
        size = "V − W H, on V's scale" if name == "residual" else "on V's scale"
    line.setRight(line.right() + SIGN_WIDTH * (name not in _SIGNS) - 6)
    draw_text(painter, line, title, colours().text, bold=True)
    line.setLeft(line.left() + 1.15 * metrics.horizontalAdvance(title) + 7)
    draw_text(painter, line, size, colours().muted)


def _paint_key(painter: QPainter, area: QRectF, top: float, signed: bool) -> None:
    painter.save()
    scale_font(painter, 0.85)
    bar = QRectF(0, 0, _KEY_WIDTH * (1 + signed), 6)
    bar.moveCenter(QPointF(area.center().x() - 10 * (not signed), area.bottom() + KEY_HEIGHT / 2))
    painter.fillRect(bar.adjusted(-1, -1, 1, 1), QColor(colours().border))
    painter.drawImage(bar, heat_image(np.arange(1 if signed else 128, 256, dtype=np.uint8)[None]))
    text = QRectF(bar.x() - 96, area.bottom(), 90, KEY_HEIGHT)
    low = f"≤ {number(-top)}" if signed else "0"
    draw_text(painter, text, low, colours().muted, right=True, elide=Qt.TextElideMode.ElideNone)
    text.moveLeft(bar.right() + 6)
    draw_text(painter, text, f"≥ {number(top)}", colours().muted)
    painter.restore()

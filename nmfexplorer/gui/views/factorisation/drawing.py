"""What the parts of the view draw alike: bases, terms and the heat maps' colours."""

import functools
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap

from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.pictures import draw_picture, patch_picture, segment_picture, to_image
from nmfexplorer.gui.kit.theme import LIGHT, Colours, colours, series_colour
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.bases.matrices import Matrices, Patch

TILE_PIXELS = 112
# From the most negative through zero to the most positive.
_LIGHT_RAMP = ("#8c2d04", "#f59a4a", "#ffffff", "#5b9fe0", "#0a2a66")
_DARK_RAMP = ("#ffe2b0", "#d9701f", "#0e1116", "#2f7ae0", "#d5f1ff")


def heat_image(steps: Array) -> QImage:
    """Return an image of `HeatMaps.steps` in the theme's colours."""
    rows, columns = steps.shape
    image = QImage(steps.data, columns, rows, columns, QImage.Format.Format_Indexed8)
    image.setColorTable(_ramp(colours()))
    return image.convertToFormat(QImage.Format.Format_RGB32)


def basis_colour(matrices: Matrices, basis: int) -> QColor:
    return series_colour(matrices.tracker.colours[basis])


def basis_title(session: QtSession, matrices: Matrices, basis: int) -> str:
    """Unlike the session's own, for a fit that a newer one may already have replaced."""
    identity = matrices.tracker.identities[basis]
    current = session.bases.basis_of(identity)
    name = "" if current is None else session.basis_name(current)
    number = matrices.tracker.numbers[basis]
    return f"{number} {name}" if name else f"Basis {number}"


def draw_basis(
    painter: QPainter, area: QRectF, session: QtSession, matrices: Matrices, basis: int
) -> None:
    """Draw a basis's picture, its best segment or its top photo, in a frame of its colour."""
    found, pictures = matrices.found, session.pictures
    picture: QPixmap | None
    if (pixels := found.bases.picture(basis)) is not None:
        picture = QPixmap.fromImage(to_image(pixels))
    elif segments := found.ranking[basis]:
        picture = segment_picture(pictures, session.photos, segments[0], TILE_PIXELS)
    else:
        picture = pictures.thumbnail(session.photos[int(found.weights[basis].argmax())])
    placed = draw_picture(painter, area, picture, crop=pixels is None)
    draw_frame(painter, placed, basis_colour(matrices, basis), 2.5)


def draw_pictures(painter: QPainter, area: QRectF, pictures: Sequence[Array]) -> list[QRectF]:
    """Draw RGB pictures of one shape in rows, as large as they fit, and return their places."""
    if not len(pictures):
        return []
    height, width = pictures[0].shape[:2]

    def scale(across: int) -> float:
        down = -(-len(pictures) // across)
        return min(area.width() / across / width, area.height() / down / height)

    across = max(range(len(pictures), 0, -1), key=scale)
    width, height = width * scale(across), height * scale(across)
    places = []
    for place, pixels in enumerate(pictures):
        row, column = divmod(place, across)
        cell = QRectF(area.x() + column * width, area.y() + row * height, width - 3, height - 3)
        places.append(draw_picture(painter, cell, QPixmap.fromImage(to_image(pixels)), crop=False))
    return places


def draw_term(
    painter: QPainter, area: QRectF, session: QtSession, patches: Sequence[Patch]
) -> None:
    """Draw up to four patches that are examples of a term."""
    side = area.width() / 2 - 0.5
    for number in range(4):
        picture = None
        if number < len(patches):
            photo, *where = patches[number]
            picture = patch_picture(session.pictures, session.photos[photo], *where)
        x, y = area.x() + number % 2 * (side + 1), area.y() + number // 2 * (side + 1)
        draw_picture(painter, QRectF(x, y, side, side), picture)


def draw_frame(painter: QPainter, area: QRectF, colour: str | QColor, width: float) -> None:
    painter.setPen(QPen(QColor(colour), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(area, 4, 4)


def draw_centred(
    painter: QPainter, area: QRectF, text: str, colour: str | QColor, *, bold: bool = False
) -> None:
    """Draw one elided line of plain text."""
    width = painter.fontMetrics().horizontalAdvance(text) * (1.12 if bold else 1)
    spare = max(area.width() - width - 2, 0)
    draw_text(painter, area.adjusted(spare / 2, 0, 0, 0), text, colour, bold=bold)


def scale_font(painter: QPainter, factor: float) -> None:
    font = painter.font()
    font.setPointSizeF(font.pointSizeF() * factor)
    painter.setFont(font)


def number(value: float) -> str:
    """Format a number with about three digits and a true minus sign."""
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:z,.{decimals}f}".replace("-", "−")


@functools.cache
def _ramp(palette: Colours) -> list[int]:
    stops = [QColor(each) for each in (_LIGHT_RAMP if palette is LIGHT else _DARK_RAMP)]
    channels = np.array([(each.red(), each.green(), each.blue()) for each in stops]).T
    steps = [np.interp(range(256), np.linspace(1, 255, len(stops)), each) for each in channels]
    return [QColor(*rgb).rgb() for rgb in np.rint(steps).astype(int).T.tolist()]

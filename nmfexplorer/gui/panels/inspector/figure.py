"""The inspector's picture as a figure, with its colour bar and its legend."""

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter

from nmfexplorer.gui.kit.colour_bar import draw_colour_bar
from nmfexplorer.gui.kit.figure import Figure
from nmfexplorer.gui.kit.grid import draw_text
from nmfexplorer.gui.kit.theme import colours, series_colour
from nmfexplorer.gui.panels.inspector.overlays import heat_ramp
from nmfexplorer.gui.panels.inspector.rendering import Rendering

_SIDE = 560
_COLUMNS = 3


def overlay_figure(rendering: Rendering, name: str, caption: str, line: int) -> Figure:
    """Return a figure of the photo with its overlay. `line` is the height of a line of text."""
    picture = QSizeF(rendering.image.size()).scaled(
        _SIDE, _SIDE, Qt.AspectRatioMode.KeepAspectRatio
    )
    width, pitch = max(picture.width(), _SIDE / 2), line + 4
    bar = 2 * pitch if rendering.scale else 0
    columns = max(min(len(rendering.legend), _COLUMNS), 1)
    legend = -(-len(rendering.legend) // columns) * pitch

    def paint(painter: QPainter, area: QRectF) -> None:
        painter.drawImage(QRectF(area.topLeft(), picture), rendering.image)
        top = area.y() + picture.height() + 6
        if rendering.scale:
            place = QRectF(area.x(), top, width, bar - 10)
            draw_colour_bar(painter, place, *rendering.scale, heat_ramp())
        for number, (title, colour) in enumerate(rendering.legend):
            down, across = divmod(number, columns)
            x, y = area.x() + across * width / columns, top + bar + down * pitch
            painter.fillRect(QRectF(x, y + line / 2 - 5, 10, 10), series_colour(colour))
            draw_text(painter, QRectF(x + 16, y, width / columns - 20, line), title, colours().text)

    return Figure(name, caption, QSizeF(width, picture.height() + 6 + bar + legend), paint)

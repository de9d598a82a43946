"""Figures: anything that can be painted, with a caption, as PNG, PDF or SVG.

A `Figure` is a function that paints, and the size at which it does so. It is drawn on white in the
light theme's colours, and its text stays text in PDF and SVG. `kit.figure_menu` offers it to the
user, and first waits for any pictures that it takes from the session's `PixmapCache`.

Examples
--------
A right click on a cell of a `Grid` copies or saves that cell::

    def card_at(point: QPoint) -> Figure | None:
        caption = bases_caption(session.results, session.bases.discovery)
        return cell_figure(cards, point, "basis", caption)

    offer_figures(cards, session, card_at)

A button saves a sheet that is painted for the purpose::

    def paint(painter: QPainter, area: QRectF) -> None:
        draw_typeset(painter, area, "S_w = 0.8", colours().text)

    save_figure(self, session, Figure("sheet", caption, QSizeF(600, 400), paint))

Charts go in a `ChartFigure` instead. Captions come from `session.captions`.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QGuiApplication,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPalette,
    QPdfWriter,
    QPicture,
    QTextDocument,
    QTextOption,
)
from PySide6.QtSvg import QSvgGenerator

from nmfexplorer.evaluation.charts import Chart
from nmfexplorer.gui.kit.grid import Grid
from nmfexplorer.gui.kit.theme import LIGHT, light_colours
from nmfexplorer.runtime.notation import as_html
from nmfexplorer.session.files.figures import SOFTWARE

FORMATS = ("png", "pdf", "svg")
CM_PER_INCH = 2.54
_MARGIN = 8
_CAPTION_SCALE = 0.85
_WIDEST_IMAGE = 640  # logical pixels: beside any more, the caption would be tiny


@dataclass(frozen=True)
class Figure:
    """Something to copy or save.

    Parameters
    ----------
    name
        The file's suggested name, without a suffix.
    caption
        Plain text for the foot of the figure, which names its data, features and split.
    size
        Of the area that `paint` fills, in logical pixels. The user's width scales the whole.
    paint
        Called on the GUI thread, perhaps several times. It reads `theme.colours()` as it paints,
        and draws photos with `pictures.draw_picture`.
    """

    name: str
    caption: str
    size: QSizeF
    paint: Callable[[QPainter, QRectF], None]

    @property
    def page(self) -> QSizeF:
        """The figure's size with the margins and the caption, in logical pixels."""
        height = self.size.height() + self._caption().size().height() + 3 * _MARGIN
        return QSizeF(self.size.width() + 2 * _MARGIN, height)

    @property
    def natural_width(self) -> float:
        """The width in centimetres at which text has the size that it has on screen."""
        return self.page.width() / _screen_dpi() * CM_PER_INCH

    def recorded(self) -> "Figure":
        """Return the figure as it is now, since `paint` may read a widget that later changes."""
        picture = QPicture()
        with _painting(picture) as painter:
            self.paint(painter, QRectF(QPointF(), self.size))
        return replace(
            self, paint=lambda painter, area: painter.drawPicture(area.topLeft(), picture)
        )

    def image(self, width: int) -> QImage:
        """Return the figure as an image that is `width` pixels wide."""
        scale = width / self.page.width()
        image = QImage(
            (self.page * scale).toSize().expandedTo(QSize(1, 1)), QImage.Format.Format_RGB32
        )
        self._paint_page(image, scale)
        return image

    def render(self, kind: str, width: float, dpi: int = 300) -> bytes:
        """Return a file's content. `kind` is one of `FORMATS`, and `width` is in centimetres."""
        buffer, scale = QBuffer(), width / self.natural_width
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        if kind == "png":
            image = self.image(round(width / CM_PER_INCH * dpi))
            image.setDotsPerMeterX(per_metre := round(100 * dpi / CM_PER_INCH))
            image.setDotsPerMeterY(per_metre)
            image.setText("Software", SOFTWARE)  # so that it is never read back as a photo
            image.save(buffer, "PNG")  # type: ignore[call-overload]
        elif kind == "pdf":
            pdf, inches = QPdfWriter(buffer), self.page * scale / _screen_dpi()
            pdf.setCreator(SOFTWARE)
            pdf.setTitle(self.name)
            pdf.setResolution(_screen_dpi())
            exact = QPageSize.SizeMatchPolicy.ExactMatch
            pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exact))
            pdf.setPageMargins(QMarginsF())
            self._paint_page(pdf, scale)
        else:
            svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
            svg.setOutputDevice(buffer)
            svg.setTitle(self.name)
            svg.setDescription(SOFTWARE)
            svg.setResolution(_screen_dpi())
            svg.setSize((self.page * scale).toSize())
            svg.setViewBox(QRectF(QPointF(), self.page))
            self._paint_page(svg, 1)
        return bytes(buffer.data().data())

    def _paint_page(self, device: QPaintDevice, scale: float) -> None:
        with _painting(device) as painter:
            painter.scale(scale, scale)
            painter.fillRect(QRectF(QPointF(), self.page).adjusted(0, 0, 2, 2), LIGHT.panel)
            area = QRectF(QPointF(_MARGIN, _MARGIN), self.size)
            painter.save()
            self.paint(painter, area)
            painter.restore()
            corner = area.bottomLeft() + QPointF(0, _MARGIN)
            _draw_document(painter, corner, self._caption(), LIGHT.muted)

    def _caption(self) -> QTextDocument:
        return _document(self.caption, _font(_CAPTION_SCALE), self.size.width())


@dataclass(frozen=True)
class ChartFigure:
    """Charts to copy or save, drawn as the commands draw them. They are laid out afresh for the
    user's width and height, so their text stays legible."""

    name: str
    caption: str
    charts: tuple[Chart, ...]


AnyFigure = Figure | ChartFigure


def cell_figure(grid: Grid[Any], point: QPoint, name: str, caption: str) -> Figure | None:
    """Return a figure of the cell at a point of a grid's viewport, if there is one."""
    row = grid.indexAt(point).row()
    if row < 0:
        return None
    paint = functools.partial(grid.paint_cell, item=grid.items[row], selected=False)
    return Figure(name, caption, grid.cell_area(row).size(), paint)


def image_figure(name: str, caption: str, image: QImage) -> Figure:
    """Return a figure of a finished picture, which keeps all its pixels in PDF and SVG."""
    size = QSizeF(image.size()).scaled(
        _WIDEST_IMAGE, _WIDEST_IMAGE, Qt.AspectRatioMode.KeepAspectRatio
    )
    return Figure(name, caption, size, lambda painter, area: painter.drawImage(area, image))


def draw_typeset(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str | QColor,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> None:
    """Plain text, wrapped and centred vertically, with subscripts in E_ns, S_w and S_h."""
    document = _document(text, painter.font(), area.width(), align)
    top = area.center().y() - document.size().height() / 2
    _draw_document(painter, QPointF(area.x(), top), document, colour)


@contextmanager
def _painting(device: QPaintDevice) -> Iterator[QPainter]:
    hints = QPainter.RenderHint
    with QPainter(device) as painter, light_colours():
        painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
        painter.setRenderHint(hints.LosslessImageRendering)
        painter.setFont(_font())
        yield painter


def _document(
    text: str, font: QFont, width: float, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
) -> QTextDocument:
    document, options = QTextDocument(), QTextOption(align)
    options.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    document.setDefaultTextOption(options)
    document.setDocumentMargin(0)
    document.setDefaultFont(font)
    document.setHtml(as_html(text))
    document.setTextWidth(width)
    return document


def _draw_document(
    painter: QPainter, corner: QPointF, document: QTextDocument, colour: str | QColor
) -> None:
    context, palette = QAbstractTextDocumentLayout.PaintContext(), QPalette()
    palette.setColor(QPalette.ColorRole.Text, QColor(colour))
    context.palette = palette
    painter.save()
    painter.translate(corner)
    document.documentLayout().draw(painter, context)
    painter.restore()


def _font(scale: float = 1) -> QFont:
    """Unhinted, so that text is as wide at any scale."""
    font = QGuiApplication.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _screen_dpi() -> int:
    """Return the resolution to give every device, so that a font is equally large on each."""
    return round(QGuiApplication.primaryScreen().logicalDotsPerInch())

"""Charts on screen. Their items are kept and refilled, since a sweep redraws many times."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem, QSizePolicy

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.evaluation.charts import (
    RANK_AXIS,
    SPARSENESS_AXIS,
    HeatMap,
    LineChart,
    Point,
    Zoom,
)
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.styles import Style
from nmfexplorer.gui.kit.plot import Plot
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.runtime.notation import as_html

#: Each with the character that stands for it in the legend.
SYMBOLS = (
    ("o", "●"),
    ("s", "■"),
    ("d", "◆"),
    ("t1", "▲"),
    ("t", "▼"),
    ("t2", "▶"),
    ("t3", "◀"),
    ("star", "★"),
    ("+", "✚"),
)
DASHES = (
    (Qt.PenStyle.SolidLine, ""),
    (Qt.PenStyle.DashLine, "– –"),
    (Qt.PenStyle.DotLine, "····"),
    (Qt.PenStyle.DashDotLine, "– · –"),
    (Qt.PenStyle.DashDotDotLine, "– ·· –"),
)
_REACH = 14  # pixels from a point within which the mouse means it
_MARGIN = 0.06  # beside the curves, as a share of their width
_DEEPEST_ZOOM = 1000
_MOST_MARKED_POINTS, _MOST_LABELLED_COLUMNS = 30, 14


class PointPlot(Plot):
    """A plot whose points answer to the mouse."""

    hovered = Signal(object)  # a Result, or None
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__("", "")
        self.setMinimumSize(200, 140)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # equal panels
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(x=False, y=False)

    def point_at(self, position: QPointF) -> Point | None:
        """Return any point at a `position`, which is in data coordinates."""
        raise NotImplementedError

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            super().mouseMoveEvent(event)  # pans
        point = self._under(event)
        self.setCursor(Qt.CursorShape.PointingHandCursor if point else Qt.CursorShape.ArrowCursor)
        self.hovered.emit(point and point.result)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if point := self._under(event):
            self.picked.emit(point.result)
        else:
            super().mousePressEvent(event)  # may begin a drag

    def _under(self, event: QMouseEvent) -> Point | None:
        on_scene = self.mapToScene(event.position().toPoint())
        return self.point_at(self.plotItem.vb.mapSceneToView(on_scene))

    def _name(self, title: str, x_title: str, y_title: str) -> None:
        self.set_titles(x_title, y_title)
        self.setTitle(as_html(title), color=colours().text, bold=True)
        self.setAccessibleName(f"{y_title} over {x_title}, {title}")


def _pen(style: Style, width: float) -> QPen:
    return pg.mkPen(style.colour, width=width, style=DASHES[style.dashes % len(DASHES)][0])


class _Curve:
    def __init__(self, plot: Plot) -> None:
        self.band = QGraphicsPolygonItem()
        self.band.setPen(Qt.PenStyle.NoPen)
        self.band.setZValue(-1)
        self._line, self._bars = pg.PlotCurveItem(), pg.PlotCurveItem(connect="pairs")
        self._marks = pg.ScatterPlotItem(pen=None, size=8)
        self._style: Style | None = None
        for item in (self.band, self._bars, self._line, self._marks):
            plot.addItem(item)

    def set_style(self, style: Style) -> None:
        if style != self._style:
            self._style, tint = style, QColor(style.colour)
            tint.setAlpha(40)
            self.band.setBrush(tint)
            self._line.setPen(_pen(style, 2))
            self._bars.setPen(style.colour)
            self._marks.setBrush(style.colour)
            self._marks.setSymbol(SYMBOLS[style.marker % len(SYMBOLS)][0])

    def draw(self, points: Sequence[Point], error_bars: bool) -> None:
        x, y = np.array([p.x for p in points], float), np.array([p.y for p in points], float)
        self._line.setData(x, y)
        marked = slice(None if len(points) <= _MOST_MARKED_POINTS else 0)
        self._marks.setData(x[marked], y[marked])
        barred, banded = (points, ()) if error_bars else ((), points)
        self._bars.setData(
            np.repeat([p.x for p in barred], 2), np.ravel([(p.low, p.high) for p in barred])
        )
        outline = [QPointF(p.x, p.low) for p in banded]
        outline += [QPointF(p.x, p.high) for p in reversed(banded)]
        self.band.setPolygon(QPolygonF(outline))


class LinePlot(PointPlot):
    """Curves and level lines. The wheel zooms, and a drag pans."""

    zoomed = Signal(object)  # a Zoom

    def __init__(self) -> None:
        super().__init__()
        self.chart = LineChart("", "", "", ())
        self._curves: list[_Curve] = []
        self._levels: list[pg.InfiniteLine] = []
        self._edge_marks: list[pg.TextItem] = []
        self._best = pg.ScatterPlotItem(size=18, brush=None)
        self._slider = pg.InfiniteLine(angle=90)
        for item in (self._slider, self._best):
            self.addItem(item, ignoreBounds=True)
        self.plotItem.disableAutoRange()
        self.plotItem.setMouseEnabled(x=True, y=True)
        self.plotItem.vb.sigRangeChangedManually.connect(self._report_zoom)
        self.plotItem.vb.sigResized.connect(self._draw_edge_marks)
        self.hovered.connect(self._show_band)

    def draw(self, chart: LineChart) -> None:
        self.chart = chart
        self._name(chart.title, chart.x_label, chart.y_label)
        ticks = [(self.place(x), str(x)) for x in chart.log_ticks] if chart.log_x else []
        ticks = ticks or list(enumerate(chart.ticks))
        self.getAxis("bottom").setTicks([ticks] if ticks else None)
        while len(self._curves) < len(chart.series):
            self._curves.append(_Curve(self))
        for curve, series in itertools.zip_longest(self._curves, chart.series):
            if series:
                curve.set_style(series.style)
            points = series.points if series else ()
            curve.draw([replace(p, x=self.place(p.x)) for p in points], chart.error_bars)
        self._draw_levels(chart)
        self._show_band(None)
        best = [chart.best] if chart.best else []
        ring = pg.mkPen(colours().text, width=2)
        self._best.setData([self.place(p.x) for p in best], [p.y for p in best], pen=ring)
        self._set_axes(chart)
        self._draw_edge_marks()

    def place(self, x: float) -> float:
        """Return where a value lies along the axis."""
        return math.log10(x) if self.chart.log_x else x

    def mark_settings(self, settings: AnnotationSettings) -> None:
        """Draw a line at the slider's value."""
        value = {RANK_AXIS: settings.rank, SPARSENESS_AXIS: settings.sparseness}.get(
            self.chart.x_label
        )
        self._slider.setVisible(value is not None)
        self._slider.setPen(pg.mkPen(colours().accent, style=Qt.PenStyle.DashLine))
        self._slider.setValue(0 if value is None else self.place(value))

    def point_at(self, position: QPointF) -> Point | None:
        width, height = self.plotItem.vb.viewPixelSize()

        def distance(point: Point) -> float:
            across = (self.place(point.x) - position.x()) / width
            return math.hypot(across, (point.y - position.y()) / height)

        points = (point for series in self.chart.series for point in series.points)
        nearest = min(points, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= _REACH else None

    def _show_band(self, pointed_at: Result | None) -> None:
        """Show the band of the curve under the mouse, or else of the best, as six would smear."""
        wanted = pointed_at or (self.chart.best and self.chart.best.result)
        for curve, series in zip(self._curves, self.chart.series, strict=False):
            curve.band.setVisible(any(point.result is wanted for point in series.points))

    def _set_axes(self, chart: LineChart) -> None:
        """Fit the axes or follow the zoom, which can go out until every level line is seen."""
        across = [self.place(p.x) for series in chart.series for p in series.points] or [0, 1]
        margin = _MARGIN * (max(across) - min(across)) or 0.5
        left, right = min(across) - margin, max(across) + margin
        fitted = replace(chart, zoom=None).y_range
        heights = [*fitted, *(y for p in chart.points for y in (p.low, p.high))]
        room = _MARGIN * (max(heights) - min(heights))
        self.plotItem.vb.setLimits(
            xMin=left,
            xMax=right,
            yMin=min(heights) - room,
            yMax=max(heights) + room,
            minXRange=(right - left) / _DEEPEST_ZOOM,
            minYRange=(fitted[1] - fitted[0]) / _DEEPEST_ZOOM,
        )
        x_range = [self.place(x) for x in chart.zoom.x] if chart.zoom else (left, right)
        self.setRange(xRange=x_range, yRange=chart.y_range, padding=0)

    def _report_zoom(self) -> None:
        (left, right), (bottom, top) = self.viewRange()
        if self.chart.log_x:
            left, right = 10**left, 10**right
        self.zoomed.emit(Zoom((left, right), (bottom, top)))

    def _draw_levels(self, chart: LineChart) -> None:
        while len(self._levels) < len(chart.references):
            self._levels.append(pg.InfiniteLine(angle=0))
            self.addItem(self._levels[-1], ignoreBounds=True)
        for line, series in itertools.zip_longest(self._levels, chart.references):
            line.setVisible(series is not None)
            if series:
                line.setPen(_pen(series.style, 1.5))
                line.setValue(series.points[0].y)

    def _draw_edge_marks(self) -> None:
        marks, box = self.chart.edge_marks, self.plotItem.vb
        while len(self._edge_marks) < len(marks):
            self._edge_marks.append(pg.TextItem())
            self._edge_marks[-1].setParentItem(box)  # so its place is in pixels
        for text, mark in itertools.zip_longest(self._edge_marks, marks):
            text.setVisible(mark is not None)
            if mark:
                inwards = mark.row * self.fontMetrics().height()
                text.setHtml(f'<span style="color: {mark.colour}">{as_html(mark.text)}</span>')
                text.setAnchor((1, 0 if mark.above else 1))
                text.setPos(box.width(), inwards if mark.above else box.height() - inwards)


class HeatPlot(PointPlot):
    """Cell (row, column) covers the unit square from x = column, y = row."""

    def __init__(self) -> None:
        super().__init__()
        self.chart = HeatMap("", "", (), (), {}, None)
        self._image = pg.ImageItem()
        self._texts: list[pg.TextItem] = []
        self._scale = pg.ColorBarItem(colorMap="viridis", interactive=False, width=12)
        self.addItem(self._image)
        self._scale.setImageItem(self._image, insert_in=self.plotItem)
        self.plotItem.showGrid(x=False, y=False)
        self.plotItem.invertY()

    def draw(self, chart: HeatMap) -> None:
        self.chart = chart
        self._name(f"{chart.measure}, {chart.title}", RANK_AXIS, "")
        self._image.setVisible(bool(chart.cells))
        low, high = chart.colour_range
        if chart.cells:
            self._image.setImage(np.ma.filled(chart.values(), np.nan), autoLevels=False)
        self._scale.setLevels((low, high))
        self._scale.axis.setTextPen(colours().muted)
        step = max(math.ceil(len(chart.ranks) / _MOST_LABELLED_COLUMNS), 1)
        for side, names, every in (("bottom", chart.ranks, step), ("left", chart.rows, 1)):
            ticks = [(place + 0.5, str(name)) for place, name in enumerate(names)]
            self.getAxis(side).setTicks([ticks[::every]])
        self.setRange(xRange=(0, len(chart.ranks)), yRange=(0, len(chart.rows)), padding=0)
        self._write_values(chart, bright_from=low + 0.6 * (high - low), every_cell=step == 1)

    def point_at(self, position: QPointF) -> Point | None:
        return self.chart.cells.get((math.floor(position.y()), math.floor(position.x())))

    def _write_values(self, chart: HeatMap, bright_from: float, every_cell: bool) -> None:
        places = [place for place in chart.cells if every_cell or place == chart.best]
        while len(self._texts) < len(places):
            self._texts.append(pg.TextItem(anchor=(0.5, 0.5)))
            self.addItem(self._texts[-1], ignoreBounds=True)
        for number, text in enumerate(self._texts):
            text.setVisible(number < len(places))
        for text, (row, column) in zip(self._texts, places, strict=False):
            value = chart.cells[row, column].y
            words = "★ " * ((row, column) == chart.best) + f"{value:.3f}" * every_cell
            text.setText(words.strip(), QColor("black" if value > bright_from else "white"))
            text.setPos(column + 0.5, row + 0.5)

"""The plots of the Curves view, with their legend and a line about the point under the mouse."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.evaluation.charts import (
    Chart,
    HeatMap,
    LineChart,
    Zoom,
    arrangement,
    legend_of,
    on_one_scale,
    point_label,
)
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.gui.kit.theme import colours, theme
from nmfexplorer.gui.kit.widgets import ElidedLabel, button, column, label, row
from nmfexplorer.gui.views.curves.plots import DASHES, SYMBOLS, HeatPlot, LinePlot
from nmfexplorer.runtime.notation import as_html

_HINT = (
    "Higher is better, but more words raise E_ns, even random ones. "
    "Click a point to use it, or a name to hide its line. Scroll to zoom."
)


class ChartPanel(QFrame):
    picked = Signal(object, str)  # a Result, and its chart's `features`

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        #: The charts as they are drawn, with the user's zoom and choice of series.
        self.charts: Sequence[Chart] = ()
        self._whole: Sequence[Chart] = ()
        self._hidden: set[str] = set()  # labels
        self._zooms: dict[int, Zoom] = {}  # by the chart's place
        self.lines: list[LinePlot] = []
        self.heat: list[HeatPlot] = []
        self.detail = ElidedLabel("muted")
        self.cautions = label(wrap=True)
        self._settings = AnnotationSettings()
        self._pointed_at: Result | None = None
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.legend.setTextInteractionFlags(
            Qt.TextInteractionFlag.LinksAccessibleByMouse
            | Qt.TextInteractionFlag.LinksAccessibleByKeyboard
        )
        self.legend.setAccessibleName("Series to show")
        self.legend.linkActivated.connect(self._toggle_series)
        self.reset = button("Reset View", "Show every line, and fit the axes.", self.reset_view)
        self._plots = QGridLayout()
        self._plots.setSpacing(0)
        key = row(self.legend, self.reset)
        key.setStretch(0, 1)
        layout = column(self._plots, key, self.cautions, self.detail, margin=10, spacing=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._describe(None)
        theme().changed.connect(self._draw)

    def show_charts(self, charts: Sequence[Chart], cautions: Sequence[str]) -> None:
        self._whole = charts
        self.cautions.setText("  ".join(f"⚠ {each}" for each in cautions))
        self.cautions.setVisible(bool(cautions))
        if not any(self._pointed_at in chart.results for chart in charts):
            self._describe(None)
        self._draw()

    def mark_settings(self, settings: AnnotationSettings) -> None:
        self._settings = settings
        for plot in self.lines:
            plot.mark_settings(settings)

    def reset_view(self) -> None:
        self._hidden.clear()
        self._zooms.clear()
        self._draw()

    def reset_zoom(self) -> None:
        """Fit the axes again when the next charts are shown."""
        self._zooms.clear()

    def _draw(self) -> None:
        self.charts = on_one_scale([self._as_chosen(*each) for each in enumerate(self._whole)])
        lines = [chart for chart in self.charts if isinstance(chart, LineChart)]
        self._fill(self.lines, LinePlot, lines)
        self._fill(self.heat, HeatPlot, [c for c in self.charts if isinstance(c, HeatMap)])
        self.mark_settings(self._settings)
        self.legend.setVisible(bool(lines))
        self.legend.setText(_legend(self._whole, self._hidden, any(c.best for c in lines)))
        self.reset.setVisible(bool(lines))
        self.reset.setEnabled(bool(self._hidden or self._zooms))

    def _as_chosen(self, place: int, chart: Chart) -> Chart:
        if isinstance(chart, HeatMap):
            return chart
        return replace(chart.without(self._hidden), zoom=self._zooms.get(place))

    def _toggle_series(self, link: str) -> None:
        curves, levels = legend_of(self._whole)
        self._hidden ^= {[*curves, *levels][int(link)].label}
        self._draw()

    def _zoom(self, place: int, zoom: Zoom) -> None:
        self._zooms[place] = zoom
        self._draw()

    def _fill(
        self, plots: list[Any], kind: type[LinePlot | HeatPlot], charts: Sequence[Chart]
    ) -> None:
        while len(plots) < len(charts):
            plot = kind()
            plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # the panel has one
            plot.hovered.connect(self._describe)
            plot.picked.connect(partial(self._pick, plot))
            if isinstance(plot, LinePlot):
                plot.zoomed.connect(partial(self._zoom, len(plots)))
            plots.append(plot)
        _, columns = arrangement(charts)
        for number, (plot, chart) in enumerate(itertools.zip_longest(plots, charts)):
            if chart is not None:
                self._plots.addWidget(plot, *divmod(number, columns))
                plot.draw(chart)
            plot.setVisible(chart is not None)

    def _pick(self, plot: LinePlot | HeatPlot, result: Result) -> None:
        self.picked.emit(result, plot.chart.features)

    def _describe(self, result: Result | None) -> None:
        self._pointed_at = result
        if result is None:
            self.detail.setText(_HINT)
            return
        mean, splits = result.mean, len(result.splits)
        spread = f" ± {result.std.e_ns:.3f} over {splits} splits" if splits > 1 else " on one split"
        name = point_label(result.settings) + ", open" * result.open_vocabulary
        if result.train_size is not None:
            name += f", {result.train_size:,} tagged"
        self.detail.setText(
            f"{name}, {result.decision}:  E_ns {mean.e_ns:.3f}{spread},  {mean.words:.1f} words,  "
            f"precision {mean.precision:.3f},  recall {mean.recall:.3f}"
        )


def _legend(charts: Sequence[Chart], hidden: Collection[str], with_best: bool) -> str:
    """Return the legend as HTML, in which each line is a link to its number."""
    curves, levels = legend_of(charts)
    entries = [
        (colour, SYMBOLS[marker % len(SYMBOLS)][1] + DASHES[dashes % len(DASHES)][1], each.label)
        for each in curves
        for colour, marker, dashes in [each.style]
    ]
    entries += [
        (each.style.colour, DASHES[each.style.dashes % len(DASHES)][1] or "──", each.label)
        for each in levels
    ]
    links = []
    for number, (colour, sign, text) in enumerate(entries):
        look = f"color: {colours().text}; text-decoration: none"
        if text in hidden:
            look = f"color: {colours().muted}; text-decoration: line-through"
        links.append(f'<a href="{number}" style="{look}">{_entry(colour, sign, text)}</a>')
    if with_best:
        links.append(_entry(colours().text, "◯", "Best"))
    return "&nbsp;&nbsp;&nbsp; ".join(links)


def _entry(colour: str, sign: str, text: str) -> str:
    joined = "&#8288;".join(sign)  # the word joiner, since a line may break after a dash in <nobr>
    return f'<nobr><b style="color: {colour}">{joined}</b>&#8288; {as_html(text)}</nobr>'

"""The plots of the Curves view, with their legend and a line about the point under the mouse."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel

from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.evaluation.charts import (
    Chart,
    HeatMap,
    LineChart,
    arrangement,
    legend_of,
    point_label,
)
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.gui.kit.theme import colours, theme
from nmfexplorer.gui.kit.widgets import ElidedLabel, column, label
from nmfexplorer.gui.views.curves.plots import DASHES, SYMBOLS, HeatPlot, LinePlot
from nmfexplorer.runtime.notation import as_html

_HINT = (
    "Higher is better, but more words raise E_ns, even random ones. "
    "Point at a score to read it, or click it to set the sliders."
)


class ChartPanel(QFrame):
    picked = Signal(object, str)  # a Result, and its chart's `features`

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.charts: Sequence[Chart] = ()
        self.lines: list[LinePlot] = []
        self.heat: list[HeatPlot] = []
        self.detail = ElidedLabel("muted")
        self.cautions = label(wrap=True)
        self._settings = AnnotationSettings()
        self._pointed_at: Result | None = None
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._plots = QGridLayout()
        self._plots.setSpacing(0)
        layout = column(self._plots, self._legend, self.cautions, self.detail, margin=10, spacing=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._describe(None)
        theme().changed.connect(self._draw)

    def show_charts(self, charts: Sequence[Chart], cautions: Sequence[str]) -> None:
        self.charts = charts
        self.cautions.setText("  ".join(f"⚠ {each}" for each in cautions))
        self.cautions.setVisible(bool(cautions))
        if not any(self._pointed_at in chart.results for chart in charts):
            self._describe(None)
        self._draw()

    def mark_settings(self, settings: AnnotationSettings) -> None:
        self._settings = settings
        for plot in self.lines:
            plot.mark_settings(settings)

    def _draw(self) -> None:
        lines = [chart for chart in self.charts if isinstance(chart, LineChart)]
        self._fill(self.lines, LinePlot, lines)
        self._fill(self.heat, HeatPlot, [c for c in self.charts if isinstance(c, HeatMap)])
        self.mark_settings(self._settings)
        self._legend.setVisible(bool(lines))
        self._legend.setText(_legend(lines))

    def _fill(
        self, plots: list[Any], kind: type[LinePlot | HeatPlot], charts: Sequence[Chart]
    ) -> None:
        while len(plots) < len(charts):
            plot = kind()
            plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # the panel has one
            plot.hovered.connect(self._describe)
            plot.picked.connect(partial(self._pick, plot))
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


def _legend(charts: Sequence[LineChart]) -> str:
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
    entries += [(colours().text, "◯", "Best")] * any(chart.best for chart in charts)
    return "&nbsp;&nbsp;&nbsp; ".join(
        # The word joiner, since a line may break after a dash even within <nobr>.
        f'<nobr><b style="color: {colour}">{"&#8288;".join(sign)}</b>&#8288; {as_html(text)}</nobr>'
        for colour, sign, text in entries
    )

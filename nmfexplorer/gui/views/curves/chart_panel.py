"""The plots of the Curves view, with their legend and a line about the point under the mouse."""

import itertools
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel

from nmfexplorer.evaluation.charts import Chart, HeatMap, LineChart, point_label
from nmfexplorer.gui.kit.theme import colours, series_colour, theme
from nmfexplorer.gui.kit.widgets import ElidedLabel, column, row
from nmfexplorer.gui.views.curves.plots import DASHES, SYMBOLS, HeatPlot, LinePlot
from nmfexplorer.session.values import Result

_HINT = (
    "Higher is better: E_ns is 1 for exactly the right keywords and 0 for chance. "
    "Hover over a point to read it; click it to set the sliders."
)


class ChartPanel(QFrame):
    picked = Signal(object)  # a Result

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.charts: Sequence[Chart] = ()
        self.lines: list[LinePlot] = []
        self.heat: list[HeatPlot] = []
        self.detail = ElidedLabel("muted")
        self._rank: int | None = None
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._plots = row(spacing=0)
        layout = column(self._plots, self._legend, self.detail, margin=10, spacing=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._describe(None)
        theme().changed.connect(self._draw)

    def show_charts(self, charts: Sequence[Chart]) -> None:
        self.charts = charts
        self._draw()

    def mark_rank(self, rank: int | None) -> None:
        self._rank = rank
        for plot in self.lines:
            plot.mark_rank(rank)

    def _draw(self) -> None:
        lines = [chart for chart in self.charts if isinstance(chart, LineChart)]
        self._fill(self.lines, LinePlot, lines)
        self._fill(self.heat, HeatPlot, [c for c in self.charts if isinstance(c, HeatMap)])
        self.mark_rank(self._rank)
        self._legend.setVisible(bool(lines))
        self._legend.setText(_legend(lines[0]) if lines else "")

    def _fill(self, plots: list, kind: type[LinePlot | HeatPlot], charts: Sequence[Chart]) -> None:
        while len(plots) < len(charts):
            plot = kind()
            plot.hovered.connect(self._describe)
            plot.picked.connect(self.picked)
            self._plots.addWidget(plot, 1)
            plots.append(plot)
        for plot, chart in itertools.zip_longest(plots, charts):
            plot.setVisible(chart is not None)
            if chart is not None:
                plot.draw(chart)

    def _describe(self, result: Result | None) -> None:
        if result is None:
            self.detail.setText(_HINT)
            return
        mean, splits = result.mean, len(result.splits)
        spread = f" ± {result.std.e_ns:.3f} over {splits} splits" if splits > 1 else " on one split"
        name = point_label(result.settings) + ", open" * result.open_vocabulary
        if result.train_size is not None:
            name += f", {result.train_size:,} tagged"
        self.detail.setText(
            f"{name}, {result.decision}:  E_ns {mean.e_ns:.3f}{spread},  "
            f"precision {mean.precision:.3f},  recall {mean.recall:.3f}"
        )


def _legend(chart: LineChart) -> str:
    """The labels are the app's own words, never the user's."""
    entries = [
        (series_colour(number).name(), SYMBOLS[number % len(SYMBOLS)][1], series.label)
        for number, series in enumerate(chart.series)
    ]
    entries += [
        (colours().muted, sign, series.label)
        for series, (_, sign) in zip(chart.references, DASHES, strict=False)
    ]
    entries += [(colours().text, "◯", "Best")] if chart.best else []
    return "&nbsp;&nbsp;&nbsp;&nbsp; ".join(
        f'<nobr><b style="color: {colour}">{sign}</b> {label}</nobr>'
        for colour, sign, label in entries
    )

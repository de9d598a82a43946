"""Charts as PNG, SVG or the CSV of the numbers behind them."""

import io
import itertools
from pathlib import Path
from typing import Any

from nmfexplorer.evaluation.charts import RANK_AXIS, Chart, HeatMap, LineChart, Series
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.signatures import (
    Signature,
    is_picture,
    is_score_table,
)
from nmfexplorer.export.tables import results_csv
from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.runtime.errors import InputError

_FORMATS = ("png", "svg", "csv")
# Okabe and Ito's colours, which the colour-blind can tell apart; markers differ too, for print.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#333333", "#999999")
_MARKERS = "osD^vPX<>"
_DASHES = ("--", ":", "-.")
_INK, _QUIET, _GRID = "#1c2128", "#5d6672", "#e6e9ee"
_WIDTH, _HEIGHT, _DOTS_PER_INCH = 8.0, 4.4, 200
# The mark keeps a chart that lies in a photo folder from being read as a photo.
_METADATA = {"png": {"Software": SOFTWARE}, "svg": {"Creator": SOFTWARE}}
_MOST_BANDS = 3  # more are a grey smear, so then only the best curve has one
_MOST_MARKED_POINTS, _MOST_LABELLED_COLUMNS = 25, 12


def save_charts(guard: OutputGuard, path: Path, *charts: Chart, confirmed: bool = False) -> bytes:
    """Save charts one below the other, in the format that the suffix names.

    Returns the file's content. `confirmed` is as in `OutputGuard.check`.
    """
    kind = chart_format(path)
    if kind == "csv":
        content = results_csv(result for chart in charts for result in chart.results)
    else:
        content = _render(kind, *charts)
    with guard.writing(path, chart_signature(path), confirmed=confirmed) as stream:
        stream.write(content)
    return content


def chart_format(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise InputError(f"Cannot save a chart as {path.name}. End the name in .png, .svg or .csv.")
    return kind


def chart_signature(path: Path) -> Signature:
    return is_score_table if path.suffix.lower() == ".csv" else is_picture


def _render(kind: str, *charts: Chart) -> bytes:
    """Draw without pyplot's global state, so that any thread may call this."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(_WIDTH, _HEIGHT * len(charts)), layout="constrained")
    for chart, (axes,) in zip(charts, figure.subplots(len(charts), squeeze=False), strict=True):
        axes.set_title(chart.title, loc="left", color=_INK, fontweight="bold")
        axes.tick_params(colors=_QUIET, length=0)
        axes.spines[:].set_visible(False)
        if isinstance(chart, HeatMap):
            _draw_heat_map(axes, chart)
        else:
            _draw_lines(axes, chart)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=_DOTS_PER_INCH, metadata=_METADATA[kind])
    return buffer.getvalue()


def _draw_lines(axes: Any, chart: LineChart) -> None:
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
    for series, (colour, marker) in zip(chart.series, styles, strict=False):
        _draw_series(axes, chart, series, colour, marker)
    for series, dashes in zip(chart.references, itertools.cycle(_DASHES)):
        axes.axhline(series.points[0].y, color=_QUIET, ls=dashes, lw=1.2, label=series.label)
    if chart.best is not None:
        best = chart.best
        label = f"Best: {best.y:.3f} at r = {best.x:g}"
        axes.plot(best.x, best.y, "o", ms=13, mfc="none", mec=_INK, mew=1.5, label=label)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=chart.y_range, axisbelow=True)
    if chart.x_label == RANK_AXIS:
        axes.locator_params("x", integer=True)
    if chart.ticks:
        axes.set_xticks(range(len(chart.ticks)), chart.ticks)
    axes.grid(color=_GRID)
    if chart.results:
        axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False, fontsize="small")


def _draw_series(axes: Any, chart: LineChart, series: Series, colour: str, marker: str) -> None:
    x, y, low, high = zip(*((p.x, p.y, p.low, p.high) for p in series.points), strict=True)
    shown = marker if len(x) <= _MOST_MARKED_POINTS else None
    axes.plot(x, y, color=colour, marker=shown, ms=4.5, lw=1.6, label=series.label)
    if chart.error_bars:
        axes.vlines(x, low, high, color=colour, lw=1, alpha=0.6)
        axes.plot(x + x, low + high, "_", color=colour, alpha=0.6)
    elif len(chart.series) <= _MOST_BANDS or chart.best in series.points:
        axes.fill_between(x, low, high, color=colour, alpha=0.13, lw=0)


def _draw_heat_map(axes: Any, chart: HeatMap) -> None:
    if not chart.cells:
        return
    image = axes.imshow(chart.values(), aspect="auto", cmap="viridis", interpolation="none")
    axes.figure.colorbar(image, ax=axes, label=chart.measure).outline.set_visible(False)
    step = -(-len(chart.ranks) // _MOST_LABELLED_COLUMNS)
    axes.set_xticks(range(0, len(chart.ranks), step), chart.ranks[::step])
    axes.set_yticks(range(len(chart.rows)), chart.rows)
    axes.set_xlabel(RANK_AXIS)
    for (row, column), point in chart.cells.items():
        is_best = (row, column) == chart.best
        text = f"{point.y:.3f}" if step == 1 else ""
        axes.text(
            column,
            row,
            "★" * is_best + text,
            color="black" if image.norm(point.y) > 0.6 else "white",
            fontsize="small",
            fontweight="bold" if is_best else "normal",
            ha="center",
            va="center",
        )

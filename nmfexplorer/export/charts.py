"""Charts as PNG, PDF, SVG or the CSV of the numbers behind them."""

import io
import re
import textwrap
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from nmfexplorer.evaluation.charts import (
    RANK_AXIS,
    Chart,
    EdgeMark,
    HeatMap,
    LineChart,
    Series,
    arrangement,
)
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.signatures import Signature, is_picture, is_score_table
from nmfexplorer.export.tables import results_csv
from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.notation import as_mathtext
from nmfexplorer.runtime.pool import large_stacks

_FORMATS = ("png", "pdf", "svg", "csv")
_MARKERS = "osD^v><*P"
_DASHES = ("-", "--", ":", "-.", (0, (5, 1.5, 1, 1.5, 1, 1.5)))
_INK, _QUIET, _GRID = "#1c2128", "#5d6672", "#e6e9ee"
_CM_PER_INCH = 2.54
_SIZE, _DOTS_PER_INCH = (20.32, 11.18), 200
_POINTS, _POINTS_IN_A_COLUMN = 9, 7
_SMALL = 0.85  # of the legend and the caption
_SMALLEST = 0.75  # of the marks at the edge of an axis
_EM = 0.58  # the usual width of a character, as a share of the font's size
_WIDEST_COLUMN = 14  # centimetres; a narrower figure has smaller text, and its legend below
# For the characters of a folder's name that Matplotlib's own font lacks.
_OTHER_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
# The mark keeps a chart that lies in a photo folder from being read as a photo.
_METADATA = {
    "png": {"Software": SOFTWARE},
    "pdf": {"Creator": SOFTWARE},
    "svg": {"Creator": SOFTWARE},
}
_MOST_BANDS = 3  # more are a grey smear, so then only the best curve has one
_MOST_MARKED_POINTS, _MOST_LABELLED_COLUMNS = 25, 12

# Matplotlib's settings and its parser of mathematics are global, and it keeps a dozen font files
# open for each thread that has ever drawn.
_drawing = ThreadPoolExecutor(1, "nmfexplorer-charts")


def save_charts(
    guard: OutputGuard, path: Path, charts: Sequence[Chart], caption: str, confirmed: bool = False
) -> bytes:
    """Save charts in the format that the suffix names, and return the file's content.

    `confirmed` is as in `OutputGuard.check`.
    """
    kind = chart_format(path)
    if kind == "csv":
        # A level line may be in several panels.
        rows = dict.fromkeys((each, chart.features) for chart in charts for each in chart.results)
        results, features = [result for result, _ in rows], [name for _, name in rows]
        content = results_csv(results, features if any(features) else ())
    else:
        content = render_charts(charts, caption, kind)
    with guard.writing(path, chart_signature(path), confirmed=confirmed) as stream:
        stream.write(content)
    return content


def chart_format(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise InputError(
            f"Cannot save a chart as {path.name}. End the name in .png, .pdf, .svg or .csv."
        )
    return kind


def chart_signature(path: Path) -> Signature:
    return is_score_table if path.suffix.lower() == ".csv" else is_picture


def render_charts(
    charts: Sequence[Chart],
    caption: str,
    kind: str,
    size: tuple[float, float] = _SIZE,
    dpi: float = _DOTS_PER_INCH,
) -> bytes:
    """Draw charts side by side, above one legend and one caption.

    `size` is in centimetres, and text stays legible whatever that is. Any thread may call this.
    """
    points = _POINTS if size[0] > _WIDEST_COLUMN else _POINTS_IN_A_COLUMN
    return render_figure(lambda: _figure(charts, caption, size, _SMALL * points), kind, dpi, points)


def render_figure(draw: Callable[[], Any], kind: str, dpi: float, points: float = _POINTS) -> bytes:
    """Return the file of the Matplotlib figure that `draw` makes. Any thread may call this."""
    with large_stacks():  # `submit` starts the thread
        drawn = _drawing.submit(_render, draw, kind, dpi, points)
    return drawn.result()


def _render(draw: Callable[[], Any], kind: str, dpi: float, points: float) -> bytes:
    import matplotlib as mpl
    from matplotlib.font_manager import get_font_names

    settings: dict[Any, Any] = {
        "svg.fonttype": "none",  # text, not outlines
        "pdf.fonttype": 42,
        "font.size": points,
        "font.family": [
            "DejaVu Sans",
            *sorted({*_OTHER_FONTS} & {*get_font_names()}),
            "sans-serif",
        ],
        "text.usetex": False,
    }
    buffer = io.BytesIO()
    with mpl.rc_context(settings):
        draw().savefig(buffer, format=kind, dpi=dpi, metadata=_METADATA[kind])
    return buffer.getvalue()


def _figure(charts: Sequence[Chart], caption: str, size: tuple[float, float], small: float) -> Any:
    from matplotlib.figure import Figure

    width, height = (each / _CM_PER_INCH for each in size)
    figure = Figure(figsize=(width, height), layout="constrained")
    lines = textwrap.wrap(caption, int(width * 72 / (_EM * small)))
    figure.supxlabel(as_mathtext("\n".join(lines)), x=0.01, ha="left", color=_QUIET, size=small)
    panels: Any = figure.subfigures()
    rows, columns = arrangement(charts)
    grid = panels.subplots(rows, columns, squeeze=False)
    for chart, axes in zip(charts, grid.flat, strict=True):
        axes.set_title(
            as_mathtext(chart.title), loc="left", color=_INK, weight="bold", size="medium"
        )
        axes.tick_params(colors=_QUIET, length=0)
        axes.spines[:].set_visible(False)
        if isinstance(chart, HeatMap):
            _draw_heat_map(axes, chart)
        else:
            _draw_lines(axes, chart, alone=len(charts) == 1)
            if chart.shared_heights and not axes.get_subplotspec().is_first_col():
                axes.set_ylabel("")
    entries = {
        label: handle
        for axes in grid.flat
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        beside = columns == 1 and size[0] > _WIDEST_COLUMN
        longest = max(len(re.sub(r"\\mathrm|[${}_]", "", label)) for label in entries)
        widest = small * (_EM * longest + 4) / 72
        panels.legend(
            list(entries.values()),
            list(entries),
            loc="outside right center" if beside else "outside lower center",
            ncols=1 if beside else max(int(width / widest), 1),
            frameon=False,
            fontsize=small,
        )
    return figure


def _draw_lines(axes: Any, chart: LineChart, alone: bool) -> None:
    for series in chart.series:
        _draw_series(axes, chart, series)
    for series in chart.references:
        axes.axhline(series.points[0].y, lw=1.2, **_line_options(series))
    for mark in chart.edge_marks:
        _draw_edge_mark(axes, mark)
    for label, x in chart.marks:
        axes.axvline(x, color=_QUIET, ls="--", lw=1, label=label)
    if best := chart.best:
        label = (
            f"Best: {best.y:.3f} at {chart.x_label.split()[-1]} = {best.x:g}" if alone else "Best"
        )
        axes.plot(best.x, best.y, "o", ms=11, mfc="none", mec=_INK, label=as_mathtext(label))
    axes.set(xlabel=as_mathtext(chart.x_label), ylabel=as_mathtext(chart.y_label))
    axes.set(ylim=chart.y_range, axisbelow=True)
    if chart.log_x:
        axes.set_xscale("log")
        axes.set_xticks(chart.log_ticks, chart.log_ticks)
        axes.minorticks_off()
    elif chart.ticks:
        axes.set_xticks(range(len(chart.ticks)), chart.ticks)
    elif chart.x_label == RANK_AXIS:
        axes.locator_params("x", integer=True)
    if chart.zoom:  # last, since ticks widen the axis
        axes.set_xlim(chart.zoom.x)
    axes.grid(color=_GRID)


def _draw_edge_mark(axes: Any, mark: EdgeMark) -> None:
    from matplotlib import rcParams

    size = _SMALLEST * rcParams["font.size"]
    inwards = 1 + 1.25 * size * mark.row
    axes.annotate(
        as_mathtext(mark.text),
        xy=(1, int(mark.above)),
        xycoords="axes fraction",
        xytext=(-2, -inwards if mark.above else inwards),
        textcoords="offset points",
        ha="right",
        va="top" if mark.above else "bottom",
        color=mark.colour,
        size=size,
        in_layout=False,
    )


def _line_options(series: Series) -> dict[str, object]:
    colour, _, dashes = series.style
    return {
        "color": colour,
        "ls": _DASHES[dashes % len(_DASHES)],
        "label": as_mathtext(series.label),
    }


def _draw_series(axes: Any, chart: LineChart, series: Series) -> None:
    x, y, low, high = zip(*((p.x, p.y, p.low, p.high) for p in series.points), strict=True)
    colour, marker = series.style.colour, _MARKERS[series.style.marker % len(_MARKERS)]
    shown = marker if len(x) <= _MOST_MARKED_POINTS else None
    axes.plot(x, y, marker=shown, ms=4, lw=1.4, **_line_options(series))
    if chart.error_bars:
        axes.vlines(x, low, high, color=colour, lw=1, alpha=0.6)
        axes.plot(x + x, low + high, "_", color=colour, alpha=0.6)
    elif len(chart.series) <= _MOST_BANDS or chart.best in series.points:
        axes.fill_between(x, low, high, color=colour, alpha=0.13, lw=0)


def _draw_heat_map(axes: Any, chart: HeatMap) -> None:
    if not chart.cells:
        return
    image = axes.imshow(chart.values(), aspect="auto", cmap="viridis", interpolation="none")
    image.set_clim(chart.colour_range)
    axes.figure.colorbar(image, ax=axes, label=as_mathtext(chart.measure)).outline.set_visible(
        False
    )
    step = -(-len(chart.ranks) // _MOST_LABELLED_COLUMNS)
    axes.set_xticks(range(0, len(chart.ranks), step), chart.ranks[::step])
    axes.set_yticks(range(len(chart.rows)), map(as_mathtext, chart.rows))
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

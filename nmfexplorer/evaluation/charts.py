"""What charts show, for the window and for files to draw alike."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.styles import Style, level_style, method_style, rank_style
from nmfexplorer.factorisation.settings import SOLVER
from nmfexplorer.runtime.arrays import Array

MEASURES = {
    "e_ns": "Normalised score E_ns",
    "precision": "Precision",
    "recall": "Recall",
    "keyword_f1": "Per-keyword F1",
    "mean_average_precision": "Mean average precision",
}
RANK_AXIS, SPARSENESS_AXIS = "Rank r", "Sparseness S_w"
_MOST_RANKS_AS_CURVES = 8
FEWEST_SPLITS_FOR_A_BAND = 3  # with two, the interval is 13 standard errors each way
_NEAR = 0.25  # of the spread of the curves; a level line further from them is off the axis
_LEAST_SPREAD = 0.02
_ROOM_FOR_A_MARK = 0.06  # of the axis


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    result: Result | None = None


@dataclass(frozen=True)
class Series:
    label: str
    points: tuple[Point, ...]
    style: Style

    @classmethod
    def of(cls, label: str, x: Iterable[float], y: Iterable[float], style: Style) -> "Series":
        """Build a series from plain numbers, without a spread."""
        return cls(label, tuple(Point(a, b, b, b) for a, b in zip(x, y, strict=True)), style)


class Zoom(NamedTuple):
    """The ends of both axes, as the user chose them."""

    x: tuple[float, float]
    y: tuple[float, float]


class EdgeMark(NamedTuple):
    """The text that stands at an end of the y axis for a level line beyond it."""

    text: str
    colour: str
    above: bool
    row: int  # counted from the edge


@dataclass(frozen=True)
class LineChart:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    references: tuple[Series, ...] = ()  # one point each, drawn as a level line
    best: Point | None = None
    error_bars: bool = False  # how `low` and `high` are drawn; otherwise as a band
    ticks: tuple[str, ...] = ()  # if given, x is a place among these evenly spaced labels
    log_x: bool = False
    marks: tuple[tuple[str, float], ...] = ()  # labelled places along x
    shared_heights: tuple[float, ...] = ()  # of other charts, which the y axis takes in too
    features: str = ""  # their name, where charts of several stand together
    zoom: Zoom | None = None

    @property
    def results(self) -> list[Result]:
        return [point.result for point in self.points if point.result]

    @property
    def points(self) -> list[Point]:
        return [point for line in self.series + self.references for point in line.points]

    @property
    def heights(self) -> list[float]:
        """The heights that the y axis takes in: the curves, their bars and the levels near them.

        Bands and far levels would flatten the curves. Each far level gets room for its mark.
        """
        points = [point for series in self.series for point in series.points]
        heights = [y for p in points for y in ((p.low, p.high) if self.error_bars else (p.y,))]
        levels = [level.points[0].y for level in self.references]
        if not heights:
            return levels
        reach = _NEAR * max(max(heights) - min(heights), _LEAST_SPREAD)
        floor, ceiling = min(heights) - reach, max(heights) + reach
        heights += [y for y in levels if floor <= y <= ceiling]
        low, high = min(heights), max(heights)
        room = _ROOM_FOR_A_MARK * max(high - low, _LEAST_SPREAD)
        below, above = sum(y < floor for y in levels), sum(y > ceiling for y in levels)
        return [*heights, low - room * below, high + room * above]

    @property
    def log_ticks(self) -> list[int]:
        """The ticks 1, 2, 5, 10 and so on, as far as the curves go."""
        across = [point.x for series in self.series for point in series.points] or [1]
        steps = (digit * 10**power for power in range(6) for digit in (1, 2, 5))
        inside = [step for step in steps if min(across) <= step <= max(across)]
        return inside if len(inside) > 1 else sorted({int(min(across)), int(max(across))})

    @property
    def y_range(self) -> tuple[float, float]:
        if self.zoom:
            return self.zoom.y
        heights = [*self.heights, *self.shared_heights]
        low, high = min(heights, default=0.0), max(heights, default=1.0)
        room = max((high - low) / 16, 0.002)
        return low - room, high + room

    @property
    def edge_marks(self) -> list[EdgeMark]:
        """A mark for each level line that is off the axis, with the furthest at the very edge."""
        bottom, top = self.y_range
        rising = sorted(self.references, key=lambda level: level.points[0].y)
        below = [level for level in rising if level.points[0].y < bottom]
        above = [level for level in reversed(rising) if level.points[0].y > top]
        return [
            EdgeMark(f"{arrow} {each.label}: {each.points[0].y:.3f}", each.style.colour, up, row)
            for arrow, up, levels in (("↓", False, below), ("↑", True, above))
            for row, each in enumerate(levels)
        ]

    def without(self, labels: Collection[str]) -> "LineChart":
        """Return the chart without some lines. No other point inherits the ring of the best."""
        series = tuple(each for each in self.series if each.label not in labels)
        references = tuple(each for each in self.references if each.label not in labels)
        best = self.best if any(self.best in each.points for each in series) else None
        return replace(self, series=series, references=references, best=best)


@dataclass(frozen=True, eq=False)
class HeatMap:
    title: str
    measure: str
    ranks: tuple[int, ...]
    rows: tuple[str, ...]
    cells: dict[tuple[int, int], Point]  # by (row, column); missing until scored
    best: tuple[int, int] | None
    shared_heights: tuple[float, ...] = ()
    features: str = ""

    @property
    def results(self) -> list[Result]:
        return [point.result for point in self.cells.values() if point.result]

    @property
    def heights(self) -> list[float]:
        return [point.y for point in self.cells.values()]

    @property
    def colour_range(self) -> tuple[float, float]:
        heights = [*self.heights, *self.shared_heights] or [0.0]
        return min(heights), max(*heights, min(heights) + 1e-6)

    def values(self) -> Array:
        """Return the scores as rows × ranks, masked where there is none."""
        values = np.ma.masked_all((len(self.rows), len(self.ranks)))
        for place, point in self.cells.items():
            values[place] = point.y
        return values


Chart = LineChart | HeatMap


def curve_label(settings: AnnotationSettings) -> str:
    """Name all that a grid varies but the rank."""
    constraints = [
        f"{name} = {value:g}"
        for name, value in (("S_w", settings.sparseness), ("S_h", settings.sparseness_h))
        if value is not None
    ]
    return ", ".join(constraints) or settings.part.title


def point_label(settings: AnnotationSettings) -> str:
    label = curve_label(settings)
    if settings.sparseness is not None or settings.sparseness_h is not None:
        label = f"{settings.part.title}, {label}"
    return f"{label}, r = {settings.rank}" if settings.rank else label


def rank_chart(results: Iterable[Result], decision: Decision, measure: str = "e_ns") -> LineChart:
    """Return a curve over r for each sparseness, with 95% confidence bands (Figures 2 to 4)."""
    curves, levels = _curves([r for r in results if r.decision == decision], measure)
    return LineChart(str(decision), RANK_AXIS, MEASURES[measure], curves, levels, _best(curves))


def sparseness_chart(
    results: Iterable[Result], decision: Decision, measure: str = "e_ns"
) -> LineChart:
    """Return a curve over S_w for each of a few ranks.

    A method without S_w is level, at its best rank.
    """
    chart = rank_chart(results, decision, measure)
    levels = []
    lines: dict[int, list[Point]] = defaultdict(list)
    for curve in chart.series:
        for point in curve.points:
            assert point.result
            settings = point.result.settings
            if settings.sparseness is not None:
                lines[int(point.x)].append(replace(point, x=settings.sparseness))
        if settings.sparseness is None:
            top = max(curve.points, key=lambda point: point.y)
            levels.append(Series(f"{curve.label} at its best r", (top,), curve.style))
    curves = [Series(f"r = {r}", _by_x(lines[r]), rank_style(r)) for r in sorted(lines)]
    best, step = _best(curves), -(-len(curves) // _MOST_RANKS_AS_CURVES)
    few = tuple(c for n, c in enumerate(curves) if n % step == 0 or best in c.points)
    references = (*levels, *chart.references)
    return LineChart(chart.title, SPARSENESS_AXIS, chart.y_label, few, references, best)


def learning_chart(results: Sequence[Result], measure: str = "e_ns") -> LineChart:
    """Return a curve over the number of training photos for each method, closed or open."""
    sizes = sorted({r.train_size for r in results}, key=lambda size: (size is None, size))
    lines: dict[tuple[str, Style], list[Point]] = defaultdict(list)
    for result in results:
        label = result.settings.part.title + ", open" * result.open_vocabulary
        style = method_style(result.settings)._replace(dashes=int(result.open_vocabulary))
        point = replace(_over_rank(result, measure), x=sizes.index(result.train_size))
        lines[label, style].append(point)
    curves = tuple(Series(label, _by_x(points), style) for (label, style), points in lines.items())
    title = ", ".join(dict.fromkeys(str(result.decision) for result in results))
    ticks = tuple("All" if size is None else f"{size:,}" for size in sizes)
    return LineChart(title, "Tagged photos", MEASURES[measure], curves, ticks=ticks)


def decisions_chart(results: Iterable[Result], title: str) -> LineChart:
    """Return one method's curve over r for each decision (Figure 5)."""
    lines: dict[tuple[Decision, Style], list[Point]] = defaultdict(list)
    for result in results:
        lines[result.decision, method_style(result.settings)].append(_over_rank(result, "e_ns"))
    curves = _told_apart(Series(str(d), _by_x(found), style) for (d, style), found in lines.items())
    return LineChart(title, RANK_AXIS, MEASURES["e_ns"], curves, best=_best(curves))


def heat_map(results: Iterable[Result], decision: Decision, measure: str = "e_ns") -> HeatMap:
    chart = rank_chart(results, decision, measure)
    ranks = sorted({int(point.x) for curve in chart.series for point in curve.points})
    columns = {rank: column for column, rank in enumerate(ranks)}
    cells = {
        (row, columns[int(point.x)]): point
        for row, curve in enumerate(chart.series)
        for point in curve.points
    }
    best = next((place for place, point in cells.items() if point is chart.best), None)
    rows = tuple(curve.label for curve in chart.series)
    return HeatMap(chart.title, chart.y_label, tuple(ranks), rows, cells, best)


def precision_recall_chart(lines: Mapping[str, Sequence[Result]]) -> LineChart:
    """Return a line through each method's decisions (Figure 6).

    Bars span the precision of all splits.
    """
    series = _told_apart(
        Series(label, _by_x(map(_over_recall, found)), method_style(found[0].settings))
        for label, found in lines.items()
    )
    return LineChart("Precision and recall", "Recall", "Precision", series, error_bars=True)


def on_one_scale(charts: Sequence[Chart]) -> list[Chart]:
    """Give the same panel of each kind of features one y axis or colour bar.

    Panels of different M keep their own, since M moves the scores more than anything in a panel.
    """
    panels = len(charts) // max(len({chart.features for chart in charts}), 1)
    scaled = []
    for number, chart in enumerate(charts):
        heights = [y for other in charts[number % panels :: panels] for y in other.heights]
        ends = (min(heights), max(heights)) if heights else ()
        scaled.append(replace(chart, shared_heights=ends))
    return scaled


def arrangement(charts: Sequence[Chart]) -> tuple[int, int]:
    """Return rows and columns: a row for each kind of features, unless each has one chart."""
    rows = len({chart.features for chart in charts})
    return (1, len(charts)) if rows in (0, len(charts)) else (rows, len(charts) // rows)


def legend_of(charts: Iterable[Chart]) -> tuple[list[Series], list[Series]]:
    """Return the curves and the level lines of several charts, each once."""
    lines = [chart for chart in charts if isinstance(chart, LineChart)]
    curves = {each.label: each for chart in lines for each in chart.series if each.label}
    levels = {each.label: each for chart in lines for each in chart.references}
    return list(curves.values()), list(levels.values())


def cautions(results: Sequence[Result], decision: Decision, measure: str = "e_ns") -> list[str]:
    """Return why a grid's best point may not be the peak, or not worth having.

    Each follows "It is".
    """
    chart = rank_chart(results, decision, measure)
    if not ((best := chart.best) and best.result):
        return []
    rivals = [p.result.settings for curve in chart.series for p in curve.points if p.result]
    found = []
    for symbol, name in (("r", "rank"), ("S_w", "sparseness"), ("S_h", "sparseness_h")):
        tried = {getattr(each, name) for each in rivals} - {None}
        if len(tried) > 1 and (value := getattr(best.result.settings, name)) in (
            min(tried),
            max(tried),
        ):
            end = "highest" if value == max(tried) else "lowest"
            found.append(f"on the grid's edge ({end} {symbol})")
    above = (level.points[0].result for level in chart.references if level.points[0].y > best.y)
    lines = [each.settings.part.title for each in above if each]
    return found + [f"below the {' and '.join(lines)} line{'s' * (len(lines) > 1)}"] * bool(lines)


def best_of_each_method(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Return the results of each method's setting with the highest E_ns over all decisions."""
    methods: dict[str, dict[AnnotationSettings, list[Result]]] = defaultdict(dict)
    for result in results:
        methods[result.settings.method].setdefault(result.settings, []).append(result)
    winners = (
        max(points.values(), key=lambda found: np.mean([result.mean.e_ns for result in found]))
        for points in methods.values()
    )
    return {point_label(found[0].settings): found for found in winners}


def _curves(
    results: Sequence[Result], measure: str
) -> tuple[tuple[Series, ...], tuple[Series, ...]]:
    """Return the curves, and the level lines of methods that were not swept over a rank."""
    lines: dict[AnnotationSettings, list[Point]] = defaultdict(list)
    for result in results:
        lines[result.settings.using(rank=None)].append(_over_rank(result, measure))
    curves: list[Series] = []
    levels: list[Series] = []
    for settings, points in lines.items():
        factorises = settings.part.reads(SOLVER)
        if len(points) > 1 or factorises:
            curves.append(Series(curve_label(settings), _by_x(points), method_style(settings)))
        else:
            (point,), style = points, level_style(settings)
            assert point.result
            levels.append(Series(point_label(point.result.settings), (point,), style))
    return _told_apart(curves), tuple(levels)


def _told_apart(series: Iterable[Series]) -> tuple[Series, ...]:
    """Give each variant of a method its own marker and dashes, since they share a colour."""
    seen: Counter[Style] = Counter()
    distinct = []
    for each in series:
        colour, marker, dashes = style = each.style
        distinct.append(
            replace(each, style=Style(colour, marker + seen[style], dashes + seen[style]))
        )
        seen[style] += 1
    return tuple(distinct)


def _over_rank(result: Result, measure: str) -> Point:
    mean = getattr(result.mean, measure)
    margin = result.margin(measure) if len(result.splits) >= FEWEST_SPLITS_FOR_A_BAND else 0
    return Point(result.settings.rank or 0, mean, mean - margin, mean + margin, result)


def _over_recall(result: Result) -> Point:
    precisions = result.values("precision")
    mean = result.mean
    return Point(mean.recall, mean.precision, precisions.min(), precisions.max(), result)


def _by_x(points: Iterable[Point]) -> tuple[Point, ...]:
    return tuple(sorted(points, key=lambda point: point.x))


def _best(curves: Sequence[Series]) -> Point | None:
    return max((p for curve in curves for p in curve.points), key=lambda p: p.y, default=None)

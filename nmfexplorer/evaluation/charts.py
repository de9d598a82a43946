"""What the charts of a sweep show, for the window and for files to draw alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.factorisation.settings import SOLVER
from nmfexplorer.runtime.arrays import Array

MEASURES = {
    "e_ns": "Normalised score E_ns",
    "precision": "Precision",
    "recall": "Recall",
    "keyword_f1": "Per-keyword F1",
    "mean_average_precision": "Mean average precision",
}
RANK_AXIS = "Rank r"
_FEWEST_SPLITS_FOR_A_BAND = 3  # with two, the interval is 13 standard errors each way


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    result: Result


@dataclass(frozen=True)
class Series:
    label: str
    points: tuple[Point, ...]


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

    @property
    def results(self) -> list[Result]:
        return [point.result for point in self.points]

    @property
    def points(self) -> list[Point]:
        return [point for line in self.series + self.references for point in line.points]

    @property
    def y_range(self) -> tuple[float, float]:
        """Fits the lines and bars. Bands may run over, or a wide one would flatten the curves."""
        heights = [y for p in self.points for y in ((p.low, p.high) if self.error_bars else (p.y,))]
        low, high = min(heights, default=0.0), max(heights, default=1.0)
        room = max((high - low) / 8, 0.01)
        return low - room, high + room


@dataclass(frozen=True, eq=False)
class HeatMap:
    title: str
    measure: str
    ranks: tuple[int, ...]
    rows: tuple[str, ...]
    cells: dict[tuple[int, int], Point]  # by (row, column); missing until scored
    best: tuple[int, int] | None

    @property
    def results(self) -> list[Result]:
        return [point.result for point in self.cells.values()]

    def values(self) -> Array:
        """Rows × ranks, masked where there is no score."""
        values = np.ma.masked_all((len(self.rows), len(self.ranks)))
        for place, point in self.cells.items():
            values[place] = point.y
        return values


Chart = LineChart | HeatMap


def curve_label(settings: AnnotationSettings) -> str:
    """Names all that a grid varies but the rank."""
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
    """A curve over r for each sparseness, with 95% confidence bands (Figures 2 to 4)."""
    curves, levels = _curves([r for r in results if r.decision == decision], measure)
    return LineChart(str(decision), RANK_AXIS, MEASURES[measure], curves, levels, _best(curves))


def learning_chart(results: Sequence[Result], measure: str = "e_ns") -> LineChart:
    """A curve over the number of training photos for each method, closed or open."""
    sizes = sorted({r.train_size for r in results}, key=lambda size: (size is None, size))
    lines: dict[str, list[Point]] = defaultdict(list)
    for result in results:
        point = replace(_over_rank(result, measure), x=sizes.index(result.train_size))
        lines[result.settings.part.title + ", open" * result.open_vocabulary].append(point)
    curves = tuple(Series(label, _by_x(points)) for label, points in lines.items())
    title = ", ".join(dict.fromkeys(str(result.decision) for result in results))
    ticks = tuple("All" if size is None else f"{size:,}" for size in sizes)
    return LineChart(title, "Tagged photos", MEASURES[measure], curves, ticks=ticks)


def decisions_chart(results: Iterable[Result], title: str) -> LineChart:
    """One method's curve over r for each decision (Figure 5)."""
    lines: dict[Decision, list[Point]] = defaultdict(list)
    for result in results:
        lines[result.decision].append(_over_rank(result, "e_ns"))
    curves = tuple(Series(str(decision), _by_x(points)) for decision, points in lines.items())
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
    """A line through each method's decisions (Figure 6). Bars span the precision of all splits."""
    series = tuple(Series(label, _by_x(map(_over_recall, found))) for label, found in lines.items())
    return LineChart("Precision and recall", "Recall", "Precision", series, error_bars=True)


def best_of_each_method(results: Iterable[Result]) -> dict[str, list[Result]]:
    """The results of each method's setting with the highest E_ns over all decisions."""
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
    """The curves, and the level lines of methods that have no rank or were not swept over it."""
    lines: dict[AnnotationSettings, list[Point]] = defaultdict(list)
    for result in results:
        lines[result.settings.using(rank=None)].append(_over_rank(result, measure))
    curves, levels = [], []
    for settings, points in lines.items():
        factorises = settings.part.reads(SOLVER)
        if len(points) > 1 or factorises:
            curves.append(Series(curve_label(settings), _by_x(points)))
        else:
            levels.append(Series(point_label(points[0].result.settings), tuple(points)))
    return tuple(curves), tuple(levels)


def _over_rank(result: Result, measure: str) -> Point:
    mean = getattr(result.mean, measure)
    margin = result.margin(measure) if len(result.splits) >= _FEWEST_SPLITS_FOR_A_BAND else 0
    return Point(result.settings.rank or 0, mean, mean - margin, mean + margin, result)


def _over_recall(result: Result) -> Point:
    precisions = result.values("precision")
    mean = result.mean
    return Point(mean.recall, mean.precision, precisions.min(), precisions.max(), result)


def _by_x(points: Iterable[Point]) -> tuple[Point, ...]:
    return tuple(sorted(points, key=lambda point: point.x))


def _best(curves: Sequence[Series]) -> Point | None:
    return max((p for curve in curves for p in curve.points), key=lambda p: p.y, default=None)

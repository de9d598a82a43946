"""The scores of the method in use, against which the points of a sweep are judged."""

from dataclasses import dataclass, replace

from nmfexplorer.evaluation.charts import MEASURES, LineChart, Point, Series, point_label
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.styles import IN_USE, IN_USE_AT_ANOTHER_M


@dataclass(frozen=True)
class InUse:
    """The method's results on the sweep's splits: first as it is set, and then at other M.

    Both count, because more words raise E_ns: a weaker method at M = 3 may beat it as it is set.
    """

    results: tuple[Result, ...]

    def drawn_on(self, chart: LineChart, measure: str) -> LineChart:
        """Return the chart with a level line for the method as it is set, and at the chart's M."""
        as_set, *others = self.results
        title, drawn = as_set.settings.part.title, chart.results
        lines = [Series(f"In use: {title}", (_level(as_set, measure),), IN_USE)]
        lines += [
            Series(f"{title} at this M", (_level(other, measure),), IN_USE_AT_ANOTHER_M)
            for other in others
            if drawn and other.decision == drawn[0].decision and other not in drawn
        ]
        return replace(chart, references=(*lines, *chart.references))

    def better_than(self, point: Result, measure: str) -> Result | None:
        """Return the result that beats a point, as the method is set or else at the point's M."""
        as_set, *others = self.results
        rivals = [as_set, *(other for other in others if other.decision == point.decision)]
        score = getattr(point.mean, measure)
        return next((each for each in rivals if getattr(each.mean, measure) > score), None)

    def loss_from(self, point: Result, measure: str) -> str:
        """Say what would be lost by switching to a point, or return "" if nothing would."""
        if not (rival := self.better_than(point, measure)):
            return ""
        now, then = (getattr(each.mean, measure) for each in (rival, point))
        return (
            f"{MEASURES[measure]} is {then:.3f} with {_name(point)}, "
            f"against {now:.3f} with {_name(rival)}."
        )


def _level(result: Result, measure: str) -> Point:
    score = getattr(result.mean, measure)
    return Point(0, score, score, score, result)


def _name(result: Result) -> str:
    return f"{point_label(result.settings)} ({result.decision})"

"""The drop-downs that say how a sweep is drawn."""

from collections.abc import Sequence
from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.evaluation import charts
from nmfexplorer.gui.kit.widgets import DropDown, row
from nmfexplorer.session.values import Result

DECISIONS = tuple(Decision(neighbours=count) for count in (1, 2, 3))
_KINDS = {
    "curves": "Curves",
    "heat-map": "Heat map",
    "precision-recall": "Precision and recall",
    "learning-curve": "Learning curve",
}
_PANELS: dict[object, str] = {DECISIONS: "Neighbours M = 1, 2, 3"}
_PANELS |= {(decision,): str(decision) for decision in DECISIONS}
_SPREADS = {
    "curves": "The band is the 95% confidence interval of the best curve, or the one you point at.",
    "heat-map": "The star marks the best.",
    "precision-recall": "Each method at its best, for M = 1, 2, 3. Bars span all splits.",
    "learning-curve": "“All” is the whole training half. An open method is told every word's name.",
}


class ChartChoices(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.kind = DropDown(_KINDS, "How to draw the results.")
        self.neighbours = DropDown(_PANELS, "M is how many similar photos lend their keywords.")
        self.measure = DropDown(
            charts.MEASURES,
            "E_ns is the share of true keywords found, less the share of wrong ones given: "
            "1 is perfect and 0 is chance.",
        )
        for choice in (self.kind, self.neighbours, self.measure):
            choice.activated.connect(self._follow_choice)
        self.setLayout(row(self.kind, self.neighbours, self.measure))

    @property
    def state(self) -> tuple[str, tuple[Decision, ...], str]:
        decisions = cast(tuple[Decision, ...], self.neighbours.value)
        return str(self.kind.value), decisions, str(self.measure.value)

    @property
    def learning(self) -> bool:
        """Whether the chart is over the number of tagged photos, and not over the rank."""
        return self.kind.value == "learning-curve"

    @property
    def explanation(self) -> str:
        return _SPREADS[str(self.kind.value)]

    def charts_of(self, results: Sequence[Result]) -> list[charts.Chart]:
        kind, decisions, measure = self.state
        if self.learning:
            return [charts.learning_chart(results, measure)]
        if kind == "precision-recall":
            return [charts.precision_recall_chart(charts.best_of_each_method(results))]
        draw = charts.heat_map if kind == "heat-map" else charts.rank_chart
        return [draw(results, decision, measure) for decision in decisions]

    def best_of(self, results: Sequence[Result]) -> Result | None:
        _, decisions, measure = self.state
        bests = (charts.rank_chart(results, decision, measure).best for decision in decisions)
        best = max(filter(None, bests), key=lambda point: point.y, default=None)
        return best.result if best else None

    def _follow_choice(self) -> None:
        kind, decisions, _ = self.state
        if kind == "heat-map":  # there is room for one
            self.neighbours.set_value(decisions[:1])
        for choice in (self.neighbours, self.measure):
            choice.setEnabled(kind != "precision-recall")
        self.neighbours.setVisible(not self.learning)
        self.changed.emit()

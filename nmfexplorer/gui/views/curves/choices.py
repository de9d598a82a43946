"""The controls that say how a sweep is drawn."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.evaluation import charts
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.factorisation.settings import SOLVER
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.gui.kit.widgets import DropDown, row, tooltip
from nmfexplorer.gui.views.curves.in_use import InUse

#: The results of a sweep with each kind of features, the chosen one first.
Swept = Mapping[FeatureSettings, Sequence[Result]]

DECISIONS = tuple(Decision(neighbours=count) for count in (1, 2, 3))
_KINDS = {
    "curves": "Over the rank r",
    "sparseness": "Over sparseness S_w",
    "heat-map": "Heat map",
    "precision-recall": "Precision and recall",
    "learning-curve": "Learning curve",
}
_PANELS: dict[object, str] = {DECISIONS: "M = 1, 2, 3"}
_PANELS |= {(decision,): str(decision) for decision in DECISIONS}
_BAND = "The band is the 95% confidence interval of the best curve, or the one you point at."
_NO_BAND = "That is too few for a confidence band."
_SPREADS = {
    "curves": _BAND,
    "sparseness": _BAND,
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
            "E_ns is the share of true keywords found, less the share of wrong ones given. "
            "1 is perfect. Chance is the line marked Random, which rises with M.",
        ).compact(16)
        self.log = QCheckBox("Log r")
        self.log.setToolTip(tooltip("Give each doubling of the rank the same width."))
        for choice in (self.kind, self.neighbours, self.measure):
            choice.activated.connect(self._follow_choice)
        self.log.clicked.connect(self._follow_choice)
        self.setLayout(row(self.kind, self.neighbours, self.measure, self.log))

    @property
    def state(self) -> tuple[str, tuple[Decision, ...], str, bool]:
        decisions = cast(tuple[Decision, ...], self.neighbours.value)
        return str(self.kind.value), decisions, str(self.measure.value), self.log.isChecked()

    @property
    def learning(self) -> bool:
        """Whether the chart is over the number of tagged photos, and not over the rank."""
        return self.kind.value == "learning-curve"

    def explanation(self, splits: int) -> str:
        text = _SPREADS[str(self.kind.value)]
        return _NO_BAND if text is _BAND and splits < charts.FEWEST_SPLITS_FOR_A_BAND else text

    def charts_of(self, swept: Swept, in_use: InUse | None) -> list[charts.Chart]:
        kind, _, measure, _ = self.state
        drawn = []
        for number, (features, results) in enumerate(swept.items()):
            # The method in use was scored with the chosen features, which come first.
            levelled = number == 0 and kind in ("curves", "sparseness")
            for chart in self._charts_of(results):
                if in_use and levelled and isinstance(chart, charts.LineChart):
                    chart = in_use.drawn_on(chart, measure)
                if len(swept) > 1:
                    title = f"{features.title}, {chart.title}"
                    chart = replace(chart, title=title, features=features.features)
                drawn.append(chart)
        return drawn

    def cautions_about(self, swept: Swept) -> list[str]:
        """Return the doubts about the best points. Those on the same panels share a sentence."""
        kind, decisions, measure, _ = self.state
        if self.learning or kind == "precision-recall":
            return []
        panels = defaultdict(list)
        for features, results in swept.items():
            if kind == "sparseness":  # there a method without S_w is a level line, not a rival
                results = [
                    r
                    for r in results
                    if r.settings.sparseness is not None or not r.settings.part.reads(SOLVER)
                ]
            for decision in decisions:
                for doubt in charts.cautions(results, decision, measure):
                    panels[doubt].append((features, decision))
        doubts, total = defaultdict(list), len(swept) * len(decisions)
        for doubt, found in panels.items():
            if len(found) == total:
                where = "In every panel the" if total > 1 else "The"
            elif len(swept) > 1:
                where = f"In {len(found)} of {total} panels the"
            else:
                where = f"At M = {', '.join(str(each.neighbours) for _, each in found)} the"
            doubts[where].append(doubt)
        return [f"{where} best point is {' and '.join(each)}." for where, each in doubts.items()]

    def best_of(self, results: Sequence[Result]) -> Result | None:
        kind, decisions, measure, _ = self.state
        draw = charts.sparseness_chart if kind == "sparseness" else charts.rank_chart
        bests = (draw(results, decision, measure).best for decision in decisions)
        best = max(filter(None, bests), key=lambda point: point.y, default=None)
        return best.result if best else None

    def _charts_of(self, results: Sequence[Result]) -> Sequence[charts.Chart]:
        kind, decisions, measure, log = self.state
        if self.learning:
            return [charts.learning_chart(results, measure)]
        if kind == "precision-recall":
            return [charts.precision_recall_chart(charts.best_of_each_method(results))]
        if kind == "curves":
            return [replace(charts.rank_chart(results, d, measure), log_x=log) for d in decisions]
        draw = charts.heat_map if kind == "heat-map" else charts.sparseness_chart
        return [draw(results, decision, measure) for decision in decisions]

    def _follow_choice(self) -> None:
        kind, decisions, *_ = self.state
        if kind == "heat-map":  # there is room for one
            self.neighbours.set_value(decisions[:1])
        for choice in (self.neighbours, self.measure):
            choice.setEnabled(kind != "precision-recall")
        self.neighbours.setVisible(not self.learning)
        self.log.setVisible(kind == "curves")
        self.changed.emit()

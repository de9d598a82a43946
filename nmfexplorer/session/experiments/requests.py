"""The requests that are offered as `results.experiments`."""

from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.evaluation.grid import SweepGrid
from nmfexplorer.evaluation.learning import DEFAULT_METHODS, curve_decision
from nmfexplorer.evaluation.splits import SplitPositions
from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.papers.model import Protocol, Report
from nmfexplorer.project.settings import Settings
from nmfexplorer.session.experiments import comparison, evaluation
from nmfexplorer.session.experiments.comparison import BasesComparison, KeywordsComparison
from nmfexplorer.session.experiments.evaluation import ScoredStudy, SplitPredictions
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.stages import Request
from nmfexplorer.session.state import SessionState


class ExperimentRequests(SessionState):
    """Requests for scoring methods and comparing runs."""

    def splits(self) -> Request[tuple[SplitPositions, ...]]:
        return Request(
            evaluation.splits_of, self.workspace.whole, self._inputs(), self.settings.splits
        )

    def split_predictions(
        self, split: int, others: Sequence[str] = ()
    ) -> Request[list[SplitPredictions]]:
        """Predict one split with the chosen method, and then with each of the `others`."""
        settings, predict = self.settings, evaluation.split_predictions
        others = [name for name in dict.fromkeys(others) if name != settings.annotation.method]
        methods = [self._inputs(), *map(self._inputs, others)]
        return Request(
            predict, self.workspace.whole, methods, settings.decision, settings.splits, split
        )

    def caveats(self, shown: SplitPredictions) -> Request[list[str]]:
        """Say why the chosen method's score on one split may flatter it, if it may."""
        inputs = self.workspace.whole, self._inputs(), self.settings.splits
        return Request(evaluation.caveats, *inputs, shown)

    def evaluation(
        self, neighbours: Sequence[int] = (), only: int | None = None, scheduler: str | None = None
    ) -> Request[ScoredStudy]:
        """Score the method over all the splits, or `only` the one with that number, from 1."""
        decision, splits = self.settings.decision, self.settings.splits
        inputs = self.workspace.whole, self._inputs(), decision, splits
        return Request(evaluation.evaluate, *inputs, neighbours, only, scheduler)

    def sweep(
        self,
        grid: SweepGrid,
        decisions: Sequence[Decision],
        scheduler: str | None = None,
        folder: Path | None = None,
    ) -> Request[Sweep]:
        """Score a grid of settings. With a `folder`, write the tables and charts there."""
        inputs, splits = self._unranked((grid.methods + grid.references)[0]), self.settings.splits
        output = (self.guard, folder) if folder else None
        return Request(
            evaluation.sweep_grid,
            self.workspace.whole,
            inputs,
            splits,
            grid,
            decisions,
            scheduler,
            output,
        )

    def method_in_use(self, others: Sequence[Decision]) -> Request[Sweep]:
        """Score the chosen method as a sweep would: as it is set, and then with the `others`."""
        decisions, splits = (self.settings.decision, *others), self.settings.splits
        return Request(
            evaluation.sweep_point, self.workspace.whole, self._inputs(), splits, decisions
        )

    def learning_curve(
        self,
        methods: Sequence[str] = DEFAULT_METHODS,
        sizes: Sequence[int] | None = None,
        scheduler: str | None = None,
    ) -> Request[Sweep]:
        inputs, splits = self._unranked(methods[0]), self.settings.splits
        run, decision = evaluation.learning_curve, curve_decision(self.settings.decision)
        return Request(
            run, self.workspace.whole, inputs, splits, methods, sizes, decision, scheduler
        )

    def compare_bases(self, first: Settings, second: Settings) -> Request[BasesComparison]:
        return Request(comparison.compare_bases, self.workspace.whole, first, second)

    def compare_keywords(self, first: Settings, second: Settings) -> Request[KeywordsComparison]:
        return Request(
            comparison.compare_keywords, self.workspace.whole, first, second, self.labelling
        )

    def score_runs(self, runs: Sequence[Settings]) -> Request[None]:
        return Request(comparison.score_runs, self.workspace.whole, runs, self.labelling)

    def keywords_keys(self) -> Request[dict[int, str]]:
        counts = frozenset(run.settings.labels.min_count for run in self.project.runs)
        return Request(comparison.keywords_keys, self.workspace.whole, self.labelling, counts)

    def reproduce(
        self, paper: str, protocol: Protocol, folder: Path
    ) -> Request[tuple[Report, Path]]:
        run = evaluation.reproduce_paper
        return Request(
            run, self.workspace.whole, self.labelling, paper, protocol, self.guard, folder
        )

    def _unranked(self, method: str) -> AnnotationInputs:
        """Return the inputs without what a sweep varies, so that sliders do not restart it."""
        varied = dict.fromkeys(("rank", "sparseness", "sparseness_h"))
        return self._inputs()._replace(
            settings=self.settings.annotation.using(method=method, **varied)
        )

    def _inputs(self, method: str | None = None) -> AnnotationInputs:
        return AnnotationInputs.of(self.settings, self.labelling, method)

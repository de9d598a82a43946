"""Scoring many settings on shared splits, coarse to fine, picking up where a run stopped."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

from nmfexplorer.annotation.scores import Scores
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.cells import (
    Cell,
    Failure,
    Outcome,
    Store,
    load_scores,
    run_cell,
    save_scores,
)
from nmfexplorer.evaluation.cluster import run_on_cluster
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.grid import refinement_levels
from nmfexplorer.evaluation.study import Study
from nmfexplorer.factorisation.sharing import shared_stages
from nmfexplorer.runtime.pool import job_count, parallel_map
from nmfexplorer.runtime.progress import Progress

_CELLS_TIMED = 7


@dataclass(frozen=True)
class Sweep:
    """A sweep so far. Each result covers the splits on which its point has been scored."""

    results: tuple[Result, ...]  # in the order of the points, then of the decisions
    failures: tuple[Failure, ...]
    done: int  # cells
    total: int


class _SweepState:
    """The cells of a sweep, and the scores of those that are finished."""

    def __init__(
        self, study: Study, points: Sequence[AnnotationSettings], decisions: Sequence[Decision]
    ) -> None:
        self._study = study
        self._decisions = {
            point: tuple(dict.fromkeys(decision.spelled_out(point) for decision in decisions))
            for point in map(study.resolve, points)
        }
        self._scores: dict[AnnotationSettings, dict[int, list[Scores]]] = {
            point: {} for point in self._decisions
        }
        self._results: dict[AnnotationSettings, list[Result]] = {p: [] for p in self._decisions}
        self._changed: set[AnnotationSettings] = set()
        self._failures: list[Failure] = []
        levels = refinement_levels([point.rank for point in self._decisions if point.rank])
        coarse_first = sorted(self._decisions, key=lambda point: levels.get(point.rank or 0, 0))
        # Every curve has its whole shape after the first split; the others only steady it.
        self.cells = [
            Cell(point, split, self._decisions[point])
            for split in range(len(study.splits))
            for point in coarse_first
        ]

    def add(self, cell: Cell, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self._failures.append(outcome)
        else:
            self._scores[cell.settings][cell.split] = outcome
            self._changed.add(cell.settings)

    def add_stored(self, store: Store, study: Study, progress: Progress) -> list[Cell]:
        """Take in the stored cells, and return those that the store does not have."""
        missing = []
        for cell in self.cells:
            progress.check()
            if (scores := load_scores(store, study, cell)) is None:
                missing.append(cell)
            else:
                self.add(cell, scores)
        return missing

    def snapshot(self) -> Sweep:
        while self._changed:
            point = self._changed.pop()
            by_split = [scores for _, scores in sorted(self._scores[point].items())]
            self._results[point] = [
                Result.of(self._study, point, decision, (scores[index] for scores in by_split))
                for index, decision in enumerate(self._decisions[point])
            ]
        results = tuple(result for results in self._results.values() for result in results)
        done = sum(map(len, self._scores.values()))
        return Sweep(results, tuple(self._failures), done, len(self.cells))


def sweep(
    study: Study,
    points: Sequence[AnnotationSettings],
    decisions: Sequence[Decision],
    store: Store,
    progress: Progress,
    scheduler: str | None = None,
) -> Sweep:
    """Score each point on each split, as `evaluate` would. Publishes a `Sweep` after every cell.

    Cells in `store` are not run again. A cell that fails is reported and left out, and is tried
    again next time. `scheduler` is the address of a Dask scheduler; without one, threads work.
    """
    state = _SweepState(study, points, decisions)
    missing = state.add_stored(store, study, progress)
    progress.publish(state.snapshot())
    if not missing:
        return state.snapshot()
    label = f"Scoring {len(missing):,} fit{'s' * (len(missing) > 1)}"
    if scheduler:
        outcomes = run_on_cluster(scheduler, study, missing, label, progress)
    else:
        outcomes = _run_locally(study, missing, label, progress)
    with closing(outcomes):
        for cell, outcome in outcomes:
            if isinstance(outcome, Failure):
                progress.warn(str(outcome))
            else:
                save_scores(store, study, cell, outcome)
            state.add(cell, outcome)
            progress.publish(state.snapshot())
    return state.snapshot()


def expected_seconds(
    study: Study,
    points: Sequence[AnnotationSettings],
    decisions: Sequence[Decision],
    store: Store,
    progress: Progress,
) -> float:
    """Estimate generously how long the rest of the sweep would take, by timing a few cells."""
    missing = _SweepState(study, points, decisions).add_stored(store, study, progress)
    missing.sort(key=lambda cell: (cell.settings.rank or 0, cell.split))
    count = min(_CELLS_TIMED, len(missing))
    if not count:
        return 0.0

    def timed(cell: Cell) -> float:
        began = time.perf_counter()
        run_cell(study, cell, progress.quiet())
        return time.perf_counter() - began

    sample = [missing[(2 * index + 1) * len(missing) // (2 * count)] for index in range(count)]
    seconds = sum(parallel_map(timed, sample, progress, "Timing a few fits"))
    return seconds / count * len(missing) / job_count()


def _run_locally(
    study: Study, cells: Sequence[Cell], label: str, progress: Progress
) -> Generator[tuple[Cell, Outcome], None, None]:
    with shared_stages.sharing():  # fits of one split begin alike; the numbers do not change
        yield from parallel_map(
            lambda cell: (cell, run_cell(study, cell, progress.quiet())), cells, progress, label
        )

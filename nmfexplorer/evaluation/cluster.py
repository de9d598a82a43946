"""Running cells on a Dask cluster. Workers are sent the counts and keywords, and no photos."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.cells import VERSION, Cell, Failure, Outcome, run_cell
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.study import Study
from nmfexplorer.runtime.cluster import WorkersDied, cluster_map
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

_CELLS_IN_FLIGHT = 2000


def run_on_cluster(
    address: str, study: Study, cells: Sequence[Cell], label: str, progress: Progress
) -> Generator[tuple[Cell, Outcome], None, None]:
    """Yield the cells of one study with their outcomes, as they finish."""
    with closing(_outcomes(address, [(study, cell) for cell in cells], label, progress)) as found:
        yield from ((cells[position], outcome) for position, outcome in found)


def run_in_order(
    address: str, jobs: Sequence[tuple[Study, Cell]], label: str, progress: Progress
) -> Iterator[Outcome]:
    """Yield the outcomes of cells of any studies, in the order of `jobs`."""
    early: dict[int, Outcome] = {}
    due = 0
    with closing(_outcomes(address, jobs, label, progress)) as found:
        for position, outcome in found:
            early[position] = outcome
            while due in early:
                yield early.pop(due)
                due += 1


def evaluate_on_cluster(
    address: str,
    study: Study,
    settings: AnnotationSettings,
    decisions: Sequence[Decision],
    progress: Progress,
) -> list[Result]:
    """Return the results of `evaluation.evaluate`, with each split fitted by a worker."""
    settings = study.resolve(settings)
    spelled = tuple(decision.spelled_out(settings) for decision in decisions)
    jobs = [(study, Cell(settings, split, spelled)) for split in range(len(study.splits))]
    by_split = []
    for outcome in run_in_order(address, jobs, "Scoring the splits", progress):
        if isinstance(outcome, Failure):
            raise InputError(str(outcome))
        by_split.append(outcome)
    return [
        Result.of(study, settings, decision, scores)
        for decision, scores in zip(spelled, zip(*by_split, strict=True), strict=True)
    ]


def _outcomes(
    address: str, jobs: Sequence[tuple[Study, Cell]], label: str, progress: Progress
) -> Generator[tuple[int, Outcome], None, None]:
    if not jobs:
        return
    # In one list, so that the arrays which the studies share travel once.
    studies = list(dict.fromkeys(study for study, _ in jobs))
    items = ((VERSION, studies.index(study), cell) for study, cell in jobs)
    results = cluster_map(
        address, _run, studies, items, progress, label, total=len(jobs), in_flight=_CELLS_IN_FLIGHT
    )
    with closing(results):
        for position, result in results:
            if isinstance(result, WorkersDied):
                result = Failure(jobs[position][1], result.reason)
            yield position, result


def _run(studies: list[Study], item: tuple[int, int, Cell]) -> Outcome:
    version, study, cell = item
    if version != VERSION:
        raise InputError("Its methods give other numbers. Install the same nmfexplorer everywhere.")
    return run_cell(studies[study], cell, Progress())

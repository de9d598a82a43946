"""Tang & Lewis 2008, Figures 2 to 5: E_ns over rank and sparseness."""

from collections.abc import Sequence

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation.charts import decisions_chart, heat_map, point_label, rank_chart
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.grid import DEFAULT_SPARSENESS, SweepGrid
from nmfexplorer.evaluation.sweep import expected_seconds
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.papers.claims import near_the_best
from nmfexplorer.papers.experiment import Experiment
from nmfexplorer.papers.model import Claim, Exhibit, Findings, Protocol

NEIGHBOURS = tuple(Decision(neighbours=count) for count in (1, 2, 3))
_PAPERS_RANKS = range(2, 201, 2)
_QUICK_SPLITS = 3


def papers_settings(method: str, protocol: Protocol) -> AnnotationSettings:
    """A method as in the paper, whose rank and sparseness are that method's defaults."""
    solver = protocol.solver
    if method == "nmfsc" and not SOLVERS[solver].accepts_sparseness:
        solver = "hoyer"  # the paper's own pairing
    return AnnotationSettings(method, weighting="none", solver=solver, seed=protocol.seed)


def announce_time(experiment: Experiment) -> None:
    points = _points(experiment)
    seconds = expected_seconds(
        experiment.study, points, NEIGHBOURS, experiment.store, experiment.progress
    )
    time = f"{seconds / 3600:.1f} hours" if seconds >= 5400 else f"{seconds / 60:.0f} minutes"
    fits = len(points) * len(experiment.study.splits)
    experiment.progress.warn(
        f"The full grid is {fits:,} fits. Expected time for those "
        f"still to do, on this machine: up to about {time if seconds >= 90 else 'a minute'}. "
        "Finished fits are kept, so you can stop and go on later."
    )


def curves(experiment: Experiment) -> Findings:
    if not experiment.protocol.full and experiment.protocol.repeats is None:
        experiment = experiment.with_splits(experiment.study.splits[:_QUICK_SPLITS])
    finished = experiment.sweep(_points(experiment), NEIGHBOURS)
    results = finished.results
    classic = [result for result in results if result.settings.method == "nmf"]
    splits = len(experiment.study.splits)
    note = f"Means over {splits} of the splits. A band is a 95% confidence interval."
    exhibits = [
        Exhibit(
            f"figure-{number}",
            f"Figure {number}. Sparse NMF, {decision}",
            note,
            rank_chart(results, decision),
        )
        for number, decision in enumerate(NEIGHBOURS, start=2)
    ]
    exhibits += [
        Exhibit("figure-5", "Figure 5. Classic NMF", note, decisions_chart(classic, "Classic NMF")),
        Exhibit(
            "heat-map",
            "Rank and sparseness at a glance",
            "Figure 2 again. The best point is chosen on the test photos, as in the paper.",
            heat_map(results, NEIGHBOURS[0]),
        ),
    ]
    claims = _peak(experiment, results, "nmfsc") + _peak(experiment, results, "nmf")
    return Findings(tuple(exhibits), claims, tuple(map(str, finished.failures)))


def _points(experiment: Experiment) -> list[AnnotationSettings]:
    protocol, largest = experiment.protocol, experiment.study.largest_rank
    ranks = protocol.ranks
    if ranks is None and protocol.full:
        ranks = tuple(rank for rank in _PAPERS_RANKS if rank <= largest)
    sparseness = protocol.sparseness or DEFAULT_SPARSENESS
    points = [papers_settings(method, protocol) for method in ("vsm", "lsi")]
    for method in ("nmf", "nmfsc"):
        grid = SweepGrid(ranks, sparseness, methods=(method,))
        points += grid.points(papers_settings(method, protocol), largest)
    return points


def _peak(experiment: Experiment, results: Sequence[Result], method: str) -> tuple[Claim, ...]:
    """The claim that the paper's setting is near the best, if the grid has that setting."""
    theirs = experiment.study.resolve(papers_settings(method, experiment.protocol))
    rivals = [r for r in results if r.settings.method == method and r.decision == NEIGHBOURS[0]]
    chosen = next((result for result in rivals if result.settings == theirs), None)
    if chosen is None:
        return ()
    best = max(rivals, key=lambda result: result.mean.e_ns)
    return (near_the_best(f"The curves peak near “{point_label(theirs)}” (M = 1).", chosen, best),)

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.evaluation.charts import best_of_each_method, cautions
from nmfexplorer.evaluation.grid import DEFAULT_RANKS
from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.project.settings import Settings
from nmfexplorer.session.experiments import sweep_lists


def _list(help: str, default: str) -> Any:
    return typer.Option(metavar="LIST", help=f"{help}  [default: {default}]", show_default=False)


_RANKS = ",".join(map(str, DEFAULT_RANKS))
_LISTED = ("method", "rank", "sparseness", "sparseness_h", "neighbours")
_OUT = "For sweep.csv and the charts. Run again with the same DIR to resume."
_SCHEDULER = "Send the fits to this Dask scheduler.  [default: this machine]"


@command(
    *options.READING,
    *options.for_settings("features", "annotation", "decision", "labels", "splits", but=_LISTED),
)
def run(
    call: Invocation,
    path: Source,
    out: Annotated[Path, typer.Option(metavar="DIR", help=_OUT)],
    methods: Annotated[
        str | None,
        typer.Option(
            "--method", metavar="LIST", help=f"Of {', '.join(ANNOTATORS)}.  [default: nmf,nmfsc]"
        ),
    ] = None,
    rank: Annotated[
        str | None, _list("Such as 10,40 or 2:200:2.", f"those of {_RANKS} that fit")
    ] = None,
    sparseness: Annotated[str | None, _list("S_w, for nmfsc.", "0.5:0.9:0.1")] = None,
    sparseness_h: Annotated[str | None, _list("S_h, for nmfsc.", "free")] = None,
    reference: Annotated[
        str | None, _list("Methods to draw as level lines, such as vsm,prior,random.", "none")
    ] = None,
    neighbours: Annotated[str | None, _list("The values of M.", "1,2,3")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help=_SCHEDULER)] = None,
) -> Output:
    """Draw curves over rank and sparseness. Finished fits are kept, so a run can resume."""
    progress = call.progress
    grid = sweep_lists.parse_grid(methods, reference, rank, sparseness, sparseness_h, progress)
    decisions = sweep_lists.parse_decisions(call.configure(Settings()).decision, neighbours)
    session = call.open(path)
    if methods is None and sparseness is None and sparseness_h is None:
        grid = grid.for_solver(session.settings.annotation.solver)
    finished = sweep_lists.completed(
        session.results.experiments.sweep(grid, decisions, scheduler, out)(progress)
    )
    document = {
        "settings": call.settings_used(session) | {"grid": asdict(grid)},
        "results": [result.row() for result in finished.results],
        "failures": [str(failure) for failure in finished.failures],
    }
    return Output(document, lambda: _show(finished, out))


def _show(finished: Sweep, out: Path) -> None:
    console.print_table(
        ("best of each method", "keywords by", "precision", "recall", "E_ns", "sd"),
        (
            (label, r.decision, r.mean.precision, r.mean.recall, r.mean.e_ns, r.std.e_ns)
            for label, results in best_of_each_method(finished.results).items()
            for r in results
        ),
    )
    for decision in dict.fromkeys(result.decision for result in finished.results):
        if doubts := cautions(finished.results, decision):
            console.say(f"{decision}: the best point is {' and '.join(doubts)}.")
    failed = f" ({len(finished.failures)} failed)" if finished.failures else ""
    console.say(f"\nWrote sweep.csv and the charts of {finished.done:,} fits{failed} to {out}")

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.evaluation.grid import parse_counts, parse_fractions
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.papers.model import PAPERS, Protocol, Report, ReportTable, paper_named
from nmfexplorer.project.settings import Settings

_SHARED = ("seed", "solver", "split")
_SPLIT = replace(options.setting("split"), default=Protocol.split)
_OUT = "For report.html, the tables and the charts. Run again with the same DIR to resume."
_FULL = "Tang & Lewis's whole grid: r = 2:200:2, five sparseness values, 100 splits. Takes hours."


def _option(metavar: str, help: str, default: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help}  [default: {default}]", show_default=False)


@command(*options.READING, options.setting("seed"), options.setting("solver"), _SPLIT)
def run(
    call: Invocation,
    paper: Annotated[str, typer.Argument(metavar="|".join(PAPERS), help="Which paper.")],
    path: Source,
    out: Annotated[Path, typer.Option(metavar="DIR", help=_OUT)],
    full: Annotated[bool, typer.Option("--full", help=_FULL)] = False,
    features: Annotated[str, _option("NAME", "Other features than the papers'.", "sift")] = "sift",
    terms: Annotated[int | None, _option("N", "Visual terms.", "3000; Table 1 2000")] = None,
    repeats: Annotated[int | None, _option("N", "Splits.", "10, and 3 for the curves")] = None,
    rank: Annotated[str | None, _option("LIST", "Of the curves.", "eight from 5 to 200")] = None,
    sparseness: Annotated[str | None, _option("LIST", "Of the curves.", "0.5:0.9:0.1")] = None,
    min_count: Annotated[
        int | None, _option("N", "Drop keywords seen fewer than N times.", "1; hardoon 2")
    ] = None,
    only: Annotated[
        str | None, _option("TASK", "Of tang-lewis: discovery or annotation.", "both")
    ] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Of a Dask scheduler.", "none")] = None,
) -> Output:
    """Measure a paper's tables and figures on this collection, beside the published ones."""
    paper_named(paper)
    progress = call.progress
    papers_own = Settings().with_options({"split": Protocol.split})
    chosen = call.configure(papers_own).options(call.task)
    protocol = Protocol(
        features=features,
        terms=terms,
        full=full,
        repeats=repeats,
        ranks=None if rank is None else parse_counts(rank, "ranks"),
        sparseness=None if sparseness is None else parse_fractions(sparseness, "sparseness values"),
        min_count=min_count,
        scheduler=scheduler,
        only=only,
        **{name: chosen[name] for name in _SHARED},
    )
    session = call.open(path)
    call.fetch_networks(FeatureSettings(features))
    report, page = session.results.experiments.reproduce(paper, protocol, out)(progress)
    findings = report.findings
    document = {
        "paper": paper,
        "settings": asdict(protocol),
        "report": str(page),
        "tables": {
            e.name: asdict(e.content) for e in findings.exhibits if type(e.content) is ReportTable
        },
        "claims": [asdict(claim) for claim in findings.claims],
        "notes": findings.notes,
    }
    return Output(document, lambda: _show(report, page))


def _show(report: Report, page: Path) -> None:
    claims = report.findings.claims
    console.print_table(("claim", "here"), ((claim.statement, claim.verdict) for claim in claims))
    console.say(f"\nWrote {page}, with the tables and charts beside it")

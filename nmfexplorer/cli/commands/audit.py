from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.audits.model import GROUPINGS
from nmfexplorer.audits.report import AuditReport
from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.session.audit.grouping import AuditQuestion
from nmfexplorer.session.audit.reports import public_audit

_BY = (
    "How to group the photos. Without keywords, class folders stand in for them.  "
    "[default: the first that the photos have]"
)
_BETWEEN = "Two groups to compare.  [default: the only two, or train and test]"
_OUT = "For audit.html, the figure and the tables.  [default: write nothing]"
_LISTED = 15


@command(*options.READING, *options.for_settings("features", "discovery"), task="discovery")
def run(
    call: Invocation,
    path: Source,
    by: Annotated[str | None, typer.Option(metavar="|".join(GROUPINGS), help=_BY)] = None,
    between: Annotated[tuple[str, str] | None, typer.Option(metavar="A B", help=_BETWEEN)] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT)] = None,
) -> Output:
    """Find which bases go with which groups, shortcuts, doubtful labels and leaks."""
    session = call.open(path)
    call.check_rank(session)
    call.warn_of_unread_options(session.settings)
    question = AuditQuestion(by, between)
    report, page = public_audit(session.results, question, out, None, call.progress)
    document = {
        "settings": call.settings_used(session) | {"rank": len(report.names)},
        "groups": report.audit.groups.names,
        **report.document(),
        "report": page,
    }
    return Output(document, lambda: _show(report, page))


def _show(report: AuditReport, page: Path | None) -> None:
    audit, photos = report.audit, report.photos
    _list("Associations", [each.sentence for each in report.associations])
    _list("Shortcuts", [each.sentence for each in report.shortcuts])
    if report.comparison:
        _list(f"Differences, {report.comparison}", [each.sentence for each in report.differences])
    _list("Doubtful labels", [f"{photos[d.photo].path}: {d.describe()}." for d in audit.doubtful])
    _list("Leaks", [", ".join(photos[photo].path for photo in each) for each in audit.leaks])
    console.say(
        f"Wrote {page}, with the tables beside it" if page else "--out DIR writes them all."
    )


def _list(title: str, lines: list[str]) -> None:
    first = f", of which the first {_LISTED}" if len(lines) > _LISTED else ""
    console.say(f"{title}: {len(lines):,}{first}")
    for line in lines[:_LISTED]:
        console.say(f"  {line}")
    console.say("")

from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.request import Answer, Request, command
from nmfexplorer.export.formats import FORMATS, ExportRequest, SuggestedFor
from nmfexplorer.export.model import Naming
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.exporting import export_project

_FORMAT = f"{', '.join(FORMATS)}."
_OUT = "A file, or a folder for xmp, copies and montages. For xmp it may be the photos' own."
_NAMING = "Of sidecars: full is photo.jpg.xmp (digiKam, darktable), stem is photo.xmp (Lightroom)."
_SUGGESTIONS = "Which photos get suggestions, marked as such, in csv and html."
_ACCEPT = "Write those suggestions as keywords if their confidence is at least C.  [default: never]"


@command(*options.READING)
def run(
    request: Request,
    project: Annotated[Path, typer.Argument(help="A .nmfx project, or a folder of photos.")],
    kind: Annotated[str, typer.Option("--format", metavar="NAME", help=_FORMAT)],
    out: Annotated[Path, typer.Option(metavar="DEST", help=_OUT)],
    naming: Annotated[Naming, typer.Option(help=_NAMING)] = "full",
    suggestions: Annotated[SuggestedFor, typer.Option(help=_SUGGESTIONS)] = "untagged",
    accept: Annotated[float | None, typer.Option(metavar="C", help=_ACCEPT)] = None,
) -> Answer:
    """Write a project's keywords, masks, matrices or report for other programs."""
    wanted = ExportRequest(kind, out, naming, suggestions, accept)
    target = wanted.target()
    written = export_project(*request.open(project), wanted, request.progress)
    summary = f"Exported {written.count:,} {FORMATS[kind].unit} to {target}"
    for problem in written.problems:
        request.progress.warn(f"{problem.path}: {problem.reason}")
    if written.problems:
        raise InputError(f"{summary}, but not {len(written.problems):,} more: see the warnings.")
    return Answer(
        {"format": kind, "out": target, "count": written.count}, lambda: console.say(summary)
    )

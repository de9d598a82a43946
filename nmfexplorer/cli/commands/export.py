from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, command
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session import exporting
from nmfexplorer.session.values import EXPORT_OPTIONS, FORMATS, ExportRequest

_FORMAT = f"{', '.join(FORMATS)}."
_OUT = "A file, or a folder for xmp, copies and montages. For xmp it may be the photos' own."


@command(*options.READING, *map(options.declared, EXPORT_OPTIONS.values()))
def run(
    call: Invocation,
    project: Annotated[Path, typer.Argument(help="A .nmfx project, or a folder of photos.")],
    kind: Annotated[str, typer.Option("--format", metavar="NAME", help=_FORMAT)],
    out: Annotated[Path, typer.Option(metavar="DEST", help=_OUT)],
) -> Output:
    """Write a project's keywords, masks, matrices or report for other programs."""
    given = (each for each in EXPORT_OPTIONS.values() if each.name in call.given)
    chosen = {each.name: each.check(call.given[each.name], text=True) for each in given}
    wanted = ExportRequest.of(kind, out, chosen)
    target = wanted.target()
    written = exporting.export(call.open(project).results, wanted, call.progress)
    summary = f"Exported {written.count:,} {FORMATS[kind].unit} to {target}"
    for problem in written.problems:
        call.progress.warn(f"{problem.path}: {problem.reason}")
    if written.problems:
        raise InputError(f"{summary}, but not {len(written.problems):,} more: see the warnings.")
    return Output(
        {"format": kind, "out": target, "count": written.count}, lambda: console.say(summary)
    )

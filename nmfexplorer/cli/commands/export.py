from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, command
from nmfexplorer.export.formats import EXPORT_OPTIONS, FORMATS, ExportRequest
from nmfexplorer.export.model import FileChange, Written
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.files import exports

_FORMAT = f"{', '.join(FORMATS)}."
_OUT = "A file, or a folder for xmp, copies and montages. For xmp it may be the photos' own."
_OWN = (
    options.Option("only", list[str], "GLOB", "Export only matching files and folders.", "all"),
    options.Option(
        "dry_run", bool, "", "Write nothing; list what each file would gain and lose.", "off"
    ),
    options.Option(
        "take_back", bool, "", "Put back the keywords that the last export there removed.", "off"
    ),
)


@command(*options.READING, *map(options.declared, EXPORT_OPTIONS.values()), *_OWN)
def run(
    call: Invocation,
    project: Annotated[Path, typer.Argument(help="A .nmfx project, or a folder of photos.")],
    kind: Annotated[str, typer.Option("--format", metavar="NAME", help=_FORMAT)],
    out: Annotated[Path, typer.Option(metavar="DEST", help=_OUT)],
) -> Output:
    """Write a project's keywords, masks, matrices or report for other programs."""
    given = (each for each in EXPORT_OPTIONS.values() if each.name in call.given)
    chosen = {each.name: each.check(call.given[each.name], text=True) for each in given}
    wanted = replace(ExportRequest.of(kind, out, chosen), dry_run="dry_run" in call.given)
    target, session = wanted.target(), call.open(project)
    if "only" in call.given:
        wanted = replace(wanted, only=exports.matching(session, call.given["only"]))
    if "take_back" in call.given:
        exports.put_back_removed(session, wanted)
    written = exports.export_now(session, wanted, call.progress, _announce_losses)
    if wanted.naming == "stem" and (notice := exports.lightroom_notice(wanted, session.photos)):
        console.note(f"{notice} For those, use --format {exports.FOR_LIGHTROOM} or copies.")
    if written.changes and (notice := exports.darktable_notice(wanted, session.photos)):
        console.note(notice)
    for problem in written.problems:
        call.progress.warn(f"{problem.path}: {problem.reason}")
    if written.problems:
        _show(wanted, written, console.note, summary=False)
        raise InputError(
            f"{exports.summary(wanted, written)}, but not {len(written.problems):,} more: "
            "see the warnings."
        )
    document = {"format": kind, "out": target, "count": written.count, "dry_run": wanted.dry_run}
    return Output(document | written.document(), lambda: _show(wanted, written, console.say))


def _announce_losses(notice: str) -> None:
    console.note(f"Warning: {notice} To put them back afterwards, export again with --take-back.")
    if not console.agrees("Go on?"):
        raise InputError("Nothing was written.")


def _show(
    request: ExportRequest, written: Written, say: Callable[[str], None], summary: bool = True
) -> None:
    if request.dry_run:
        for each in written.taken_in:
            say(f"The project, from {each.file}: {_described(each)}")
        for each in written.changes:
            say(f"{each.file}: {_described(each)}")
    if summary:
        say(exports.summary(request, written))
    if written.command:
        say(f"{exports.RUN_COMMAND}\n{written.command}")


def _described(change: FileChange) -> str:
    lists = (("gains", change.gained), ("loses", change.lost))
    parts = [f"{verb} {', '.join(f'“{word}”' for word in words)}" for verb, words in lists if words]
    return "; ".join(filter(None, [change.note.lower(), *parts]))

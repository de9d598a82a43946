from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.experiments.evaluation import split_index
from nmfexplorer.session.keywords.explanations import explanation_document

_ONLY = "Explain it as a test photo of this split, from 1.  [default: as a suggestion]"


@command(
    *options.READING,
    *options.for_settings("features", "annotation", "decision", "labels", "splits"),
)
def run(
    call: Invocation,
    path: Source,
    photo: Annotated[str, typer.Argument(help="Its path within the collection.")],
    keyword: Annotated[str, typer.Argument(help="One that it was given, or was not.")],
    only_split: Annotated[int | None, typer.Option(metavar="N", help=_ONLY)] = None,
) -> Output:
    """Say why a photo gets a keyword, or does not, by the method's own arithmetic."""
    session = call.open(path)
    paths = [each.path for each in session.photos]
    if photo not in paths:
        raise InputError(f"{photo} is not one of the photos. `nmfexplorer inspect` lists them.")
    split = None if only_split is None else split_index(session.settings.splits, only_split)
    case = session.results.keywords.case(paths.index(photo), keyword, split=split)
    found = explanation_document(session.results.workspace, case, call.progress)
    return Output({"settings": call.settings_used(session), **found}, lambda: _show(found))


def _show(found: dict[str, Any]) -> None:
    console.say(found["verdict"])
    if found["region"]:
        console.say(found["region"]["summary"])
        for cells in found["region"]["cells"]:
            console.say("  " + "".join("##" if cell else ".." for cell in cells))
    for each in found["sums"]:
        console.say("")
        rows = (part.values() for part in each["parts"])
        console.print_table((each["title"], f"{each['total']:.3f}", ""), map(list, rows))

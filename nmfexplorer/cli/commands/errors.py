from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.session.experiments.error_analysis import ErrorAnalysis, Filter, analyse_errors
from nmfexplorer.session.experiments.evaluation import split_index

_ROWS_SHOWN = 15


@command(
    *options.READING,
    *options.for_settings("features", "annotation", "decision", "labels", "splits"),
)
def run(
    call: Invocation,
    path: Source,
    only_split: Annotated[int, typer.Option(metavar="N", help="The split, from 1.")] = 1,
) -> Output:
    """List one split's mistakes by keyword, by confused pair and by folder."""
    session = call.open(path)
    split = split_index(session.settings.splits, only_split)
    predictions = tuple(session.results.experiments.split_predictions(split)(call.progress))
    found = analyse_errors(session.collection.photos, predictions, Filter(), call.progress)
    document = {"settings": call.settings_used(session), **found.document()}
    return Output(document, lambda: _show(found))


def _show(found: ErrorAnalysis) -> None:
    keywords = sorted(found.keywords, key=lambda row: -row.wrong - row.missed)
    folders = sorted(found.folders, key=lambda row: row.e_ns)
    tables: list[list[Any]] = [keywords, found.confusions, folders]
    for rows in filter(None, tables):
        names = [name for name in rows[0]._fields if name != "method"]
        cells = ([getattr(row, name) for name in names] for row in rows[:_ROWS_SHOWN])
        console.print_table([name.replace("_", " ") for name in names], cells)
        console.say("")
    console.say(f"The worst {_ROWS_SHOWN} of each. --json gives the whole tables.")

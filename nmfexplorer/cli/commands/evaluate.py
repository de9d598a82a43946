from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Scheduler, Source, command
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.grid import parse_counts

_NEIGHBOURS = (
    "Propagate the keywords of the M nearest photos; a row for each M.  "
    "[default: 1,2,3; auto generates]"
)
_ONLY = "Score just this one of the repeated splits, from 1, as the Annotations view does."


@command(
    *options.READING,
    *options.for_settings(
        "features", "annotation", "decision", "labels", "splits", but=["neighbours"]
    ),
)
def run(
    call: Invocation,
    path: Source,
    neighbours: Annotated[str | None, typer.Option(metavar="1,2,3", help=_NEIGHBOURS)] = None,
    only_split: Annotated[int | None, typer.Option(metavar="N", help=_ONLY)] = None,
    scheduler: Scheduler = None,
) -> Output:
    """Measure precision, recall and E_ns over repeated splits."""
    counts = () if neighbours is None else parse_counts(neighbours, "neighbours")
    if counts:
        call = replace(call, given={**call.given, "neighbours": counts[-1]})
    session = call.open(path)
    call.check_rank(session)
    call.warn_of_unread_options(session.settings)
    scored = session.results.experiments.evaluation(counts, only_split, scheduler)(call.progress)
    study, results = scored.study, scored.results
    document = {
        "settings": call.settings_used(session)
        | results[0].settings.filled_in
        | {"neighbours": [result.decision.neighbours for result in results]}
        | {"repeats": len(study.splits)},
        "dictionary": len(study.labels.words),
        "results": [result.row() for result in results],
        "by_folder": [result.row() for result in scored.by_folder],
    }
    return Output(document, lambda: _show(results, scored.by_folder, len(study.labels.words)))


def _show(results: Sequence[Result], by_folder: Sequence[Result], dictionary: int) -> None:
    _print_scores(results)
    console.say(
        f"Splits: {len(results[0].splits)}. Keywords: {dictionary}. "
        "Precision, recall and E_ns are means over photos; F1, N+ and mAP are over keywords."
    )
    if by_folder:
        console.say(f"\nWith whole folders held out (splits: {len(by_folder[0].splits)}):")
        _print_scores(by_folder)


def _print_scores(results: Sequence[Result]) -> None:
    console.print_table(
        ("method", "keywords by", "words", "precision", "recall", "E_ns", "sd", "F1", "N+", "mAP"),
        (
            (
                result.settings.method,
                result.decision,
                f"{mean.words:.2f}",
                *(mean.precision, mean.recall, mean.e_ns, result.std.e_ns, mean.keyword_f1),
                round(mean.n_plus),
                mean.mean_average_precision,
            )
            for result in results
            for mean in [result.mean]
        ),
    )

from dataclasses import replace
from typing import Annotated

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.request import Answer, Request, Source, check_rank, command, settings_used
from nmfexplorer.evaluation.evaluation import Result, evaluate
from nmfexplorer.evaluation.grid import parse_counts
from nmfexplorer.session import annotating

_NEIGHBOURS = (
    "Propagate the keywords of the M nearest photos; a row for each M.  "
    "[default: 1,2,3; auto generates]"
)


@command(
    *options.READING,
    *options.TERMS,
    *options.ANNOTATOR,
    *options.FIT,
    *options.GENERATION,
    *options.SPLITTING,
)
def run(
    request: Request,
    path: Source,
    neighbours: Annotated[str | None, typer.Option(metavar="1,2,3", help=_NEIGHBOURS)] = None,
) -> Answer:
    """Measure precision, recall and E_ns over repeated splits."""
    counts = () if neighbours is None else parse_counts(neighbours, "neighbours")
    if counts:
        request = replace(request, given={**request.given, "neighbours": counts[-1]})
    progress = request.progress
    workspace, project = request.open(path)
    check_rank(request, workspace)
    settings = project.settings
    request.warn_of_unread_options(settings)
    decisions = annotating.decisions_to_score(settings, counts)
    study = annotating.study(workspace, settings, project.edits.labelling, progress)
    results = evaluate(study, settings.for_annotation(), decisions, progress)
    resolved = results[0].settings
    document = {
        "settings": settings_used(settings, workspace, progress)
        | {"rank": resolved.rank, "sparseness": resolved.sparseness_w, "variant": resolved.variant}
        | {"neighbours": [result.decision.neighbours for result in results]}
        | {"repeats": len(study.splits)},
        "dictionary": len(study.table.words),
        "results": [result.row() for result in results],
    }
    return Answer(document, lambda: _show(results, len(study.table.words)))


def _show(results: list[Result], dictionary: int) -> None:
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
    console.say(
        f"Splits: {len(results[0].splits)}. Keywords: {dictionary}. "
        "Precision, recall and E_ns are means over photos; F1, N+ and mAP are over keywords."
    )

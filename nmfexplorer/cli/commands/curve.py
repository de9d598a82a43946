from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Scheduler, Source, command
from nmfexplorer.evaluation.charts import learning_chart
from nmfexplorer.evaluation.grid import parse_counts
from nmfexplorer.evaluation.learning import DEFAULT_METHODS
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.experiments import captions
from nmfexplorer.session.files import figures

_METHODS = f"Of {', '.join(ANNOTATORS)}.  [default: {','.join(DEFAULT_METHODS)}]"
_SIZES = "Numbers of tagged photos.  [default: 0,5,10,20,50,… and the whole training half]"
_OUT = "Also write the chart (.png, .pdf or .svg) or its numbers (.csv)."
_UNREAD = (
    "method",
    "rank",
    "sparseness",
    "sparseness_h",
    "neighbours",
    "train_size",
    "open_vocabulary",
)


@command(
    *options.READING,
    *options.for_settings("features", "annotation", "decision", "labels", "splits", but=_UNREAD),
)
def run(
    call: Invocation,
    path: Source,
    methods: Annotated[str | None, typer.Option("--method", metavar="LIST", help=_METHODS)] = None,
    sizes: Annotated[str | None, typer.Option("--train-size", metavar="LIST", help=_SIZES)] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT)] = None,
    scheduler: Scheduler = None,
) -> Output:
    """Draw a learning curve: E_ns over the number of tagged photos, at 5 words by default."""
    names = DEFAULT_METHODS if methods is None else map(str.strip, methods.split(","))
    chosen = tuple(dict.fromkeys(ANNOTATORS.named(name).name for name in names))
    counts = None if sizes is None else parse_counts(sizes, "training sizes", least=0)
    session = call.open(path)
    if out:
        figures.check_charts(session.results, out)
    finished = session.results.experiments.learning_curve(chosen, counts, scheduler)(call.progress)
    if not finished.results:
        raise InputError(f"Every fit failed. The first: {finished.failures[0]}")
    chart = learning_chart(finished.results)
    if out:
        caption = captions.learning_caption(session.results)
        figures.export_charts(session.results, out, [chart], caption, False, call.progress)
    document = {
        "settings": call.settings_used(session),
        "results": [result.row() for result in finished.results],
        "failures": [str(failure) for failure in finished.failures],
    }
    rows = [
        (series.label, *(heights.get(place, "") for place in range(len(chart.ticks))))
        for series in chart.series
        for heights in [{point.x: point.y for point in series.points}]
    ]
    return Output(
        document, lambda: console.print_table((f"E_ns, {chart.title}", *chart.ticks), rows)
    )

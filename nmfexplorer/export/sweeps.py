"""A finished sweep as a folder: its table and its charts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nmfexplorer.evaluation.charts import (
    Chart,
    best_of_each_method,
    heat_map,
    precision_recall_chart,
    rank_chart,
)
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.export.charts import save_charts
from nmfexplorer.export.results import write_results
from nmfexplorer.runtime.progress import Progress

_CHART_FILE = re.compile(r"(curves|heat-map)-(m\d+|generated)\.(png|svg)")


def write_sweep(folder: Path, results: Sequence[Result], progress: Progress) -> None:
    write_results(folder / "sweep.csv", results)
    charts: dict[str, Chart] = {
        "precision-recall": precision_recall_chart(best_of_each_method(results))
    }
    for decision in dict.fromkeys(result.decision for result in results):
        name = f"m{decision.neighbours}" if decision.neighbours else "generated"
        charts[f"curves-{name}"] = curves = rank_chart(results, decision)
        if len(curves.series) > 1:
            charts[f"heat-map-{name}"] = heat_map(results, decision)
    progress.begin("Drawing charts", len(charts))
    for name, chart in charts.items():
        for suffix in ("png", "svg"):
            save_charts(folder / f"{name}.{suffix}", chart)
        progress.advance()
    for file in folder.iterdir():  # an earlier sweep's charts would pass for this one's
        if _CHART_FILE.fullmatch(file.name) and file.stem not in charts:
            with suppress(OSError):
                file.unlink()

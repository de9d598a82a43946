"""Drawing charts for files, and saving figures."""

from collections.abc import Sequence
from pathlib import Path

from nmfexplorer.evaluation.charts import Chart
from nmfexplorer.export.charts import chart_format, chart_signature, render_charts, save_charts
from nmfexplorer.export.signatures import is_picture
from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.results import Results

__all__ = ["SOFTWARE", "check_charts", "export_charts", "render_charts", "write_figure"]


def check_charts(results: Results, file: Path) -> None:
    """Refuse a destination for charts."""
    chart_format(file)
    results.guard.check(file, chart_signature(file))


def export_charts(
    results: Results,
    file: Path,
    charts: Sequence[Chart],
    caption: str,
    confirmed: bool,
    progress: Progress,
) -> Path:
    """Write charts to a file. `confirmed` says that the user has agreed to replace it."""
    save_charts(results.guard, file, charts, caption, confirmed)
    return file


def write_figure(
    results: Results, file: Path, content: bytes, confirmed: bool, progress: Progress
) -> Path:
    with results.guard.writing(file, is_picture, confirmed=confirmed) as stream:
        stream.write(content)
    return file

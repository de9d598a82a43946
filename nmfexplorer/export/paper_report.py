"""A reproduced paper as a folder: one self-contained HTML report, with its tables and charts."""

import base64
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.export.charts import chart_signature, save_charts
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.report import inline, inline_photo, write_page
from nmfexplorer.export.signatures import (
    CLAIM_COLUMNS,
    GALLERY_COLUMNS,
    is_report,
    is_score_table,
)
from nmfexplorer.export.sweeps import CellFile
from nmfexplorer.export.tables import to_csv
from nmfexplorer.formats.sheets import join_keywords, unguard
from nmfexplorer.papers.claims import LEVEL
from nmfexplorer.papers.model import Exhibit, Gallery, Measure, Montages, Paper, Report, ReportTable
from nmfexplorer.runtime.progress import Progress

_PHOTO_SIDE = 420
_PARTS_OF_A_MEASURE = ("", " std", " published", " published std")


def open_paper_folder(guard: OutputGuard, folder: Path, paper: Paper) -> CellFile:
    """Check every name that the report may take, and open the fits that are already there."""
    guard.check(folder / "report.html", is_report)
    names = [f"{name}.csv" for name in ("claims", *paper.tables)]
    names += [f"{name}.{suffix}" for name in paper.charts for suffix in ("csv", "png", "svg")]
    for name in names:
        guard.check(folder / name, chart_signature(folder / name))
    return CellFile(guard, folder)


def write_paper_report(
    guard: OutputGuard, folder: Path, report: Report, progress: Progress
) -> Path:
    """Write the page with its tables and charts. Returns the page's path."""
    findings = report.findings
    progress.begin("Writing the report", len(findings.exhibits))
    pictures = {}
    for exhibit in findings.exhibits:
        pictures[exhibit.name] = _write_exhibit(guard, folder, exhibit, report)
        progress.advance()
    claims = ([claim.statement, claim.verdict, claim.evidence] for claim in findings.claims)
    _write_table(guard, folder / "claims.csv", [CLAIM_COLUMNS, *claims])
    path = folder / "report.html"
    verdicts = Counter(claim.verdict for claim in findings.claims)
    with guard.writing(path, is_report) as stream:
        write_page(
            stream, "paper.html", report=report, pictures=pictures, verdicts=verdicts, level=LEVEL
        )
    return path


def _write_exhibit(guard: OutputGuard, folder: Path, exhibit: Exhibit, report: Report) -> list[str]:
    """Write an exhibit's files, and return its pictures for the page."""
    content, table = exhibit.content, folder / f"{exhibit.name}.csv"
    if isinstance(content, ReportTable):
        _write_table(guard, table, _table_lines(content))
        return []
    if isinstance(content, Gallery):
        _write_table(guard, table, _gallery_lines(content))
        return [inline_photo(example.photo, _PHOTO_SIDE) for example in content.examples]
    if isinstance(content, Montages):
        return [inline(pixels.view) for _, pixels in content.pictures]
    protocol, repeats = report.protocol, max((len(r.splits) for r in content.results), default=1)
    splits = SplitSettings(split=protocol.split, repeats=repeats, seed=protocol.seed)
    caption = f"{report.data} · {splits.describe()}"
    for suffix in (".csv", ".png", ".svg"):
        drawing = save_charts(guard, table.with_suffix(suffix), [content], caption)
    return ["data:image/svg+xml;base64," + base64.b64encode(drawing).decode()]


def _write_table(guard: OutputGuard, path: Path, lines: Iterable[Sequence[object]]) -> None:
    with guard.writing(path, is_score_table) as stream:
        stream.write(to_csv(lines))


def _table_lines(table: ReportTable) -> Iterator[list[object]]:
    header: list[object] = ["Group", table.columns[0]]
    for column, cell in zip(table.columns[1:], table.rows[0].cells, strict=True):
        parts = _PARTS_OF_A_MEASURE if isinstance(cell, Measure) else ("",)
        header += [column + part for part in parts]
    yield header
    for row in table.rows:
        line: list[object] = [row.group, row.label]
        for cell in row.cells:
            if isinstance(cell, Measure):
                numbers = (cell.value, cell.spread, cell.published, cell.published_spread)
                line += [None if number is None else round(number, 6) for number in numbers]
            else:
                line.append(cell)
        yield line


def _gallery_lines(gallery: Gallery) -> Iterator[list[object]]:
    yield [*GALLERY_COLUMNS]
    for example in gallery.examples:
        for source, words in (("Truth", example.truth), *example.predictions):
            yield [example.photo.path, source, unguard(join_keywords(words))]

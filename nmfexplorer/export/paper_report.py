"""A reproduced paper as a folder: one self-contained HTML report, with its tables and charts."""

import base64
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from nmfexplorer.export.charts import render_charts, save_charts
from nmfexplorer.export.pages import inline, inline_photo, write_page
from nmfexplorer.export.results import write_csv
from nmfexplorer.formats.cells import join_keywords, unguard
from nmfexplorer.papers.claims import LEVEL
from nmfexplorer.papers.model import Exhibit, Gallery, Measure, Montages, Report, Table
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.progress import Progress

_PHOTO_SIDE = 420
_PARTS_OF_A_MEASURE = ("", " std", " published", " published std")


def write_paper_report(folder: Path, report: Report, progress: Progress) -> Path:
    """Returns the HTML file."""
    findings = report.findings
    progress.begin("Writing the report", len(findings.exhibits))
    pictures = {}
    for exhibit in findings.exhibits:
        pictures[exhibit.name] = _write_exhibit(folder, exhibit)
        progress.advance()
    claims = ([claim.statement, claim.verdict, claim.evidence] for claim in findings.claims)
    write_csv(folder / "claims.csv", [["claim", "verdict", "evidence"], *claims])
    path = folder / "report.html"
    write_page(
        path,
        "paper.html",
        report=report,
        pictures=pictures,
        verdicts=Counter(claim.verdict for claim in findings.claims),
        level=LEVEL,
    )
    return path


def _write_exhibit(folder: Path, exhibit: Exhibit) -> list[str]:
    """Write its own files, and return its pictures for the page."""
    content, table = exhibit.content, folder / f"{exhibit.name}.csv"
    if isinstance(content, Table):
        write_csv(table, _table_lines(content))
        return []
    if isinstance(content, Gallery):
        write_csv(table, _gallery_lines(content))
        return [inline_photo(example.photo, _PHOTO_SIDE) for example in content.examples]
    if isinstance(content, Montages):
        return [inline(pixels.view) for _, pixels in content.pictures]
    save_charts(table, content)
    save_charts(table.with_suffix(".png"), content)
    drawing = render_charts("svg", content)
    with replacing(table.with_suffix(".svg")) as stream:
        stream.write(drawing)
    return ["data:image/svg+xml;base64," + base64.b64encode(drawing).decode()]


def _table_lines(table: Table) -> Iterator[list[object]]:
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
    # Not "image" and "keywords": in a collection's folder, that would be read as its labels.
    yield ["Example", "Given by", "Result"]
    for example in gallery.examples:
        for source, words in (("Truth", example.truth), *example.predictions):
            yield [example.photo.path, source, unguard(join_keywords(words))]

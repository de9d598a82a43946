"""An audit as a folder: one self-contained page, with its tables and its figure."""

import base64
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nmfexplorer.audits.report import AuditReport, Finding
from nmfexplorer.audits.statistics import LEVEL
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.export.audit_figure import audit_figure
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.report import inline, inline_photo, write_page
from nmfexplorer.export.signatures import AUDIT_COLUMNS, is_audit_table, is_picture, is_report
from nmfexplorer.export.tables import to_csv
from nmfexplorer.formats.labels.names import legible
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

#: Takes a basis and some photos, and returns the basis's part of each.
Outliner = Callable[[int, Sequence[int]], list[RankedSegment]]

PAGE, FIGURE = "audit.html", "audit.png"

_ILLUSTRATED, _LISTED = 12, 100  # findings of each kind on the page
_EXAMPLES, _EXCEPTIONS = 6, 4
_MOST_PICTURES = 36  # of doubtful labels, and of sets of leaks
_SIDE = 150


class _Card(NamedTuple):
    finding: Finding
    showing: list[tuple[str, str]]  # each picture's path and data
    lacking: list[tuple[str, str]]


def check_audit_folder(guard: OutputGuard, folder: Path) -> None:
    """Refuse a folder in which one of the audit's files could not be written."""
    guard.check(folder / PAGE, is_report)
    guard.check(folder / FIGURE, is_picture)
    for name in AUDIT_COLUMNS:
        guard.check(folder / f"{name}.csv", is_audit_table)


def write_audit(
    guard: OutputGuard,
    folder: Path,
    title: str,
    report: AuditReport,
    outline: Outliner,
    progress: Progress,
) -> Path:
    """Write the page with its tables and figure, and return the page's path."""
    audit, figure = report.audit, audit_figure(report)
    sections = {
        "associations": _varied(report.associations, [each.group for each in audit.associations]),
        "shortcuts": _varied(report.shortcuts, [each.group for each in audit.shortcuts]),
        "differences": _varied(report.differences, [each.within for each in audit.differences]),
    }
    cards = {
        name: list(
            parallel_map(
                lambda finding: _card(report, finding, outline),
                findings[:_ILLUSTRATED],
                progress,
                "Drawing examples",
            )
        )
        for name, findings in sections.items()
    }
    doubts = [
        (*_whole(report, each.photo), each.describe()) for each in audit.doubtful[:_MOST_PICTURES]
    ]
    leaks = [
        [_whole(report, photo) for photo in each[:_EXAMPLES]]
        for each in audit.leaks[:_MOST_PICTURES]
    ]
    for name, rows in report.document().items():
        with guard.writing(folder / f"{name}.csv", is_audit_table) as stream:
            stream.write(to_csv([AUDIT_COLUMNS[name], *_lines(name, rows)]))
    with guard.writing(folder / FIGURE, is_picture) as stream:
        stream.write(figure)
    with guard.writing(folder / PAGE, is_report) as stream:
        write_page(
            stream,
            "audit.html",
            title=legible(title),
            report=report,
            level=LEVEL,
            figure=f"data:image/png;base64,{base64.b64encode(figure).decode()}",
            cards=cards,
            others={name: each[_ILLUSTRATED:_LISTED] for name, each in sections.items()},
            doubts=doubts,
            leaks=leaks,
        )
    return folder / PAGE


def _varied(findings: Sequence[Finding], groups: Sequence[int | None]) -> list[Finding]:
    """Return each group's first finding, then each one's second, and so on."""
    seen: dict[int | None, int] = {}
    turns = []
    for group in groups:
        seen[group] = seen.get(group, 0) + 1
        turns.append(seen[group])
    return [findings[each] for each in sorted(range(len(findings)), key=turns.__getitem__)]


def _card(report: AuditReport, finding: Finding, outline: Outliner) -> _Card:
    from nmfexplorer.discovery.drawing.montage import load_tile

    def tile(segment: RankedSegment) -> tuple[str, str]:
        photo = report.photos[segment.photo]
        return legible(photo.path), inline(lambda: load_tile(photo, segment, _SIDE))

    showing, lacking = report.evidence(finding)
    return _Card(
        finding,
        [tile(segment) for segment in outline(finding.basis, showing[:_EXAMPLES])],
        [_whole(report, photo) for photo in lacking[:_EXCEPTIONS]],
    )


def _whole(report: AuditReport, position: int) -> tuple[str, str]:
    photo = report.photos[position]
    return legible(photo.path), inline_photo(photo, 4 * _SIDE // 3)


def _lines(name: str, rows: list[Any]) -> Iterator[list[object]]:
    for number, row in enumerate(rows, 1):
        if name == "leaks":
            yield from ([number, legible(path)] for path in row)
        elif name == "doubtful":
            yield [number, row["score"], row["keyword"], row["instead"], legible(row["path"])]
        else:
            tested = {f"test_{key}": value for key, value in (row.get("test") or {}).items()}
            yield [(row | tested).get(column) for column in AUDIT_COLUMNS[name]]

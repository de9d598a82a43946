"""Exporting a project: the one way in for both the window and the command line."""

from pathlib import Path

from nmfexplorer.export.coco import write_segments
from nmfexplorer.export.copies import write_copies
from nmfexplorer.export.formats import FORMATS, ExportRequest
from nmfexplorer.export.matrices import write_matrices
from nmfexplorer.export.montages import write_montages
from nmfexplorer.export.report import write_report
from nmfexplorer.export.rows import Row, Written, accepting
from nmfexplorer.export.table import write_table
from nmfexplorer.export.targets import check_file
from nmfexplorer.export.xmp import write_sidecars
from nmfexplorer.features.weighting import Weighting
from nmfexplorer.project.model import Project
from nmfexplorer.project.tracking import follow
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating
from nmfexplorer.session.discovering import discover
from nmfexplorer.session.workspace import Workspace


def export_project(
    workspace: Workspace, project: Project, request: ExportRequest, progress: Progress
) -> Written:
    target = request.target()
    if usual := FORMATS[request.format].file_name:
        check_file(target, Path(usual).suffix, workspace.collection, project.reading)
    holds_keywords = FORMATS[request.format].holds_keywords
    rows = _rows(workspace, project, request, progress) if holds_keywords else []
    match request.format:
        case "csv":
            write_table(target, rows)
            return Written(len(rows))
        case "xmp":
            return write_sidecars(rows, target, request.naming, progress)
        case "copies":
            return write_copies(rows, target, progress)
    return Written(_export_bases(workspace, project, request.format, target, rows, progress))


def _rows(
    workspace: Workspace, project: Project, request: ExportRequest, progress: Progress
) -> list[Row]:
    labelling = project.edits.labelling
    photos, tags = workspace.photos(labelling, progress), labelling.tags
    has_room = FORMATS[request.format].holds_suggestions or request.accept is not None
    scope = request.suggestions if has_room else "none"
    wanted = [scope == "all" or (scope == "untagged" and not photo.keywords) for photo in photos]
    found = None
    if any(wanted):
        found = annotating.suggestions(workspace, project.settings, labelling, progress)
    rows = [
        Row(
            photo,
            photo.keywords,
            found.of(position, photo, tags) if found and wanted[position] else (),
            tags.rejected(photo),
        )
        for position, photo in enumerate(photos)
    ]
    return rows if request.accept is None else accepting(rows, request.accept)


def _export_bases(
    workspace: Workspace,
    project: Project,
    kind: str,
    target: Path,
    rows: list[Row],
    progress: Progress,
) -> int:
    photos, edits = workspace.collection.photos, project.edits
    found = discover(workspace, project.settings, progress)
    roster = follow(project.roster, found, edits.cherished)
    bases, ranking, names = found.bases, found.ranking, roster.names(edits.names)
    match kind:
        case "coco":
            write_segments(target, photos, ranking, names, progress)
            return sum(map(len, ranking))
        case "montages":
            return len(write_montages(target, photos, ranking, names, progress))
        case "npz":
            counts = workspace.index(project.settings, progress).counts
            V = Weighting.from_arrays(bases.weighting).apply(counts)
            write_matrices(target, photos, V, bases.W, bases.H)
        case "html":
            hidden = frozenset(
                b for b, each in enumerate(roster.identities) if each in edits.hidden
            )
            title = workspace.collection.root.name
            write_report(target, title, rows, bases, ranking, names, progress, hidden)
    return len(photos)

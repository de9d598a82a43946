"""Gathering what an export format needs, for the window and the command line alike."""

from nmfexplorer.export.formats import FORMATS, ExportJob, ExportRequest, Need
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.model import NamedBases, PhotoKeywords, Written, accept_suggestions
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
    kind, guard = FORMATS[request.format], OutputGuard(workspace.collection, project.reading)
    request.check(guard, project.settings.rank)
    rows = _rows(workspace, project, request, progress) if Need.KEYWORDS in kind.needs else []
    bases = _bases(workspace, project, progress) if Need.BASES in kind.needs else None
    V = None
    if bases and Need.MATRIX in kind.needs:
        counts = workspace.index(project.settings, progress).counts
        V = Weighting.from_arrays(bases.fit.weighting).apply(counts)
    return kind.write(ExportJob(request, guard, workspace.collection, progress, rows, bases, V))


def _rows(
    workspace: Workspace, project: Project, request: ExportRequest, progress: Progress
) -> list[PhotoKeywords]:
    labelling = project.edits.labelling
    photos, tags = workspace.photos(labelling, progress), labelling.tags
    has_room = Need.SUGGESTIONS in FORMATS[request.format].needs or request.accept is not None
    scope = request.suggestions if has_room else "none"
    wanted = [scope == "all" or (scope == "untagged" and not photo.keywords) for photo in photos]
    found = None
    if any(wanted):
        found = annotating.suggestions(workspace, project.settings, labelling, progress)
    rows = [
        PhotoKeywords(
            photo,
            photo.keywords,
            found.of(position, photo, tags) if found and wanted[position] else (),
            tags.rejected(photo),
        )
        for position, photo in enumerate(photos)
    ]
    return rows if request.accept is None else accept_suggestions(rows, request.accept)


def _bases(workspace: Workspace, project: Project, progress: Progress) -> NamedBases:
    found, edits = discover(workspace, project.settings, progress), project.edits
    roster = follow(project.roster, found, edits.cherished)
    hidden = frozenset(b for b, each in enumerate(roster.identities) if each in edits.hidden)
    return NamedBases(found.bases, found.ranking, roster.names(edits.names), hidden)

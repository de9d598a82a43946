"""Sweeps and reproductions of the papers, on the keywords as the user has left them."""

from collections.abc import Sequence
from dataclasses import replace

from nmfexplorer.annotation.registry import method_named
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.evaluation.cells import Store
from nmfexplorer.evaluation.grid import Grid
from nmfexplorer.evaluation.sweep import Sweep, sweep
from nmfexplorer.papers.model import Protocol, Report
from nmfexplorer.papers.reproduce import reproduce
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating
from nmfexplorer.session.workspace import Workspace


def sweep_grid(
    workspace: Workspace,
    settings: Settings,
    labelling: Labelling,
    grid: Grid,
    decisions: Sequence[Decision],
    store: Store,
    scheduler: str | None,
    progress: Progress,
) -> Sweep:
    summaries = any(method_named(name).needs_summaries for name in grid.methods + grid.references)
    study = annotating.study(workspace, settings, labelling, progress, summaries)
    points = grid.points(settings.for_annotation(), study.largest_rank)
    return sweep(study, points, decisions, store, progress, scheduler)


def reproduce_paper(
    workspace: Workspace,
    labelling: Labelling,
    paper: str,
    protocol: Protocol,
    store: Store,
    progress: Progress,
) -> Report:
    collection = replace(workspace.collection, photos=workspace.photos(labelling, progress))
    return reproduce(paper, collection, protocol, store, progress)

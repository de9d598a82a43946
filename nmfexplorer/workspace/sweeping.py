"""Sweeps and reproductions of the papers, on the keywords as the user has left them."""

from collections.abc import Sequence
from dataclasses import replace

from nmfexplorer.annotation.registry import method_named
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.experiments.cells import Store
from nmfexplorer.experiments.grid import Grid
from nmfexplorer.experiments.papers.model import Protocol, Report
from nmfexplorer.experiments.papers.reproduce import reproduce
from nmfexplorer.experiments.sweep import Sweep, sweep
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.workspace import annotating
from nmfexplorer.workspace.edits import Labelling
from nmfexplorer.workspace.settings import Settings
from nmfexplorer.workspace.workspace import Workspace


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

"""Opening a collection, on a worker thread. The heavy imports happen here, behind the window."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nmfexplorer.gui.tabs import TABS
from nmfexplorer.runtime.progress import Progress

if TYPE_CHECKING:
    from nmfexplorer.project.model import Project
    from nmfexplorer.session.opening import Stored
    from nmfexplorer.session.workspace import Workspace


@dataclass(frozen=True)
class Loaded:
    workspace: "Workspace"
    project: "Project"
    stored: "Stored | None"  # None when the open project has been read again


def load(path: Path, photos: Path | None, progress: Progress) -> Loaded:
    """A folder or a project; `photos` says where a project's folder has gone."""
    progress.begin(f"Opening {path.name}")
    from nmfexplorer.session import opening

    if opening.is_project(path):
        stored = opening.load_project(path, photos)
    else:
        stored = opening.project_for_folder(path, progress)
    workspace, project = opening.open_despite_labels(stored.project, progress)
    for module in ("nmfexplorer.gui.explorer", TABS["bases"].module):
        importlib.import_module(module)
    return Loaded(workspace, project, stored)


def import_views(progress: Progress) -> None:
    """So that a first click on a tab need not wait for it."""
    for tab in TABS.values():
        progress.check()
        importlib.import_module(tab.module)


def load_demo(progress: Progress) -> Loaded:
    progress.begin("Opening the demo")
    from nmfexplorer.samples.demo import make_demo

    return load(make_demo(progress), None, progress)


def reload(project: "Project", refit: bool, progress: Progress) -> Loaded:
    from nmfexplorer.session.opening import open_workspace

    return Loaded(*open_workspace(project, progress, refit=refit), None)

"""Reading the folder again, while the user goes on working."""

from dataclasses import replace
from typing import NamedTuple

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.project.model import Project
from nmfexplorer.project.relinking import relink
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files import loader
from nmfexplorer.session.workspace import Workspace
from nmfexplorer.sync.base import HOME


class Reread(NamedTuple):
    """A new look at the folder."""

    workspace: Workspace
    project: Project
    start: Project  # as it was when the reading began

    def with_work(self, now: Project) -> Project:
        """Return the project as read, with the work that was done in it during the reading."""
        workspace, read, start = self
        if now.history is start.history and now.merge_bases is start.merge_bases:
            merged = relink(now, read.pictures).with_edits_of(read)
        else:
            before, bases = start.merge_bases.at(HOME), now.merge_bases.at(HOME)
            exported = {file for file, base in bases.items() if base != before.get(file)}
            collection, pictures = workspace.collection, read.pictures
            merged = loader.merged_with(now, collection, pictures, Progress(), exported)
        return replace(
            merged,
            landmarks=read.landmarks,
            reading=read.reading,
            missing_labels=read.missing_labels,
            outgrown=read.outgrown,
            stand_in=None,
            training=None,
        )


def reread(start: Project, reading: ReadOptions | None, refit: bool, progress: Progress) -> Reread:
    """Read with new options, or with None the project's. `refit` sets its bases aside."""
    project = loader.with_reading(start, reading) if reading else start
    read = loader.open_workspace(project, progress, refit=refit, despite_labels=not reading)
    return Reread(*read, start)

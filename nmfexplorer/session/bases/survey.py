"""The stages that look at all that the bases paint, and at all that they leave unexplained."""

from nmfexplorer.discovery.members import Members
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.survey import survey
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace


@stage()
def members(workspace: Workspace, found: Discovery, progress: Progress) -> tuple[Members, ...]:
    finder = discoverer_for(workspace, found, progress)
    return survey(finder, found, workspace.copies(progress), progress)


@stage()
def unexplained(workspace: Workspace, found: Discovery, progress: Progress) -> Array:
    """Return the share of each photo that the bases do not explain."""
    return discoverer_for(workspace, found, progress).unexplained(found.bases, progress)

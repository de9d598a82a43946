"""The stages that look at all that the bases paint, and at all that they leave unexplained."""

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace


@stage()
def unexplained(workspace: Workspace, found: Discovery, progress: Progress) -> Array:
    """Return the share of each photo that the bases do not explain."""
    return discoverer_for(workspace, found, progress).unexplained(found.bases, progress)

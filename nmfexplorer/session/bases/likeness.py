"""The stages that say which bases are alike."""

from nmfexplorer.discovery.interpretation import likeness as measuring
from nmfexplorer.discovery.interpretation.likeness import Likeness
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace


@stage()
def likeness(workspace: Workspace, found: Discovery, progress: Progress) -> Likeness:
    return measuring.likeness(found.bases.W)


@stage()
def likeness_map(workspace: Workspace, found: Discovery, progress: Progress) -> Array:
    return measuring.map_cells(likeness(workspace, found, progress), progress)

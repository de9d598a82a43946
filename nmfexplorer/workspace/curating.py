"""The stages behind searching, the map and the review queue."""

from nmfexplorer.curation import review
from nmfexplorer.curation.graph import Graph, build_graph, centred
from nmfexplorer.curation.layout import lay_out
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.workspace.results import Discovery
from nmfexplorer.workspace.settings import Settings
from nmfexplorer.workspace.workspace import Workspace


def looks(workspace: Workspace, settings: Settings, progress: Progress) -> Array:
    def compute() -> Array:
        return centred(workspace.summaries(settings, progress))

    return workspace.memo.get("looks", settings.for_features(), compute, progress, keep=1)


def graph(workspace: Workspace, settings: Settings, progress: Progress) -> Graph:
    def compute() -> Graph:
        return build_graph(looks(workspace, settings, progress), review.NEIGHBOURS, progress)

    return workspace.memo.get("graph", settings.for_features(), compute, progress, keep=1)


def map_cells(workspace: Workspace, found: Discovery, progress: Progress) -> Array:
    return workspace.memo.get("map", found, lambda: lay_out(found.bases.H, progress), progress)
